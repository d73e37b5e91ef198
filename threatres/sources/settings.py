"""The `[sources.NAME]` tables of threatres.toml."""

from datetime import date
from typing import Annotated, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, HttpUrl, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from threatres.model.markings import Reliability, Tlp
from threatres.model.records import RECORD_FIELDS, IncidentKind
from threatres.settings import Section, Variable
from threatres.sources.layout import LEAK_ADDRESS

OWN_SOURCE_FIELDS = (*(name for name, field in RECORD_FIELDS.items() if field.in_own_sources), LEAK_ADDRESS)


def _known_field(name: str) -> str:
    if name not in OWN_SOURCE_FIELDS:
        raise ValueError(f"no such field; the fields are {', '.join(OWN_SOURCE_FIELDS)}")
    return name


FieldName = Annotated[str, AfterValidator(_known_field)]
Header = Annotated[str, Field(min_length=1)]


class SourceSettings(Section):
    """A `[sources.NAME]` table. A setting that it leaves out keeps the value that the source declares."""

    enabled: bool | None = None
    reliability: Reliability | None = None
    tlp: Tlp | None = None
    redistributable: bool | None = None
    fresh_days: PositiveFloat | None = None
    acknowledged: tuple[str, ...] | None = None
    # Replaces the scheme and host of every request, and becomes the source's only declared host.
    mirror: HttpUrl | None = None
    seconds_between_requests: NonNegativeFloat | None = None
    refresh_hours: NonNegativeFloat | None = None


class OwnSourceSettings(SourceSettings):
    """A `[sources.NAME]` table with `columns`, which declares a source of the user's own."""

    columns: dict[FieldName, Header | Annotated[tuple[Header, ...], Field(min_length=1)]]
    key: tuple[FieldName, ...] = ()
    kind: IncidentKind | None = None
    title: str = ""
    licence: str = "Not stated"
    credit: str = ""
    copies: tuple[str, ...] = ()
    # For dates such as 01/02/2024 when no other date in the column shows the order.
    dayfirst: bool | None = None
    timezone: ZoneInfo | None = None
    # Rows directly below the header that are not records, such as a legend.
    skip_rows: NonNegativeInt = 0
    url: str = ""
    whole_list: bool = True
    # Hosts that the address may redirect to.
    hosts: tuple[str, ...] = ()
    # Header or query parameter to the environment variable that holds its value.
    headers_env: dict[str, Variable] = Field(default_factory=dict)
    query_env: dict[str, Variable] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if unmapped := {"name", *self.key} - self.columns.keys():
            raise ValueError(f"columns must map {', '.join(sorted(unmapped))}")
        if self.url:
            self._check_url()
        elif self.headers_env or self.query_env or self.hosts:
            raise ValueError("headers_env, query_env and hosts need a url")
        return self

    def _check_url(self) -> None:
        try:
            address = urlsplit(self.url.format(today=date.min, month_ago=date.min))
        except (LookupError, ValueError, AttributeError, TypeError):
            raise ValueError("url is malformed; it can hold only {today} and {month_ago} in braces") from None
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("url must start with https:// or http://; load a file with `threatres import`")
        if address.username:
            raise ValueError("url must not hold a password; use headers_env")
        is_local = address.hostname in ("localhost", "127.0.0.1", "::1")
        if (self.headers_env or self.query_env) and address.scheme == "http" and not is_local:
            raise ValueError("a key is sent only over https")
