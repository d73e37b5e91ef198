"""Puts people's corrections in place of the values that records give."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from threatres.incidents.fields import StoredEvent
from threatres.incidents.model.corrections import Correction
from threatres.incidents.summaries.votes import RatedRecord
from threatres.normalize.actors import canonical_actor
from threatres.normalize.intervals import interval

# By entity type and the id of the record that they follow. Each has its place in the order in which they were made.
CorrectionsByRecord = Mapping[tuple[str, str], Sequence[tuple[int, Correction]]]


def by_record(corrections: Iterable[Correction]) -> CorrectionsByRecord:
    """`corrections` come oldest first."""
    found: dict[tuple[str, str], list[tuple[int, Correction]]] = {}
    for place, correction in enumerate(corrections):
        found.setdefault((correction.entity_type, correction.record_id), []).append((place, correction))
    return found


def corrected_values(
    corrections: CorrectionsByRecord, entity_type: str, records: Sequence[RatedRecord]
) -> dict[str, Any]:
    """The latest correction of each field of the entity that has these records."""
    if not corrections:
        return {}
    made = sorted(placed for record in records for placed in corrections.get((entity_type, record.report.id), ()))
    return {correction.field: correction.value for _, correction in made}


def apply_corrections(event: StoredEvent, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        if name == "date":
            days = interval(value or "")
            event.date = date.fromordinal(days.first) if days else None
            event.date_precision, event.date_meaning = (days.precision, "breach") if days else (None, None)
        elif name == "actor":
            event.actor = value and canonical_actor(value)
        else:
            setattr(event, name, value)
    if "affected" in values:
        event.affected_qualifier = None
    if not event.affected:
        event.affected_unit = None
    event.corrected = sorted(values)
    event.inferred = [name for name in event.inferred if name not in values]
