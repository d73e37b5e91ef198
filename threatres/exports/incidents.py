"""Incidents as every format takes them. Only what is named here can go out, and descriptions are not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from threatres.model.markings import Tlp, strictest


class Terms(NamedTuple):
    """A source's licence and markings."""

    name: str
    credit: str
    licence: str
    kind: str
    reliability: str
    redistributable: bool
    tlp: Tlp

    @property
    def line(self) -> str:
        return f"{self.credit}. Licence: {self.licence}.{'' if self.redistributable else ' Not for redistribution.'}"


class Statement(NamedTuple):
    """What one record states. Dates are ISO text at their own precision."""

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
    occurred: str | None
    discovered: str | None
    reported: str | None
    affected: int | None
    rule: str | None


class Incident(NamedTuple):
    event_id: str
    victim_id: str
    victim: str
    date: str | None
    date_precision: str | None
    date_meaning: str | None
    actor: str | None
    country: str | None
    sector: str | None
    affected: int | None
    confidence: str
    independent_sources: int
    repeat_victim: bool
    possibly_recycled: bool
    tlp: Tlp
    # Most trusted first.
    statements: list[Statement]

    @property
    def sources(self) -> list[str]:
        return sorted({one.source for one in self.statements})

    @property
    def headline(self) -> str:
        what = f"claimed by {self.actor}" if self.actor else "reported breach"
        return f"{self.victim}: {what}, {self.date or 'undated'}"

    @property
    def account(self) -> str:
        dating = f"The date, {self.date}, is that of the {self.date_meaning}." if self.date else "No date is known."
        affected = f" People or accounts affected: {self.affected:,}." if self.affected else ""
        return f"{dating}{affected} This repeats what its sources say; nothing here verifies that it happened."


class Victim(NamedTuple):
    """An organisation, from all its records and not only those of the selected incidents."""

    id: str
    title: str
    country: str | None
    sector: str | None
    # Another victim has one of its names.
    has_namesake: bool
    statements: list[Statement]
    incidents: list[Incident]


@dataclass
class About:
    """What travels with an export."""

    # Of every source within the reader's clearance.
    terms: Mapping[str, Terms]
    # The highest of the selected incidents'.
    marking: Tlp
    caveats: Sequence[str]
    selection: Mapping[str, Any]
    credited: set[str]
    # Counted as the stream goes, so they are whole when it ends.
    events: int = 0
    left_out: dict[str, int] = field(default_factory=lambda: {"events": 0, "records": 0, "values": 0})

    def notes(self) -> list[str]:
        credits = [self.terms[name].line for name in sorted(self.credited)]
        left_out = [left_out_line(self.left_out)] if self.left_out["records"] else []
        return [f"TLP:{self.marking.upper()}.", *credits, *self.caveats, *left_out]


def left_out_line(counts: Mapping[str, int]) -> str:
    records, incidents, values = (
        f"{counts[name]:,} {noun}{'s' * (counts[name] != 1)}"
        for name, noun in (("records", "record"), ("events", "incident"), ("values", "value"))
    )
    return (
        f"Left out, because their sources allow no redistribution: {records}. They alone stated "
        f"{incidents}, and {values} of the incidents that are here."
    )


def other_names(title: str, statements: Sequence[Statement]) -> list[str]:
    return sorted({one.name for one in statements if not one.masked} - {title})


def domains(statements: Sequence[Statement]) -> list[str]:
    return sorted({one.domain for one in statements if one.domain})


def marking(sources: Iterable[str], terms: Mapping[str, Terms]) -> Tlp:
    return strictest([Tlp.CLEAR, *(terms[name].tlp for name in sources)])
