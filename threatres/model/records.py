"""What sources state: records as parsed, observations as stored, and the table of an incident record's fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, get_type_hints

from msgspec import structs

from threatres.model.values import Value

# claim: a leak-site index. notice: a regulator's list. press: news reports. directory: a list of breached sites.
IncidentKind = Literal["claim", "notice", "press", "directory"]
# reference: a source of anything but incidents.
Kind = Literal[IncidentKind, "reference"]

# The record type of incident catalogues. Other records are typed by what they describe, such as "malware".
REPORT = "report"

# A JSON object of attribute to value, or to a list of values. Each value is one fact. Empty values are left out.
Fields = dict[str, Any]


class Record(NamedTuple):
    """One record as a parser read it. `key` comes from raw fields and identifies it within its source."""

    key: str
    fields: Fields
    type: str = REPORT


# How much of a rejected row is kept, in characters.
MAX_EXCERPT_LENGTH = 300


class Rejected(NamedTuple):
    """A row that goes to quarantine."""

    position: int
    reason: str
    excerpt: str


@dataclass
class Parsed:
    """Everything that a parser found in one payload."""

    records: list[Record] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    unknown_fields: set[str] = field(default_factory=set)
    # Addresses that the catalogue gives for leak sites. Their hosts are never contacted, and no record keeps them.
    leak_addresses: set[str] = field(default_factory=set)
    # The time at which the payload says that its content was current.
    as_of: datetime | None = None
    # The fields for which the payload has no column. Records keep the values that are known for them.
    absent_fields: set[str] = field(default_factory=set)
    # The fields that identify a record, and whether copies of the list can give one record different keys.
    identity: tuple[str, ...] = ()
    keys_vary: bool = False
    # What the payload holds, or should hold, that was not read.
    notes: list[str] = field(default_factory=list)


class Observation(NamedTuple):
    """One stored version of a record."""

    seq: int
    record_id: str
    source: str
    type: str
    fields: Fields

    @property
    def name(self) -> str:
        return str(self.fields.get("name") or "")


class ObservationHeader(Protocol):
    """What publishing and previews need of an observation. A resolver need not keep its fields in memory."""

    @property
    def seq(self) -> int: ...
    @property
    def record_id(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def name(self) -> str: ...


class CellType(Enum):
    """How a table's cell is read. `sources/layout.py` has a reader for each."""

    # Fillers such as "N/A" and "unknown" count as empty.
    TEXT = auto()
    VERBATIM = auto()
    IDENTIFIER = auto()
    # An ISO 3166 alpha-2 code.
    COUNTRY = auto()
    # ISO text at the stated precision: `2021`, `2021-03`, `2021-03-04` or `2021-03-04T10:11:12` (UTC).
    DATE = auto()
    COUNT = auto()
    # Texts, from a JSON list or from one text that separates them with `;`, `|` or commas.
    LIST = auto()


@dataclass(frozen=True)
class RecordField:
    """How one field of an incident record is treated. By default it is shown with its record, and never exported."""

    cell: CellType = CellType.TEXT
    # Whether exports may carry it. Leak-site addresses are removed from it first.
    exported: bool = False
    # Whether the normaliser has a cleaned value of the same name, which events and exports use instead.
    normalized: bool = False
    # Whether attackers write it in a claim. It can then hold personal data, and is shown only on request.
    sensitive: bool = False
    # Whether a source in the user's settings can map a column to it.
    in_own_sources: bool = True


class Report(Value, frozen=True):
    """What a catalogue states about one incident. This is the table of a record's fields.

    Column readers, own-source field names and the records of an export all derive from it. The table of
    an incident's fields is in `incidents/fields.py`.
    """

    id: str
    source: str
    kind: str
    name: Annotated[str, RecordField(CellType.VERBATIM, exported=True, normalized=True)] = ""
    domain: Annotated[str, RecordField(exported=True, normalized=True)] = ""
    actor: Annotated[str, RecordField(exported=True, normalized=True)] = ""
    country: Annotated[str, RecordField(CellType.COUNTRY, exported=True)] = ""
    region: Annotated[str, RecordField()] = ""
    sector: Annotated[str, RecordField(exported=True, normalized=True)] = ""
    occurred: Annotated[str, RecordField(CellType.DATE, exported=True)] = ""
    occurred_end: Annotated[str, RecordField(CellType.DATE)] = ""
    discovered: Annotated[str, RecordField(CellType.DATE, exported=True)] = ""
    reported: Annotated[str, RecordField(CellType.DATE, exported=True)] = ""
    modified: Annotated[str, RecordField(CellType.DATE)] = ""
    # `affected` is a national or global total, and `residents` counts one state's people. They are never added.
    affected: Annotated[int | None, RecordField(CellType.COUNT, exported=True)] = None
    residents: Annotated[int | None, RecordField(CellType.COUNT)] = None
    description: Annotated[str, RecordField(sensitive=True)] = ""
    alias: Annotated[str, RecordField()] = ""
    # The third party that the breach came through. Exports give the one that is read from any of the record's fields.
    vendor: Annotated[str, RecordField(exported=True)] = ""
    cause: Annotated[str, RecordField()] = ""
    reference: Annotated[str, RecordField()] = ""
    source_id: Annotated[str, RecordField(CellType.IDENTIFIER)] = ""
    # These three are kept in the source's own words. The normaliser maps them to a vocabulary.
    incident_type: Annotated[str, RecordField(exported=True, normalized=True)] = ""
    data_types: Annotated[Sequence[str], RecordField(CellType.LIST, exported=True, normalized=True)] = ()
    affected_unit: Annotated[str, RecordField(exported=True, normalized=True)] = ""
    # The SEC's number for a filer, and the North American industry code.
    cik: Annotated[str, RecordField(in_own_sources=False)] = ""
    naics: Annotated[str, RecordField(in_own_sources=False)] = ""
    # Set when the catalogue itself says that the row is not a breached organisation, such as "spam list".
    not_a_victim: Annotated[str, RecordField(in_own_sources=False)] = ""

    _field_defaults: ClassVar[dict[str, Any]]


Report._field_defaults = {field.name: field.default for field in structs.fields(Report) if not field.required}

# A field with no `RecordField` fails here, on import.
RECORD_FIELDS: dict[str, RecordField] = {
    name: annotation.__metadata__[0]
    for name, annotation in get_type_hints(Report, include_extras=True).items()
    if name in Report._field_defaults
}
DATE_FIELDS = tuple(name for name, declared in RECORD_FIELDS.items() if declared.cell is CellType.DATE)
COUNT_FIELDS = tuple(name for name, declared in RECORD_FIELDS.items() if declared.cell is CellType.COUNT)
SENSITIVE_FIELDS = tuple(name for name, declared in RECORD_FIELDS.items() if declared.sensitive)


def without_sensitive(fields: Fields, kind: str) -> Fields:
    """A record's fields without the text that attackers write in a claim."""
    return {name: value for name, value in fields.items() if kind != "claim" or name not in SENSITIVE_FIELDS}
