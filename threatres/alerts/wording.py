"""News as messages. They are made of names, dates, actors and sources only, and word a claim as a claim."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from threatres.alerts.rules.incidents import Incident
from threatres.alerts.rules.lifecycle import Change, News
from threatres.channels.model import Message, one_line
from threatres.model.caveats import CAVEAT
from threatres.model.markings import Tlp, strictest
from threatres.screening.rules.findings import earliest

_CLAIM_CAVEAT = (
    "This is a claim by a criminal group, as catalogues repeat it. No filing that threatres holds confirms it."
)
_RECENT_DAYS = 30
_DIGEST_LINES, _DIGEST_ITEMS = 200, 1000
_UPDATES = {
    Change.FILED: "a filing now reports this incident",
    Change.REVEALED: "the masked name is now known",
    Change.FIRMER: "new evidence ties this incident to the supplier",
}
_CORRECTIONS = {
    Change.VOID: "an earlier alert is withdrawn: its records no longer match this supplier",
    Change.WEAKER: "an earlier alert is now only a possible match",
    Change.UNFILED: "the filing in an earlier alert is no longer part of that incident",
}


class Wording:
    def __init__(self, watchlist: str, suppliers: Mapping[str, str], sources: Mapping[str, str]) -> None:
        """`suppliers` maps keys to labels, and `sources` names to titles."""
        self._watchlist, self._suppliers, self._sources = watchlist, suppliers, sources

    def messages(self, news: Sequence[News], first_run: bool, flood: int, today: date) -> list[Message]:
        """A message for each item, except that history and floods of old incidents share one digest."""
        for item in news:
            if item.incident:
                item.told.summary = f"{statement(item.incident)} ({_dated(item.incident)})"
                item.told.tlp = _highest(record.tlp for record in item.incident.records)
        history = [first_run or item.history for item in news]
        old = [not past and not _is_recent(item, today) for item, past in zip(news, history, strict=True)]
        if sum(old) > flood:
            history = [past or stale for past, stale in zip(history, old, strict=True)]
        if sum(history) == 1 and not first_run:
            history = [False] * len(news)
        digested = [item for item, past in zip(news, history, strict=True) if past]
        singles = [self._single(item) for item, past in zip(news, history, strict=True) if not past]
        return singles + ([self._digest(digested)] if digested else [])

    def withheld(self) -> Message:
        """It says that there is something to read, and nothing of what."""
        lines = [
            f"Read it with `threatres watchlist alerts {self._watchlist}`.",
            "Set this channel's clearance in threatres.toml to get such alerts here, or to hear no more of them.",
        ]
        title = f"The watchlist {self._watchlist} has an alert that this channel is not cleared for"
        return Message(title, lines, "withheld", data={"watchlist": self._watchlist})

    def _single(self, item: News) -> Message:
        names, incident, tlp = self._names(item), item.incident, Tlp(item.told.tlp)
        lines = [f"Watchlist: {self._watchlist}"]
        if not incident:
            lines += [f"Supplier: {names}", f"The alert said: {item.told.summary}"]
            title = f"Correction for {names}: {_CORRECTIONS[item.change]}"
            return Message(title, lines, "correction", tlp, self._data(item))
        for supplier in item.suppliers[:10]:
            finding = incident.findings[supplier]
            lines.append(f"Supplier: {self._suppliers[supplier]} ({finding.status}; {finding.reason})")
        lines.append(f"Date: {_dated(incident)}")
        lines.append(f"Sources: {', '.join(sorted({self._sources[record.source] for record in incident.records}))}")
        lines += [f"Details: threatres show {event}" for event in _event_ids(incident)[:3]]
        lines.append(_CLAIM_CAVEAT if {record.kind for record in incident.records} == {"claim"} else CAVEAT)
        if item.change is Change.NEW:
            title = f"{'Supplier' if incident.is_hit else 'Possible match for'} {names}: {statement(incident)}"
            return Message(title, lines, "incident", tlp, self._data(item))
        lines.insert(0, statement(incident))
        title = f"Update for {names}{'' if incident.is_hit else ' (possible match)'}: {_UPDATES[item.change]}"
        return Message(title, lines, "update", tlp, self._data(item))

    def _digest(self, items: Sequence[News]) -> Message:
        def order(item: News) -> tuple[bool, bool, int]:
            if not item.incident:
                return False, False, 0
            return True, not item.incident.is_hit, -max(record.last_day for record in item.incident.records)

        def line(item: News) -> str:
            label = "Correction" if not item.incident else "Hit" if item.incident.is_hit else "Possible"
            note = (_UPDATES | _CORRECTIONS).get(item.change)
            return f"{label} - {self._names(item)}: {item.told.summary}{f'; {note}' if note else ''}"

        items = sorted(items, key=order)
        hits = sum(bool(item.incident and item.incident.is_hit) for item in items)
        corrections = sum(not item.incident for item in items)
        counts = {"hits": hits, "possible": len(items) - hits - corrections, "corrections": corrections}
        counted = ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
        lines = list(map(line, items[:_DIGEST_LINES]))
        lines.append(f"{len(items):,} in all; see `threatres watchlist matches {self._watchlist}`. {CAVEAT}")
        data = {"watchlist": self._watchlist, **counts, "items": list(map(self._data, items[:_DIGEST_ITEMS]))}
        tlp = Tlp(_highest(item.told.tlp for item in items))
        return Message(f"History digest for the watchlist {self._watchlist} ({counted})", lines, "digest", tlp, data)

    def _names(self, item: News) -> str:
        labels = [one_line(self._suppliers.get(supplier, supplier), 60) for supplier in item.suppliers]
        return ", ".join(labels[:2]) + (f" and {len(labels) - 2} more" if labels[2:] else "")

    def _data(self, item: News) -> dict[str, Any]:
        labels = {supplier: self._suppliers.get(supplier, supplier) for supplier in item.suppliers}
        data = {
            "watchlist": self._watchlist,
            # The same in an alert and in its updates and corrections.
            "thread": item.told.records[0],
            "change": item.change.value,
            "suppliers": [{"name": label, "status": item.told.statuses.get(key)} for key, label in labels.items()],
        }
        if not (incident := item.incident):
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


def statement(incident: Incident) -> str:
    kinds, victim = {record.kind for record in incident.records}, f'"{_victim(incident)}"'
    claim = f"{one_line(incident.actor, 40) or 'a ransomware group'} claims"
    if "notice" in kinds:
        return f"a filing reports a breach at {victim}" + (f", which {claim}" if "claim" in kinds else "")
    if "claim" in kinds:
        return f"{claim} to have breached {victim}"
    return f"the press reports an incident at {victim}" if "press" in kinds else f"a breach directory lists {victim}"


def _victim(incident: Incident) -> str:
    return one_line(min(incident.records, key=lambda one: (one.masked, " " not in one.name, len(one.name))).name, 120)


def _dated(incident: Incident) -> str:
    first = earliest(incident.records)
    return f"{first.date_meaning} {first.when}" if first.date else "undated"


def _event_ids(incident: Incident) -> list[str]:
    return list(dict.fromkeys(record.event_id for record in incident.records if record.event_id))


def _is_recent(item: News, today: date) -> bool:
    records = item.incident.records if item.incident else ()
    return any(record.last_day >= today.toordinal() - _RECENT_DAYS for record in records)


def _highest(markings: Iterable[str]) -> str:
    return strictest(map(Tlp, markings)).value
