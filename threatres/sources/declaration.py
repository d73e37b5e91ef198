"""What a source declares. A declaration holds only addresses and pure functions, so it cannot open a connection."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import urlsplit

from threatres.model.errors import BadPayload
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Kind, Parsed
from threatres.settings import Settings
from threatres.tables.unpack import MAX_BYTES


@dataclass(frozen=True)
class Endpoint:
    """Where and how often a source is fetched."""

    # The address of the whole list, or of the newest records when `whole_list` is false. It can hold `{today}` and
    # `{month_ago}`. Empty for a source that only has `more`.
    latest: str
    hosts: tuple[str, ...]
    seconds_between_requests: float = 1
    whole_list: bool = True
    # Whether `latest` can have no records when nothing has happened lately.
    may_be_empty: bool = False
    # Further addresses to request along with `latest`. One that fails does not stop the others.
    more: Callable[[Settings], Iterable[str]] | None = None
    # `latest` and `more` are not requested again for this long after they arrive.
    refresh_hours: float = 0
    # The address of all past records, requested once, when `latest` has only the newest.
    history: str | None = None
    # Gives the address of the records of the month that starts on the given day.
    month: Callable[[date], str] | None = None
    first_month: date = date.min
    # Months are requested again after this long, for a service that adds records to past months.
    revisit_days: int | None = None
    # Months, as YYYY-MM, that the service is known never to deliver.
    unavailable: tuple[str, ...] = ()
    # Whether HTTP 404 is how the service says that a month has no records.
    missing_is_empty: bool = False
    # Whether the service refuses requests whose User-Agent has no contact address.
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
        try:
            return self.parse_file(data, location) if self.parse_file else self.parse(data)
        except BadPayload:
            raise
        except Exception as error:
            # Any other error in a parser fails only this payload.
            raise BadPayload(f"not in this source's format ({type(error).__name__}: {error})"[:300]) from error
