"""What a source declares. It holds addresses and pure functions, and so has no way to open a connection."""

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
    # The whole list, or the newest records when `whole_list` is false. It can hold `{today}` and `{month_ago}`.
    # Empty for a source that only has `more`.
    latest: str
    hosts: tuple[str, ...]
    seconds_between_requests: float = 1
    whole_list: bool = True
    # Whether a quiet spell can leave `latest` with no records.
    may_be_empty: bool = False
    # Further addresses to ask along with `latest`. One that fails does not stop the others.
    more: Callable[[Settings], Iterable[str]] | None = None
    # `latest` and `more` are left alone for this long after they arrive.
    refresh_hours: float = 0
    # Everything up to now, asked for once, when `latest` is only the newest records.
    history: str | None = None
    # The records of the month that starts on the given day.
    month: Callable[[date], str] | None = None
    first_month: date = date.min
    # Months are asked for again after this long, where the service adds to the past.
    revisit_days: int | None = None
    # Months, as YYYY-MM, that the service is known never to deliver.
    unavailable: tuple[str, ...] = ()
    # Whether HTTP 404 is how the service says that a month has no records.
    missing_is_empty: bool = False
    # Whether the service turns away a User-Agent that names no contact.
    needs_contact: bool = False
    # The address after a page, from its address and its bytes; None after the last page.
    next_page: Callable[[str, bytes], str | None] | None = None
    # Header name to the environment variable that holds its value.
    secret_headers: Mapping[str, str] = field(default_factory=dict)
    # The same for parameters of the query.
    secret_query: Mapping[str, str] = field(default_factory=dict)
    mirror: str | None = None

    def address(self, url: str) -> str:
        """Where a request really goes."""
        if not self.mirror:
            return url
        return self.mirror.rstrip("/") + urlsplit(url)._replace(scheme="", netloc="").geturl()

    @property
    def allowed_hosts(self) -> tuple[str, ...]:
        return (urlsplit(self.mirror).hostname or "",) if self.mirror else self.hosts


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    kind: Kind
    licence: str
    credit: str
    reliability: Reliability
    # Pure. Raises BadPayload when the bytes as a whole are not this source's data.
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
    # The longest usual wait for a new record. None when there is no such thing.
    fresh_days: float | None = None
    # Fields that most records must have. By default, those usual for its kind.
    key_fields: tuple[str, ...] | None = None
    # Unknown columns that the user has looked at, and that no longer count against its health.
    acknowledged: tuple[str, ...] = ()
    # A standing remark for `status`.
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
            # A parser that trips over a shape it did not expect fails this payload, and nothing else.
            raise BadPayload(f"not in this source's format ({type(error).__name__}: {error})"[:300]) from error
