"""What every format is written from: events, their records and victims, and the notes that go with the file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from datetime import date

from threatres.incidents.fields import ALL_FIELDS, ExportedEvent
from threatres.incidents.model.filters import FilterValue
from threatres.model.markings import Tlp, strictest
from threatres.model.records import RECORD_FIELDS

EXPORTED_RECORD_FIELDS = {name: declared for name, declared in RECORD_FIELDS.items() if declared.exported}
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


@dataclass
class ExportedRecord:
    """The part of an exported record that the formats read by name. Dates are ISO text at their own precision."""

    record_id: str
    source: str
    name: str
    masked: bool
    domain: str | None
    actor: str | None
    country: str | None
    sector: str | None
    date: str | None
    date_precision: str | None
    date_meaning: str | None


# The whole record also has every other field that `Report` marks as exported, and the rule that placed it.
WholeRecord: type[ExportedRecord] = make_dataclass(
    "WholeRecord",
    [*(name for name in EXPORTED_RECORD_FIELDS if name not in ExportedRecord.__annotations__), "rule"],
    bases=(ExportedRecord,),
)


@dataclass(kw_only=True)
class EventWithRecords(ExportedEvent):
    # Most trusted first.
    observations: list[ExportedRecord]
    # The sources of all its victim's records.
    victim_sources: list[str]

    def summarise_records(self, terms: Mapping[str, SourceTerms]) -> None:
        """Set the fields that describe the records, after those have been scrubbed and some perhaps left out."""
        self.other_names = other_names(self.victim, self.observations)
        self.domains = domains(self.observations)
        self.records = len(self.observations)
        self.sources = sorted({record.source for record in self.observations})
        self.kinds = sorted({terms[name].kind for name in self.sources})
        self.redistributable = all(terms[name].redistributable for name in self.sources)

    @property
    def date_cell(self) -> date | str | None:
        """A month or a year stays text, so that no spreadsheet shows it as a day."""
        return self.stated_date if self.date_precision in ("year", "month") else self.date

    @property
    def headline(self) -> str:
        what = f"claimed by {self.actor}" if self.actor else "reported breach"
        return f"{self.victim}: {what}, {self.stated_date or 'undated'}"

    @property
    def description(self) -> str:
        dated = (
            f"The date, {self.stated_date}, is that of the {self.date_meaning}." if self.date else "No date is known."
        )
        values = (
            f"{declared.description_label}: {_in_words(value)}."
            for declared in _DESCRIBED_FIELDS
            if (value := getattr(self, declared.name))
        )
        return " ".join([dated, *values, "This repeats what its sources say; nothing here verifies that it happened."])


@dataclass
class ExportedVictim:
    """An organisation, with all its records and not only those of the selected events."""

    id: str
    title: str
    country: str | None
    sector: str | None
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
            f"Left out, because their sources allow no redistribution: {counted(self.records, 'record')}. They alone "
            f"stated {counted(self.events, 'incident')}, and {counted(self.values, 'value')} of the incidents that "
            "are here."
        )


@dataclass
class ExportNotes:
    """The marking, credits and caveats that are written into an export."""

    # Of every source within the reader's clearance.
    terms: Mapping[str, SourceTerms]
    # The highest marking among the selected events.
    marking: Tlp
    caveats: list[str]
    filter: Mapping[str, str | FilterValue]
    # These three grow while the export is written, and are complete when it ends.
    credited: set[str]
    events: int = 0
    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def credits(self) -> list[str]:
        return [self.terms[name].credit_line for name in sorted(self.credited)]

    def lines(self) -> list[str]:
        left_out = [self.left_out.sentence] if self.left_out.records else []
        return [f"TLP:{self.marking.upper()}.", *self.credits, *self.caveats, *left_out]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def other_names(title: str, records: Sequence[ExportedRecord]) -> list[str]:
    return sorted({record.name for record in records if not record.masked} - {title})


def domains(records: Sequence[ExportedRecord]) -> list[str]:
    return sorted({record.domain for record in records if record.domain})


def marking_of(sources: Iterable[str], terms: Mapping[str, SourceTerms]) -> Tlp:
    return strictest([Tlp.CLEAR, *(terms[name].tlp for name in sources)])


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:,}" if isinstance(value, int) else str(value)
