"""Works out why an incident is in one count and not in the other."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from threatres.exports.editions.model import Cause, Placement


class Placements:
    """The records of one state of the answers, by their own id and by the id of each entity that holds them."""

    def __init__(self, placements: Iterable[Placement]) -> None:
        self.by_record = {placement.record_id: placement for placement in placements}
        self._by_entity: dict[str, set[str]] = defaultdict(set)
        for placement in self.by_record.values():
            self._by_entity[placement.event_id].add(placement.record_id)
            self._by_entity[placement.victim_id].add(placement.record_id)

    def records_of(self, entity_id: str) -> set[str]:
        return self._by_entity.get(entity_id, set())


@dataclass(frozen=True)
class Comparison:
    earlier: Placements
    later: Placements
    # The day on which the earlier state was frozen.
    frozen_on: date
    rules_changed: bool
    # What happened to records between the two states.
    arrived: Collection[str]
    revised: Collection[str]
    regrouped_by_hand: Collection[str]
    corrected: Collection[str]

    def cause(self, event_id: str) -> Cause:
        """An incident can also change through its victim's other records, since it takes values from them."""
        state = self.later if self.later.records_of(event_id) else self.earlier
        victim_id = state.by_record[min(state.records_of(event_id))].victim_id
        return self._cause_within(event_id) or self._cause_within(victim_id) or self._cause_outside()

    def _cause_within(self, entity_id: str) -> Cause | None:
        before, after = self.earlier.records_of(entity_id), self.later.records_of(entity_id)
        records = before | after
        new = {record for record in after if record in self.arrived}
        is_revised = any(record in self.revised for record in records)
        came_from_others = any(record in self.earlier.by_record for record in after - before)
        went_to_others = any(record in self.later.by_record for record in before - after)
        if came_from_others or went_to_others:
            if self.rules_changed and not any(record in self.regrouped_by_hand for record in records):
                return Cause.RULES
            # An entity that is gone was absorbed, and one that is new was split off.
            return Cause.MERGE if not after or (before and came_from_others) else Cause.SPLIT
        if any(record in self.corrected for record in records):
            return Cause.CORRECTION
        if is_revised:
            return Cause.REVISION
        if new:
            days = [day for record in new if (day := self.later.by_record[record].date)]
            return Cause.LATE_REPORT if days and min(days) < self.frozen_on else Cause.NEW_RECORD
        return None

    def _cause_outside(self) -> Cause:
        """Under the same rules, other victims' new records are the cause, as when they reveal a vendor."""
        return Cause.RULES if self.rules_changed or not self.arrived else Cause.NEW_RECORD
