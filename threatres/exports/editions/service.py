"""Creates, lists and compares editions."""

import re
from collections import Counter

from threatres.exports.editions import store
from threatres.exports.editions.model import Cause, CauseTotal, CountChange, Edition, EditionDiff
from threatres.exports.editions.rules import Comparison, Placements
from threatres.exports.editions.store import FrozenState
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.filters import select_events
from threatres.incidents.store.stats import stats
from threatres.model.access import owner_at
from threatres.model.decisions import Verdict
from threatres.model.errors import Refusal, among
from threatres.model.markings import Tlp
from threatres.store.clearance import reading_as, reading_edition
from threatres.store.database import Database, exclusive, snapshot

NOW = "now"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def create_edition(db: Database, name: str) -> Edition:
    """Freeze the published result. A result that is held, and records that are not yet resolved, are not in it."""
    if not _NAME.fullmatch(name) or name.lower() == NOW:
        raise Refusal(f"an edition's name is up to 64 letters, digits and . _ - and cannot be {NOW!r}")
    with exclusive(db, "editions"), exclusive(db, "observations"), snapshot(db):
        if has_edition(db, name):
            raise Refusal(f"the edition {name!r} exists, and an edition never changes; choose another name")
        state = _published(db, name)
        store.freeze(db, state, [(marking, _caveats(db, marking)) for marking in store.markings_in_use(db)])
        return Edition(name, state.created_at, store.count_events(db))


def has_edition(db: Database, name: str) -> bool:
    return any(edition.name.lower() == name.lower() for edition in store.editions(db))


def list_editions(db: Database) -> list[Edition]:
    """The oldest first."""
    listed = []
    for edition in store.editions(db):
        with reading_edition(db, edition.name):
            listed.append(Edition(edition.name, edition.created_at, store.count_events(db)))
    return listed


def edition_named(db: Database, name: str) -> FrozenState:
    editions = {edition.name: edition for edition in store.editions(db)}
    return editions[among("edition", name, list(editions))]


def diff_editions(db: Database, wanted: EventFilter, earlier_name: str, later_name: str = NOW) -> EditionDiff:
    """Explain each incident that the filter selects in only one of two editions. The later one can be `now`."""
    with snapshot(db):
        earlier = edition_named(db, earlier_name)
        later = _published(db, NOW) if later_name.lower() == NOW else edition_named(db, later_name)
        if later.created_at < earlier.created_at:
            raise Refusal(f"{earlier.name} is later than {later.name}; give the earlier edition first")
        (before, placed_before), (after, placed_after) = (_read(db, wanted, state) for state in (earlier, later))
        comparison = Comparison(
            placed_before,
            placed_after,
            frozen_on=earlier.created_at.date(),
            rules_changed=earlier.rules != later.rules,
            arrived=store.records_observed(db, earlier, later, revises=False),
            revised=store.records_observed(db, earlier, later, revises=True),
            regrouped_by_hand=store.records_decided(db, earlier, later, Verdict.SAME, Verdict.DIFFERENT, Verdict.KEPT),
            corrected=store.records_decided(db, earlier, later, Verdict.CORRECTED, Verdict.JUNK),
        )
        changes = []
        for change, state, ids in ((1, later, after - before), (-1, earlier, before - after)):
            with reading_edition(db, _edition_of(state)):
                events = store.counted_events(db, sorted(ids))
            changes += [CountChange(change, comparison.cause(event.event_id), *event) for event in events]
    changes.sort(key=lambda change: (list(Cause).index(change.cause), change.victim, change.event_id))
    totals = Counter((change.cause, change.change) for change in changes)
    causes = [CauseTotal(cause, totals[cause, 1], totals[cause, -1]) for cause in Cause]
    return EditionDiff(earlier.name, later.name, len(before), len(after), causes, changes)


def _read(db: Database, wanted: EventFilter, state: FrozenState) -> tuple[set[str], Placements]:
    with reading_edition(db, _edition_of(state)):
        return store.selected_ids(db, select_events(db, wanted)), Placements(store.placements(db))


def _edition_of(state: FrozenState) -> str | None:
    return None if state.name == NOW else state.name


def _published(db: Database, name: str) -> FrozenState:
    if state := store.published_state(db, name):
        return state
    raise Refusal("nothing is resolved yet; run `threatres resolve` first")


def _caveats(db: Database, marking: Tlp) -> list[str]:
    with reading_as(db, owner_at(marking)):
        return stats(db).caveats
