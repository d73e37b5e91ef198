"""Decides which changes of one run get a message each, and which share a digest."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from threatres.alerts.rules.lifecycle import Change, ChangeKind
from threatres.alerts.rules.records import MatchedRecord

_RECENT_DAYS = 30

# One change, for each of the suppliers that it concerns.
SharedChange = list[Change]


class Batches(NamedTuple):
    singles: list[SharedChange]
    # New incidents that came in a flood or a bulk load.
    news: list[SharedChange]
    history: list[SharedChange]


class RunContext(NamedTuple):
    today: date
    # How many new incidents one run may send singly.
    flood: int
    # The audience's last observation. A source that starts after it is being loaded for the first time.
    last_observation: int
    # The ids of the fresh records that came in a bulk load.
    bulk_loaded: Collection[str]
    # True on an audience's first run, and its first under new rules. Even one update or correction is then a digest.
    history_is_digest: bool


def batches(changes: Iterable[Change], run: RunContext) -> Batches:
    def is_recent(matched: MatchedRecord) -> bool:
        return matched.record.last_day >= run.today.toordinal() - _RECENT_DAYS

    def is_backfill(matched: MatchedRecord) -> bool:
        is_first_load = matched.arrival.source_start > run.last_observation
        return (is_first_load or matched.arrival.is_past_period) and not is_recent(matched)

    recent, old, bulk, history = (list[SharedChange]() for _ in range(4))
    for shared in _shared(changes):
        fresh = shared[0].fresh
        if all(map(is_backfill, fresh)):
            history.append(shared)
        elif all(matched.record.record_id in run.bulk_loaded for matched in fresh):
            bulk.append(shared)
        else:
            (recent if any(map(is_recent, fresh)) else old).append(shared)

    singles, news = list[SharedChange](), bulk
    (news if len(recent) > run.flood else singles).extend(recent)
    (news if len(recent) + len(old) > run.flood else singles).extend(old)
    if len(news) == 1:
        singles, news = singles + news, []
    if len(history) == 1 and _can_go_singly(history[0][0], run):
        singles, history = singles + history, []
    return Batches(singles, news, history)


def _can_go_singly(change: Change, run: RunContext) -> bool:
    """An old record that only now matches is never sent as a new incident."""
    return bool(change.fresh) or not (change.kind is ChangeKind.NEW or run.history_is_digest)


def _shared(changes: Iterable[Change]) -> list[SharedChange]:
    grouped: dict[tuple[object, ...], SharedChange] = {}
    for change in changes:
        records = frozenset(matched.record.record_id for matched in change.records)
        grouped.setdefault((change.kind, change.thread.id, records, bool(change.fresh)), []).append(change)
    return list(grouped.values())
