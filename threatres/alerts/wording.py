"""Writes the messages for changes to incidents.

A message quotes only names, dates, actors and sources, and never presents a criminal group's claim as a fact.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from threatres.alerts.model import LONGEST_VICTIM_NAME
from threatres.alerts.rules.incidents import MatchedIncident
from threatres.alerts.rules.lifecycle import ChangeKind, IncidentChange
from threatres.channels.model import Message, one_line
from threatres.model.caveats import CAVEAT
from threatres.model.markings import Tlp, strictest
from threatres.screening.rules.findings import earliest

_CLAIM_CAVEAT = (
    "This is a claim by a criminal group, as catalogues repeat it. No filing that threatres holds confirms it."
)
_RECENT_DAYS = 30
_DIGEST_LINES, _DIGEST_ITEMS = 200, 1000
_SUPPLIERS_IN_TITLE, _SUPPLIER_LINES, _EVENT_LINES = 2, 10, 3
_LONGEST_SUPPLIER, _LONGEST_ACTOR = 60, 40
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


class MessageWriter:
    def __init__(self, watchlist: str, suppliers: Mapping[str, str], sources: Mapping[str, str]) -> None:
        """`suppliers` maps keys to labels, and `sources` names to titles."""
        self._watchlist, self._suppliers, self._sources = watchlist, suppliers, sources

    def messages(self, changes: Sequence[IncidentChange], first_run: bool, flood: int, today: date) -> list[Message]:
        """One message for each change, except that history shares one digest.

        Old incidents count as history when there are more than `flood` of them. This also stores each incident's
        summary and marking in `change.alerted`, for a later correction to quote.
        """
        for change in changes:
            if change.incident:
                change.alerted.summary = f"{statement(change.incident)} ({_dated(change.incident)})"
                change.alerted.tlp = _highest(record.tlp for record in change.incident.records)
        is_flood = sum(not change.is_history and not _is_recent(change, today) for change in changes) > flood

        def is_for_digest(change: IncidentChange) -> bool:
            return first_run or change.is_history or (is_flood and not _is_recent(change, today))

        digested = list(filter(is_for_digest, changes))
        if len(digested) == 1 and not first_run:
            return list(map(self._single, changes))
        singles = [self._single(change) for change in changes if not is_for_digest(change)]
        return singles + ([self._digest(digested)] if digested else [])

    def withheld(self) -> Message:
        """Says that there is an alert above the channel's clearance, without any of its content."""
        lines = [
            f"Read it with `threatres watchlist alerts {self._watchlist}`.",
            "Set this channel's clearance in threatres.toml to get such alerts here, or to hear no more of them.",
        ]
        title = f"The watchlist {self._watchlist} has an alert that this channel is not cleared for"
        return Message(title, lines, "withheld", data={"watchlist": self._watchlist})

    def _single(self, change: IncidentChange) -> Message:
        names, incident, tlp = self._names(change), change.incident, Tlp(change.alerted.tlp)
        lines = [f"Watchlist: {self._watchlist}"]
        if not incident:
            lines += [f"Supplier: {names}", f"The alert said: {change.alerted.summary}"]
            title = f"Correction for {names}: {_CORRECTIONS[change.kind]}"
            return Message(title, lines, "correction", tlp, self._data(change))
        for supplier in change.suppliers[:_SUPPLIER_LINES]:
            finding = incident.findings[supplier]
            lines.append(f"Supplier: {self._suppliers[supplier]} ({finding.status}; {finding.reason})")
        lines.append(f"Date: {_dated(incident)}")
        lines.append(f"Sources: {', '.join(sorted({self._sources[record.source] for record in incident.records}))}")
        lines += [f"Details: threatres show {event}" for event in _event_ids(incident)[:_EVENT_LINES]]
        lines.append(_CLAIM_CAVEAT if {record.kind for record in incident.records} == {"claim"} else CAVEAT)
        if change.kind is ChangeKind.NEW:
            title = f"{'Supplier' if incident.is_hit else 'Possible match for'} {names}: {statement(incident)}"
            return Message(title, lines, "incident", tlp, self._data(change))
        lines.insert(0, statement(incident))
        title = f"Update for {names}{'' if incident.is_hit else ' (possible match)'}: {_UPDATES[change.kind]}"
        return Message(title, lines, "update", tlp, self._data(change))

    def _digest(self, changes: Sequence[IncidentChange]) -> Message:
        def order(change: IncidentChange) -> tuple[bool, bool, int]:
            if not change.incident:
                return False, False, 0
            return True, not change.incident.is_hit, -max(record.last_day for record in change.incident.records)

        def line(change: IncidentChange) -> str:
            label = "Correction" if not change.incident else "Hit" if change.incident.is_hit else "Possible"
            note = (_UPDATES | _CORRECTIONS).get(change.kind)
            return f"{label} - {self._names(change)}: {change.alerted.summary}{f'; {note}' if note else ''}"

        changes = sorted(changes, key=order)
        hits = sum(bool(change.incident and change.incident.is_hit) for change in changes)
        corrections = sum(not change.incident for change in changes)
        counts = {"hits": hits, "possible": len(changes) - hits - corrections, "corrections": corrections}
        counted = ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
        lines = list(map(line, changes[:_DIGEST_LINES]))
        lines.append(f"{len(changes):,} in all; see `threatres watchlist matches {self._watchlist}`. {CAVEAT}")
        data = {"watchlist": self._watchlist, **counts, "items": list(map(self._data, changes[:_DIGEST_ITEMS]))}
        tlp = Tlp(_highest(change.alerted.tlp for change in changes))
        return Message(f"History digest for the watchlist {self._watchlist} ({counted})", lines, "digest", tlp, data)

    def _names(self, change: IncidentChange) -> str:
        labels = [one_line(self._suppliers.get(supplier, supplier), _LONGEST_SUPPLIER) for supplier in change.suppliers]
        others = len(labels) - _SUPPLIERS_IN_TITLE
        return ", ".join(labels[:_SUPPLIERS_IN_TITLE]) + (f" and {others} more" if others > 0 else "")

    def _data(self, change: IncidentChange) -> Mapping[str, object]:
        labels = {supplier: self._suppliers.get(supplier, supplier) for supplier in change.suppliers}
        data: dict[str, object] = {
            "watchlist": self._watchlist,
            # The same in an alert and in its updates and corrections.
            "thread": change.alerted.records[0],
            "change": change.kind.value,
            "suppliers": [{"name": label, "status": change.alerted.statuses.get(key)} for key, label in labels.items()],
        }
        if not (incident := change.incident):
            return data
        dated = earliest(incident.records)
        return data | {
            "victim": _victim(incident),
            "actor": incident.actor or None,
            "date": dated.when or None,
            "date_meaning": dated.date_meaning,
            "filed": incident.filed,
            "sources": sorted({record.source for record in incident.records}),
            "event_ids": _event_ids(incident),
        }


def statement(incident: MatchedIncident) -> str:
    kinds, victim = {record.kind for record in incident.records}, f'"{_victim(incident)}"'
    claim = f"{one_line(incident.actor, _LONGEST_ACTOR) or 'a ransomware group'} claims"
    if "notice" in kinds:
        return f"a filing reports a breach at {victim}" + (f", which {claim}" if "claim" in kinds else "")
    if "claim" in kinds:
        return f"{claim} to have breached {victim}"
    return f"the press reports an incident at {victim}" if "press" in kinds else f"a breach directory lists {victim}"


def _victim(incident: MatchedIncident) -> str:
    """The shortest name, preferring one that is neither masked nor a bare domain."""
    best = min(incident.records, key=lambda record: (record.masked, " " not in record.name, len(record.name)))
    return one_line(best.name, LONGEST_VICTIM_NAME)


def _dated(incident: MatchedIncident) -> str:
    first = earliest(incident.records)
    return f"{first.date_meaning} {first.when}" if first.date else "undated"


def _event_ids(incident: MatchedIncident) -> list[str]:
    return list(dict.fromkeys(record.event_id for record in incident.records if record.event_id))


def _is_recent(change: IncidentChange, today: date) -> bool:
    records = change.incident.records if change.incident else ()
    return any(record.last_day >= today.toordinal() - _RECENT_DAYS for record in records)


def _highest(markings: Iterable[str]) -> str:
    return strictest(map(Tlp, markings)).value
