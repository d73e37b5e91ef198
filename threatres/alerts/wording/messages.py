"""Writes the alerts, updates, corrections and digests of one audience."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from textwrap import wrap
from urllib.parse import quote

from threatres.alerts.rules.batches import Batches, SharedChange
from threatres.alerts.rules.lifecycle import Change, ChangeKind
from threatres.alerts.rules.records import RecordDetails, StoredMatch
from threatres.alerts.rules.repeats import CLAIM, FILING
from threatres.alerts.wording import incidents
from threatres.alerts.wording.incidents import records_of
from threatres.channels.model import Message, one_line
from threatres.model.caveats import CAVEAT
from threatres.model.markings import Tlp, strictest
from threatres.screening.rules.findings import earliest
from threatres.screening.rules.matching import HIT, POSSIBLE
from threatres.screening.rules.ties import Relation

_CLAIM_CAVEAT = (
    "This is a claim by a criminal group, as catalogues repeat it. No filing that threatres holds confirms it."
)
_CONTINUES = "threatres groups this with an incident that was reported before, but it may be a new one."
_DIGEST_LINES, _DIGEST_ITEMS = 200, 1000
# A chat service cuts a long digest, so one with more items than this starts by naming its suppliers.
_SHORT_DIGEST, _NAME_LINES, _NAME_LINE_LENGTH = 15, 8, 400
_SUPPLIERS_IN_TITLE, _SUPPLIER_LINES, _EVENT_LINES = 2, 10, 3
_LONGEST_SUPPLIER = 60
_UPDATES = {
    ChangeKind.FILED: "a filing now reports this incident",
    ChangeKind.REVEALED: "the masked name is now known",
    ChangeKind.FIRMER: "new evidence ties this incident to the supplier",
}
_CORRECTIONS = {
    ChangeKind.VOID: "an earlier alert is withdrawn: its records no longer match this supplier",
    ChangeKind.WEAKER: "an earlier alert is now only a possible match",
    ChangeKind.UNFILED: "the filing in an earlier alert is no longer part of that incident",
}
CHANGE_NOTES = _UPDATES | _CORRECTIONS


@dataclass(frozen=True)
class _RelationWords:
    # Before the supplier in an alert's title, and after it in an update's.
    alert: str
    update: str
    # At the start of a digest's line, and the name of its count.
    line: str
    count: str


_WORDS = {
    Relation.OWN: _RelationWords("Supplier", "", "Hit", "hits"),
    Relation.POSSIBLE: _RelationWords("Possible match for", " (possible match)", "Possible", "possible"),
    Relation.FAMILY: _RelationWords("In the family of supplier", " (its family)", "Family", "family"),
    Relation.THROUGH: _RelationWords("Through supplier", " (a customer of it)", "Through it", "through"),
}
_CORRECTION_COUNT = "corrections"
_DETAILS = "Details: threatres show"


@dataclass(frozen=True)
class MessageWriter:
    watchlist: str
    # Labels by supplier key, and titles by source name.
    suppliers: Mapping[str, str]
    sources: Mapping[str, str]
    details: Mapping[int, RecordDetails]
    # For each record of a bulk load, by id, how many names the load had.
    bulk_loaded: Mapping[str, int]
    # By supplier key, the marking of whatever may have caused a correction.
    correction_marking: Callable[[str], Tlp]
    base_url: str | None

    def messages(self, batches: Batches, is_upgrade: bool) -> list[Message]:
        """This also stores each message's summary and marking in its thread, for a later correction to quote."""
        for change in (change for batch in batches for shared in batch for change in shared if change.records):
            change.thread.summary = f"{incidents.statement(records_of(change))} ({incidents.dates(change)})"
            change.thread.tlp = strictest(matched.match.tlp for matched in change.records)
        history = "Digest of what new rules have changed" if is_upgrade else "History digest"
        digests = {"Digest of new alerts": batches.news, history: batches.history}
        return [
            *map(self._single, batches.singles),
            *(self._digest(*digest) for digest in digests.items() if digest[1]),
        ]

    def _single(self, shared: SharedChange) -> Message:
        change, names = shared[0], self._names(shared)
        lines, link = [f"Watchlist: {self.watchlist}"], None
        if not change.records:
            title, kind = f"Correction for {names}: {_CORRECTIONS[change.kind]}", "correction"
            lines += [f"Supplier: {names}", f"The alert said: {change.thread.summary}"]
        else:
            words, statement = _WORDS[_relation(shared)], incidents.statement(records_of(change))
            lines += self._incident_lines(shared)
            if change.kind is ChangeKind.NEW:
                title, kind = f"{words.alert} {names}: {statement}", "incident"
            else:
                title, kind = f"Update for {names}{words.update}: {_UPDATES[change.kind]}", "update"
                lines.insert(0, statement)
            event_ids = incidents.incident_details(records_of(change), self.details).event_ids
            link = self._link("id", event_ids[0] if event_ids else change.records[0].record.record_id)
        return Message(title, lines, kind, self._marking([shared]), self._data(shared), link, _sources([shared]))

    def _incident_lines(self, shared: SharedChange) -> Iterator[str]:
        change, records = shared[0], records_of(shared[0])
        for its in shared[:_SUPPLIER_LINES]:
            match = _closest_match(its)
            status = match.status if match.relation in (Relation.OWN, Relation.POSSIBLE) else match.relation
            yield f"Supplier: {self.suppliers[its.supplier_key]} ({status}; {match.reason})"
        yield f"Date: {incidents.dates(change)}"
        details = incidents.incident_details(records, self.details)
        yield from incidents.detail_lines(details)
        yield f"Sources: {', '.join(sorted({self.sources[record.source] for record in records}))}"
        if names := self._bulk_names(change):
            yield f"The group has {names:,} names on that day, so the catalogue may have loaded older posts."
        if change.continues:
            yield _CONTINUES
        yield from (f"{_DETAILS} {event}" for event in details.event_ids[:_EVENT_LINES])
        is_only_claimed = {record.kind for record in records} == {CLAIM} and not change.continues
        yield _CLAIM_CAVEAT if is_only_claimed else CAVEAT

    def _digest(self, heading: str, items: Sequence[SharedChange]) -> Message:
        items = sorted(items, key=_digest_order)
        counted = Counter(_WORDS[_relation(item)].count if item[0].records else _CORRECTION_COUNT for item in items)
        counts = {name: counted[name] for name in (*(words.count for words in _WORDS.values()), _CORRECTION_COUNT)}
        lines = self._supplier_lines(items) if len(items) > _SHORT_DIGEST else []
        lines += map(self._digest_line, items[:_DIGEST_LINES])
        lines.append(f"{len(items):,} in all; see `threatres watchlist matches {self.watchlist}`. {CAVEAT}")
        data = {"watchlist": self.watchlist, **counts, "items": list(map(self._data, items[:_DIGEST_ITEMS]))}
        totals = ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
        title = f"{heading} for the watchlist {self.watchlist} ({totals})"
        link = self._link("watchlists", self.watchlist)
        return Message(title, lines, "digest", self._marking(items), data, link, _sources(items))

    def _supplier_lines(self, items: Sequence[SharedChange]) -> list[str]:
        changes = (change for item in items for change in item if change.records)
        labels = dict.fromkeys(one_line(self.suppliers[change.supplier_key], _LONGEST_SUPPLIER) for change in changes)
        text = f"Suppliers: {'; '.join(labels)}" if labels else ""
        return wrap(text, _NAME_LINE_LENGTH, max_lines=_NAME_LINES, placeholder=" …", break_on_hyphens=False)

    def _digest_line(self, shared: SharedChange) -> str:
        change = shared[0]
        label = _WORDS[_relation(shared)].line if change.records else "Correction"
        note = CHANGE_NOTES.get(change.kind)
        if change.records and all(matched.match.is_doubtful_tie for its in shared for matched in its.records):
            note = note or "only a possible match for its relative"
        if names := self._bulk_names(change):
            note = note or f"one of {names:,} names loaded at once"
        return f"{label} - {self._names(shared)}: {change.thread.summary}{f'; {note}' if note else ''}"

    def _data(self, shared: SharedChange) -> Mapping[str, object]:
        change = shared[0]
        data: dict[str, object] = {
            "watchlist": self.watchlist,
            # The same in an alert and in its updates and corrections.
            "thread": change.thread.id,
            "change": change.kind.value,
            "suppliers": [{"name": self.suppliers[its.supplier_key], **_standing(its)} for its in shared],
        }
        if not (records := records_of(change)):
            return data | {"alert_said": change.thread.summary}
        dated = earliest(records)
        return data | {
            "victim": incidents.victim_of(records),
            "actor": incidents.actor_of(records),
            "date": dated.when or None,
            "date_meaning": dated.date_meaning,
            "first_seen": incidents.first_seen(change).isoformat(),
            "filed": any(record.kind == FILING for record in records),
            "sources": sorted({record.source for record in records}),
            "record_ids": [record.record_id for record in records],
            **incidents.incident_details(records, self.details)._asdict(),
        }

    def _names(self, shared: SharedChange) -> str:
        labels = [one_line(self.suppliers[change.supplier_key], _LONGEST_SUPPLIER) for change in shared]
        others = len(labels) - _SUPPLIERS_IN_TITLE
        return ", ".join(labels[:_SUPPLIERS_IN_TITLE]) + (f" and {others} more" if others > 0 else "")

    def _bulk_names(self, change: Change) -> int:
        return max((self.bulk_loaded.get(matched.record.record_id, 0) for matched in change.fresh), default=0)

    def _marking(self, items: Sequence[SharedChange]) -> Tlp:
        changes = [change for item in items for change in item]
        causes = (self.correction_marking(change.supplier_key) for change in changes if not change.records)
        return strictest([*(change.thread.tlp for change in changes), *causes])

    def _link(self, section: str, name: str) -> str | None:
        return f"{self.base_url.rstrip('/')}/{section}/{quote(name)}" if self.base_url else None


def lines_on_a_page(lines: Sequence[str]) -> list[str]:
    """A page has a link in place of the lines that give a command."""
    return [line for line in lines if not line.startswith(_DETAILS)]


def _closest_match(change: Change) -> StoredMatch:
    return min((matched.match for matched in change.records), key=lambda match: match.relation.closeness)


def _relation(shared: SharedChange) -> Relation:
    return min((_closest_match(change).relation for change in shared), key=attrgetter("closeness"))


def _standing(change: Change) -> dict[str, str | None]:
    """How the supplier matches after the change. Both values are None when it no longer does."""
    relations = (told.relation for told in change.thread.records.values())
    if not (relation := min(relations, key=attrgetter("closeness"), default=None)):
        return {"status": None, "relation": None}
    return {"status": HIT if relation is Relation.OWN else POSSIBLE, "relation": relation.value}


def _digest_order(shared: SharedChange) -> tuple[int, int, str]:
    """Corrections, then the closest matches, and among those the newest."""
    change = shared[0]
    if not change.records:
        return -1, 0, change.thread.id
    return _relation(shared).closeness, -max(record.last_day for record in records_of(change)), change.thread.id


def _sources(items: Sequence[SharedChange]) -> list[str]:
    changes = [change for item in items for change in item]
    quoted = {source for change in changes for matched in change.records for source in matched.match.sources}
    return sorted(quoted | {source for change in changes for source in change.told_sources})
