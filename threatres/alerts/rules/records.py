"""The records that match a supplier, with how each arrived and how it matches."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from threatres.alerts.rules.repeats import RecordFacts
from threatres.model.markings import Tlp
from threatres.screening.rules.findings import ScreenedRecord
from threatres.screening.rules.ties import Relation


class StoredMatch(NamedTuple):
    """A row of `supplier_matches`: one victim that a supplier matches, as some clearances see it."""

    supplier_key: str
    supplier: str
    # The record that matched best, and its name.
    record_id: str
    victim: str
    status: str
    relation: Relation
    reason: str
    # The victim is only like a relative of the supplier.
    is_doubtful_tie: bool
    # The highest marking, and the sources, of all that the match rests on.
    tlp: Tlp
    sources: list[str]
    # The victim's records that concern the supplier, and those that a dismissal takes out.
    records: list[str]
    dismissed: list[str]
    readers: Sequence[str] = ()


class Arrival(NamedTuple):
    """When a record first stated its present name, domain, group and date. A revision of another field is not news."""

    record_id: str
    # Its current version, and the first version that stated these.
    seq: int
    first_seq: int
    first_seen: date
    # When its payload was fetched, in seconds since 1970. A replay can find a record long after that.
    fetched_at: float
    # Whether the payload was a source's history, or a month long past.
    is_past_period: bool
    # The first observation of its source.
    source_start: int


class RecordDetails(NamedTuple):
    """What a message says of a record beside its name and dates."""

    seq: int
    incident_type: str | None
    data_types: list[str] | None
    affected: int | None
    affected_unit: str | None
    event_id: str | None


class WatchedRecord(NamedTuple):
    record: ScreenedRecord
    arrival: Arrival
    facts: RecordFacts


class MatchedRecord(NamedTuple):
    record: ScreenedRecord
    arrival: Arrival
    facts: RecordFacts
    match: StoredMatch


def watched_record(record: ScreenedRecord, arrival: Arrival) -> WatchedRecord:
    facts = RecordFacts(
        kind=record.kind,
        source=record.source,
        name_key=record.name_key,
        masked=record.masked,
        actor=record.actor or "",
        when=record.when,
        is_breach_date=record.date_meaning in ("breach", "discovery"),
        reported=record.reported or "",
        first_seen=arrival.first_seen.isoformat(),
    )
    return WatchedRecord(record, arrival, facts)
