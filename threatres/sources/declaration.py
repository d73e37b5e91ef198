"""What a source declares. A declaration holds only addresses and pure functions, so it cannot open a connection."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import urlsplit

from threatres.model.errors import BadPayload
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Reliability, Tlp, read_marking
from threatres.model.records import Kind, Parsed
from threatres.settings import Settings
from threatres.tables.unpack import MAX_BYTES


@dataclass(frozen=True)
class Step:
    """One request in a series that shares its cookies. It is a POST if it has a body."""

    url: str
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


# Yields each request, is sent the body of its reply, and returns the bytes to archive and parse.
Steps = Generator[Step, bytes, bytes]


@dataclass(frozen=True)
class ListedPeriod:
    # A month as YYYY-MM, or a year.
    period: str
    # How many records the service says that it has, if it says.
    records: int | None = None
    # Its address. A month needs none, since `Endpoint.month` gives it.
    url: str = ""


@dataclass(frozen=True)
class Listing:
    """What a service says that it holds."""

    periods: tuple[ListedPeriod, ...] = ()
    total: int | None = None


@dataclass(frozen=True)
class Index:
    """An address at which a service says what it holds: a manifest, a page of links, or a count."""

    url: str
    # Raises BadPayload when the bytes are not that index.
    read: Callable[[bytes], Listing]
    # By default it is requested as often as the source.
    refresh_hours: float | None = None


@dataclass(frozen=True)
class Endpoint:
    """Where and how often a source is fetched."""

    # The address of the whole list, or of the newest records when `whole_list` is false. It can hold `{today}` and
    # `{month_ago}`. Empty for a source that only has `more`, months, years or an index.
    latest: str
    hosts: tuple[str, ...]
    seconds_between_requests: float = 1
    whole_list: bool = True
    # Whether `latest` can have no records when nothing has happened lately.
    may_be_empty: bool = False
    # Further addresses to request along with `latest`. One that fails does not stop the others.
    more: Callable[[Settings], Iterable[str]] | None = None
    # `latest`, `more` and the current period are not requested again for this long after they arrive.
    refresh_hours: float = 0
    # How long a slow export may take to start. A `timeout_seconds` in the settings overrides it.
    timeout_seconds: float | None = None
    # Gives the requests that fetch an address, for a service that needs several, such as a form and its POST.
    steps: Callable[[str], Steps] | None = None
    index: Index | None = None
    # What a person can save and import when the service refuses programs or gives only part of its records.
    save_by_hand: str = ""
    # The address of all past records, requested once, when `latest` has only the newest.
    history: str | None = None
    # Gives the address of the records of the month that starts on the given day.
    month: Callable[[date], str] | None = None
    # The same for a service that has one file for each year.
    year: Callable[[int], str] | None = None
    first_month: date = date.min
    # Past periods and the history are requested again after this long, for a service that changes them.
    revisit_days: int | None = None
    # Whether HTTP 404 is how the service says that a month, or this year, has no records.
    missing_is_empty: bool = False
    # Whether the service refuses requests whose User-Agent has no e-mail address.
    needs_contact: bool = False
    # Gives the next page's address from a page's address and bytes, or None after the last page.
    next_page: Callable[[str, bytes], str | None] | None = None
    # Header name to the environment variable that holds its value.
    secret_headers: Mapping[str, str] = field(default_factory=dict)
    # The same for parameters of the query.
    secret_query: Mapping[str, str] = field(default_factory=dict)
    mirror: str | None = None

    def address(self, url: str) -> str:
        """The address to request: `url` itself, or the same path on the mirror if one is set."""
        if not self.mirror:
            return url
        return self.mirror.rstrip("/") + urlsplit(url)._replace(scheme="", netloc="").geturl()

    @property
    def sends_secret(self) -> bool:
        return bool(self.secret_headers or self.secret_query)

    @property
    def allowed_hosts(self) -> tuple[str, ...]:
        return (urlsplit(self.mirror).hostname or "",) if self.mirror else self.hosts


@dataclass(frozen=True)
class Source:
    """A publisher of records: its terms, how its bytes are parsed, and where they are fetched from."""

    name: str
    title: str
    kind: Kind
    licence: str
    credit: str
    reliability: Reliability
    # Must do no I/O. Raises BadPayload when the bytes as a whole are not this source's data.
    parse: Callable[[bytes], Parsed]
    # None for a source that only takes files.
    endpoint: Endpoint | None = None
    enabled: bool = True
    redistributable: bool = True
    tlp: Tlp = Tlp.CLEAR
    # Sources that this one is known to copy from.
    copies: tuple[str, ...] = ()
    # The asset group that it feeds.
    group: str = INCIDENTS
    # The longest usual wait for a new record. None for a source with no regular updates.
    fresh_days: float | None = None
    # Whether the user set `fresh_days`. It then holds for imported files too.
    fresh_days_is_set: bool = False
    # Fields that most records must have. By default, those usual for its kind.
    key_fields: tuple[str, ...] | None = None
    # Unknown columns that the user has looked at, and that no longer count against its health.
    acknowledged: tuple[str, ...] = ()
    # A remark that `status` always shows.
    note: str = ""
    # Used in place of `parse`, and also given the file's folder and name as `folder/name`.
    parse_file: Callable[[bytes, str], Parsed] | None = None
    max_bytes: int = MAX_BYTES

    def read(self, data: bytes, location: str) -> Parsed:
        with parsing():
            parsed = self.parse_file(data, location) if self.parse_file else self.parse(data)
            # Clearance is checked against one spelling of each marking.
            for record in parsed.records:
                if stated := record.fields.get("tlp"):
                    record.fields["tlp"] = read_marking(str(stated)).value
            return parsed


@contextmanager
def parsing() -> Iterator[None]:
    """Turn any error in a source's own code into BadPayload, so that it fails only the bytes at hand."""
    try:
        yield
    except BadPayload:
        raise
    except Exception as error:
        raise BadPayload(f"not in this source's format ({type(error).__name__}: {error})"[:300]) from error
