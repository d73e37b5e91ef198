"""What every format is written from: events, their records and victims, and the notes that go with the file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, cast

from msgspec import Struct, defstruct

from threatres.incidents.fields import ALL_FIELDS, UPPER_BOUND, ExportedEvent
from threatres.incidents.model.declarations import EventField
from threatres.incidents.model.filters import FilterValue
from threatres.model.markings import Tlp, strictest
from threatres.model.records import DATE_FIELDS, RECORD_FIELDS
from threatres.model.wording import plural

EXPORTED_RECORD_FIELDS = {name: declared for name, declared in RECORD_FIELDS.items() if declared.exported}
# `EventWithRecords.summarise_records` computes these from the exported records, so they need no scrubbing or check.
RECORD_SUMMARIES = ("other_names", "domains", "records", "sources", "kinds", "redistributable")
_DESCRIBED_FIELDS = [declared for declared in ALL_FIELDS if declared.description_label]


@dataclass(frozen=True)
class SourceTerms:
    """A source's licence and markings, as a JSON export credits it."""

    name: str
    credit: str
    licence: str
    kind: str
    reliability: str
    redistributable: bool
    tlp: Tlp

    @property
    def credit_line(self) -> str:
        return f"{self.credit}. Licence: {self.licence}.{'' if self.redistributable else ' Not for redistribution.'}"


class CombinedTerms(NamedTuple):
    """The terms of something that is made from several sources."""

    sources: list[str]
    kinds: list[str]
    redistributable: bool
    tlp: Tlp


class TermsBySource(dict[str, SourceTerms]):
    """The terms of every source that the reader may see, by its name."""

    def __init__(self, terms: Iterable[SourceTerms]) -> None:
        super().__init__((source.name, source) for source in terms)
        # There are few distinct sets of sources, however many events there are.
        self._combined: dict[frozenset[str], CombinedTerms] = {}

    def of(self, sources: Iterable[str]) -> CombinedTerms:
        """Sources that are hidden from the reader are ignored. Callers share the result, and must not change it."""
        names = frozenset(sources)
        if (combined := self._combined.get(names)) is None:
            visible = [self[name] for name in sorted(names) if name in self]
            combined = self._combined[names] = CombinedTerms(
                sources=[source.name for source in visible],
                kinds=sorted({source.kind for source in visible}),
                redistributable=all(source.redistributable for source in visible),
                tlp=strictest([Tlp.CLEAR, *(source.tlp for source in visible)]),
            )
        return combined


class WatchedBy(NamedTuple):
    """The suppliers that an incident concerns, and how it is related to each. The names are those of columns."""

    supplier: list[str]
    supplier_relation: list[str]


class RecordName(Struct, gc=False):
    """Whom a record names. A row of a sheet needs no more of its records."""

    record_id: str
    name: str
    masked: bool
    domain: str | None


class ExportedRecord(RecordName):
    """The part of an exported record that the formats read by name. Dates are ISO text at their own precision."""

    source: str
    actor: str | None
    country: str | None
    sector: str | None
    date: str | None
    date_precision: str | None
    date_meaning: str | None
    affected: int | None
    affected_unit: str | None
    vendor: str | None


def record_fields(record_type: type[RecordName]) -> tuple[str, ...]:
    return record_type.__struct_fields__


def _extended_record(type_name: str, names: Iterable[str]) -> type[ExportedRecord]:
    added = [name for name in names if name not in record_fields(ExportedRecord)]
    return cast(type[ExportedRecord], defstruct(type_name, added, bases=(ExportedRecord,)))


# The whole record also has every other field that `Report` marks as exported, and the rule that placed it.
WholeRecord = _extended_record("WholeRecord", [*EXPORTED_RECORD_FIELDS, "rule"])
# What the rules of sharing compare. Of a record's dates they need only `date`.
SHARED_RECORD_FIELDS = ("date", *(name for name in EXPORTED_RECORD_FIELDS if name not in DATE_FIELDS))
SharedRecord = _extended_record("SharedRecord", SHARED_RECORD_FIELDS)


@dataclass(kw_only=True)
class EventWithRecords(ExportedEvent):
    # Most trusted first. In an export that has only a row for each event, each is only a `RecordName`, in no order.
    observations: list[ExportedRecord]
    # The highest marking that any of its victim's records states for itself.
    records_marking: str = Tlp.CLEAR
    # The sources of all its victim's records. It is not read for sharing.
    victim_sources: Sequence[str] = ()
    # Read only for sharing. Its row of `lower_events` at each clearance, and its victim's lowest-marked description.
    lower_rows: dict[str, dict[str, Any]] | None = None
    victim_title: str = ""
    victim_country: str | None = None
    victim_sector: str | None = None
    victim_corrected: Sequence[str] = ()

    def marked(self, of_sources: Tlp) -> Tlp:
        """The marking of something that is made from its victim's records, given that of their sources."""
        return of_sources if self.records_marking == Tlp.CLEAR else strictest([of_sources, Tlp(self.records_marking)])

    def summarise_records(self, combined: CombinedTerms) -> None:
        """Set the fields that describe the records, after those have been scrubbed and some perhaps left out."""
        self.other_names = other_names(self.victim, self.observations)
        self.domains = domains(self.observations)
        self.records = len(self.observations)
        self.sources, self.kinds, self.redistributable = combined.sources, combined.kinds, combined.redistributable

    @property
    def date_cell(self) -> date | str | None:
        """A month or a year stays text, so that no spreadsheet shows it as a day."""
        return self.stated_date if self.date_precision in ("year", "month") else self.date

    @property
    def headline(self) -> str:
        what = f"claimed by {self.actor_name or self.actor}" if self.actor else "reported breach"
        return f"{self.victim}: {what}, {self.stated_date or 'undated'}"

    @property
    def description(self) -> str:
        meaning = "an upper bound" if self.date_meaning == UPPER_BOUND else f"that of the {self.date_meaning}"
        dated = f"The date, {self.stated_date}, is {meaning}." if self.date else "No date is known."
        affected = [f"Affected: {self.affected_in_words}."] if self.affected else []
        values = [
            f"{declared.description_label}: {_in_words(value, declared)}."
            for declared in _DESCRIBED_FIELDS
            if (value := getattr(self, declared.name))
        ]
        return " ".join(
            [dated, *affected, *values, "This repeats what its sources say; nothing here verifies that it happened."]
        )


@dataclass(kw_only=True)
class ExportedVictim:
    """An organisation, with all its records and not only those of the selected events."""

    id: str
    # `sharing.py` sets these three from the records that may be shared.
    title: str = ""
    country: str | None = None
    sector: str | None = None
    # Whether another victim has one of its names.
    has_namesake: bool
    records: list[ExportedRecord]
    events: list[EventWithRecords]


@dataclass
class LeftOut:
    """How much was left out because its sources allow no redistribution."""

    events: int = 0
    records: int = 0
    values: int = 0

    @property
    def sentence(self) -> str:
        return (
            f"Left out, because their sources allow no redistribution: {plural(self.records, 'record')}. They alone "
            f"stated {plural(self.events, 'incident')}, and {plural(self.values, 'value')} of the incidents that "
            "are here."
        )


@dataclass
class ExportNotes:
    """The marking, credits and caveats that are written into an export."""

    terms: TermsBySource
    # The highest marking among the selected events.
    marking: Tlp
    # Names the edition, or the state of the store.
    state: str
    edition: str | None
    caveats: list[str]
    filter: Mapping[str, str | FilterValue]
    # Whether records that are marked higher than the export were left out. Their number is then not written into it.
    omits_higher_marked: bool
    # These three grow while the export is written, and are complete when it ends.
    credited: set[str]
    events: int = 0
    left_out: LeftOut = field(default_factory=LeftOut)
    # By event id, for an export of watchlists' incidents that is not for sharing.
    suppliers: Mapping[str, WatchedBy] | None = None

    @property
    def credits(self) -> list[str]:
        return [self.terms[name].credit_line for name in sorted(self.credited)]

    def lines(self) -> list[str]:
        left_out = [self.left_out.sentence] if self.left_out.records and not self.omits_higher_marked else []
        return [f"TLP:{self.marking.upper()}.", self.state, *self.credits, *self.caveats, *left_out]


def other_names(title: str, records: Sequence[RecordName]) -> list[str]:
    return sorted({record.name for record in records if not record.masked} - {title})


def domains(records: Sequence[RecordName]) -> list[str]:
    return sorted({record.domain for record in records if record.domain})


def _in_words(value: object, declared: EventField) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return str(value).replace("_", " ") if declared.choices else str(value)
