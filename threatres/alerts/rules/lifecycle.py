"""The life cycle of alerts, for one supplier and one audience.

A newly seen record is told unless it plainly repeats one that was. Resolution's incidents only group old records,
and choose between an alert and an update. They never keep a new record quiet.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from threatres.alerts.rules.records import MatchedRecord
from threatres.alerts.rules.repeats import CLAIM, FILING, RecordFacts, RepeatFinder, is_posted_again
from threatres.model.ids import make_id
from threatres.model.markings import Tlp
from threatres.screening.rules.ties import Relation

# Keys for `RepeatFinder`, beside names and victims: a hit on the supplier, and a masked title that fits it.
_SUPPLIER, _MASK = "the supplier", "a mask"


class ChangeKind(StrEnum):
    NEW = "new"
    # Updates: a filing reports it; its masked name became known; a match became a hit.
    FILED = "filed"
    REVEALED = "revealed"
    FIRMER = "firmer"
    # Corrections: it no longer matches; a hit became only possible; its filing was about something else.
    VOID = "void"
    WEAKER = "weaker"
    UNFILED = "unfiled"


class ToldRecord(NamedTuple):
    facts: RecordFacts
    relation: Relation
    # Whether it was passed over in silence, as a repeat of another record.
    is_repeat: bool


class ThreadState(NamedTuple):
    is_hit: bool
    is_named: bool
    is_filed: bool


@dataclass
class Thread:
    """What an audience has been told about one incident at one supplier."""

    id: str
    # By record id.
    records: dict[str, ToldRecord] = field(default_factory=dict)
    # What the last message said and how it was marked, for a correction to quote.
    summary: str = ""
    tlp: Tlp = Tlp.CLEAR

    @property
    def state(self) -> ThreadState:
        told = self.records.values()
        return ThreadState(
            is_hit=any(record.relation is Relation.OWN for record in told),
            is_named=not all(record.facts.masked for record in told),
            is_filed=any(record.facts.kind == FILING for record in told),
        )


class Change(NamedTuple):
    kind: ChangeKind
    supplier_key: str
    thread: Thread
    # The thread's records that match now. Empty for a correction.
    records: list[MatchedRecord]
    # The newly seen records that caused it. Empty when it comes from a new list, a merge or new rules.
    fresh: list[MatchedRecord]
    # Whether resolution counts a new alert as part of an incident that was told before.
    continues: bool = False
    # For a correction, the sources of what was told.
    told_sources: Collection[str] = ()


class SupplierNow(NamedTuple):
    """What one audience may know of one supplier now."""

    key: str
    # By record id.
    matched: Mapping[str, MatchedRecord]
    # The ids of the matched records that have arrived since the audience's last run, and since the supplier was listed.
    fresh: Collection[str]
    # The ids of records that a dismissal or a setting takes out. What was told of them stands.
    muted: Collection[str]
    hidden_sources: Collection[str] = ()
    # Whether the user has added or edited the supplier, or changed the audience's clearance.
    is_edited: bool = False
    # False while its records wait for a resolve. Only fresh records are then told, since the rest may change back.
    is_settled: bool = True


def find_changes(threads: list[Thread], now: SupplierNow) -> list[Change]:
    """List what the audience must be told, and update `threads` in place to match."""
    _forget(threads, now)
    told = {record_id for thread in threads for record_id in thread.records}
    untold = sorted((matched for record_id, matched in now.matched.items() if record_id not in told), key=_precedence)
    history = [matched for matched in untold if matched.record.record_id not in now.fresh]
    fresh = [matched for matched in untold if matched.record.record_id in now.fresh]
    changes: list[Change] = []
    # History goes first, so that a fresh record which adds to it gets a message of its own.
    if history and now.is_settled:
        changes += _Telling(threads, now).tell(history, are_fresh=False)
    changes += _Telling(threads, now).tell(fresh, are_fresh=True)
    if now.is_settled:
        corrections = [change for thread in threads for change in _correct(thread, now)]
        changes += [] if now.is_edited else corrections
    threads[:] = [thread for thread in threads if thread.records]
    return changes


def _forget(threads: list[Thread], now: SupplierNow) -> None:
    """Drop the records that the audience may no longer see, and those that a revision has made into a new claim."""
    for thread in threads:
        thread.records = {
            record_id: told
            for record_id, told in thread.records.items()
            if told.facts.source not in now.hidden_sources
            and not (record_id in now.fresh and is_posted_again(now.matched[record_id].facts, told.facts))
        }
    threads[:] = [thread for thread in threads if thread.records]


def _precedence(matched: MatchedRecord) -> tuple[bool, bool, bool, bool, int, str]:
    """The record that says most goes first, so that the others repeat it."""
    facts, days = matched.facts, matched.facts.posting_days
    is_hit, is_first_hand = matched.match.relation is Relation.OWN, facts.kind in (CLAIM, FILING)
    return (
        facts.masked,
        not is_hit,
        not is_first_hand,
        not facts.when,
        days.first if days else 0,
        matched.record.record_id,
    )


class _Telling:
    """Puts records that were not told into threads, and lists the threads that have gained by it."""

    def __init__(self, threads: list[Thread], now: SupplierNow) -> None:
        self._threads, self._now = threads, now
        self._before = {thread.id: thread.state for thread in threads}
        self._repeats = RepeatFinder[Thread]()
        # For each of resolution's incidents, its threads from before, and its latest new one.
        self._earlier: dict[str, dict[str, Thread]] = {}
        self._opened: dict[str, Thread] = {}
        self._with_claim: set[str] = set()
        self._filed_incidents: set[str] = set()

    def tell(self, untold: list[MatchedRecord], are_fresh: bool) -> list[Change]:
        if untold:
            self._index()
        for matched in untold:
            repeated = next(self._repeats.repeated_by(matched.facts, _sought_keys(matched)), None)
            thread = repeated or self._thread_of_incident(matched, are_fresh) or self._open(matched)
            thread.records[matched.record.record_id] = told = ToldRecord(
                matched.facts, matched.match.relation, is_repeat=bool(repeated)
            )
            self._repeats.add(told.facts, told.is_repeat, _keys(told, matched), thread)
            if matched.facts.kind == CLAIM:
                self._with_claim.add(thread.id)
        if are_fresh:
            for thread in self._threads:
                self._strengthen(thread)
        return [change for thread in self._threads for change in self._change(thread, are_fresh)]

    def _index(self) -> None:
        for thread in self._threads:
            for record_id, told in thread.records.items():
                # A dismissed record must not keep quiet a match that the dismissal does not cover.
                if record_id in self._now.muted:
                    continue
                matched = self._now.matched.get(record_id)
                self._repeats.add(
                    matched.facts if matched else told.facts, told.is_repeat, _keys(told, matched), thread
                )
                if matched:
                    self._earlier.setdefault(matched.record.incident, {})[thread.id] = thread
                    if self._before[thread.id].is_filed:
                        self._filed_incidents.add(matched.record.incident)

    def _thread_of_incident(self, matched: MatchedRecord, is_fresh: bool) -> Thread | None:
        """A fresh record joins a thread of its incident only where that thread's next message will tell of it."""
        incident, kind = matched.record.incident, matched.facts.kind
        earlier, opened = next(iter(self._earlier.get(incident, {}).values()), None), self._opened.get(incident)
        if kind == CLAIM and not is_fresh:
            # In an earlier thread it would go untold, and then keep its later copies quiet.
            return opened
        if incident in self._filed_incidents and not is_fresh:
            return next(thread for thread in self._earlier[incident].values() if self._before[thread.id].is_filed)
        if not is_fresh:
            return earlier or opened
        if earlier and kind == FILING and incident not in self._filed_incidents:
            return earlier
        return None if not opened or (kind == CLAIM and opened.id in self._with_claim) else opened

    def _open(self, matched: MatchedRecord) -> Thread:
        record = matched.record
        # A record that is posted again may have given its id to an earlier thread.
        thread = Thread(make_id("thread", str(record.seq)) if record.record_id in self._before else record.record_id)
        self._threads.append(thread)
        self._opened[record.incident] = thread
        return thread

    def _strengthen(self, thread: Thread) -> None:
        """Bring the thread's records up to date, except where they have weakened, which is for `_correct`."""
        for record_id, told in thread.records.items():
            matched = self._now.matched.get(record_id)
            if matched and (self._now.is_settled or record_id in self._now.fresh):
                relation = told.relation if told.relation is Relation.OWN else matched.match.relation
                thread.records[record_id] = ToldRecord(matched.facts, relation, told.is_repeat)

    def _change(self, thread: Thread, are_fresh: bool) -> Iterator[Change]:
        """Yields at most one change, however many things changed."""
        before = self._before.get(thread.id)
        if kind := _gain(before, thread.state) if before else ChangeKind.NEW:
            records = _matched_in(thread, self._now.matched)
            fresh = [matched for matched in records if are_fresh and matched.record.record_id in self._now.fresh]
            continues = not before and any(matched.record.incident in self._earlier for matched in records)
            yield Change(kind, self._now.key, thread, records, fresh, continues)


def _gain(before: ThreadState, after: ThreadState) -> ChangeKind | None:
    if after.is_named and not before.is_named:
        return ChangeKind.REVEALED
    if after.is_filed and not before.is_filed:
        return ChangeKind.FILED
    return ChangeKind.FIRMER if after.is_hit and not before.is_hit else None


def _correct(thread: Thread, now: SupplierNow) -> Iterator[Change]:
    before, sources = thread.state, {told.facts.source for told in thread.records.values()}
    thread.records = {
        record_id: told._replace(relation=now.matched[record_id].match.relation) if record_id in now.matched else told
        for record_id, told in thread.records.items()
        if record_id in now.matched or record_id in now.muted
    }
    after = thread.state
    lost = {
        ChangeKind.VOID: not thread.records,
        ChangeKind.WEAKER: before.is_hit and not after.is_hit,
        ChangeKind.UNFILED: before.is_filed and not after.is_filed,
    }
    if kind := next((kind for kind in lost if lost[kind]), None):
        yield Change(kind, now.key, thread, records=[], fresh=[], told_sources=sources)


def _matched_in(thread: Thread, matched: Mapping[str, MatchedRecord]) -> list[MatchedRecord]:
    return [matched[record_id] for record_id in thread.records if record_id in matched]


def _keys(told: ToldRecord, matched: MatchedRecord | None) -> list[str]:
    """The keys under which a later record about the same organisation finds this one."""
    relation = matched.match.relation if matched else told.relation
    keys = [told.facts.name_key, matched and matched.record.victim_id]
    keys += [_SUPPLIER] if relation is Relation.OWN else []
    keys += [_MASK] if relation is Relation.POSSIBLE and told.facts.masked else []
    return list(filter(None, keys))


def _sought_keys(matched: MatchedRecord) -> list[str]:
    facts, relation = matched.facts, matched.match.relation
    keys = [facts.name_key, matched.record.victim_id]
    # A mask has no name to compare, so it is taken for the supplier only in claims by one group.
    if relation is Relation.OWN:
        keys += [_SUPPLIER, _MASK if facts.actor else None]
    elif relation is Relation.POSSIBLE and facts.masked and facts.actor:
        keys.append(_SUPPLIER)
    return list(filter(None, keys))
