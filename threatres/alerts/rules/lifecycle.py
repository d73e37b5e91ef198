"""The life cycle of alerts: what a channel has been told, against what is known now, gives what to tell it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from threatres.alerts.rules.incidents import Incident, Sketch
from threatres.screening.rules.matching import HIT, POSSIBLE

_RANK = {None: 0, POSSIBLE: 1, HIT: 2}


class Change(StrEnum):
    NEW = "new"
    FILED = "filed"
    REVEALED = "revealed"
    FIRMER = "firmer"
    # The rest are corrections.
    VOID = "void"
    WEAKER = "weaker"
    UNFILED = "unfiled"


@dataclass
class Told:
    """One incident as a channel knows it. It names records, so merges and moving ids do not disturb it."""

    records: list[str]
    sketch: Sketch
    # Supplier key to status.
    statuses: dict[str, str]
    filed: bool
    named: bool
    # The incident in a line, and its marking, for a correction to quote.
    summary: str = ""
    tlp: str = ""


class News(NamedTuple):
    change: Change
    suppliers: list[str]
    told: Told
    # None for a correction.
    incident: Incident | None = None
    # Whether it comes of a new watchlist, a new supplier or a backfill.
    history: bool = False


class Since(NamedTuple):
    """What has happened since the channel was last told anything."""

    last_observation: int
    # Observations that came with a source's history.
    backfilled: Collection[int]
    # Suppliers that were on the list then, and are as they were.
    steady: Collection[str]
    # Pairs of supplier and record that a person has dismissed.
    dismissed: Collection[tuple[str, str]]
    # Records with a version that resolution has not seen.
    unsettled: Collection[str]


def advance(told: list[Told], incidents: Sequence[Incident], since: Since) -> list[News]:
    """The news, with `told` brought up to date in place."""
    holders: dict[str, list[Told]] = {}
    by_supplier: dict[str, list[Told]] = {}
    for one in told:
        for record in one.records:
            holders.setdefault(record, []).append(one)
        for supplier in one.statuses:
            by_supplier.setdefault(supplier, []).append(one)

    news: list[News] = []
    heirs: dict[int, list[Incident]] = {id(one): [] for one in told}
    for incident in incidents:
        sketch, records = incident.sketch, [record.record_id for record in incident.records]
        known = [one for record in records for one in holders.get(record, ())] or [
            one
            for supplier in incident.findings
            for one in by_supplier.get(supplier, ())
            if one.sketch.resembles(sketch)
        ]
        known = list({id(one): one for one in known}.values())
        for one in known:
            heirs[id(one)].append(incident)
        if not known:
            told.append(Told([], sketch, {}, incident.filed, not incident.masked))
        first = known[0] if known else told[-1]
        news += _progress(incident, known or [first], since)
        first.records += [record for record in records if record not in holders]

    for one in told:
        if id(one) in heirs and not any(record in since.unsettled for record in one.records):
            news += _corrections(one, heirs[id(one)], since)
    told[:] = [one for one in told if one.statuses]
    return news


def _progress(incident: Incident, known: Sequence[Told], since: Since) -> Iterator[News]:
    """At most one item, however many things changed."""
    first, is_new = known[0], not known[0].statuses
    firmer = {
        supplier: finding.status
        for supplier, finding in incident.findings.items()
        if _RANK[finding.status] > max(_RANK[one.statuses.get(supplier)] for one in known)
    }
    # A row that was only respelled matches what its old spelling was told of.
    respelled = any(supplier not in incident.findings for supplier in first.statuses)
    firmer_news = [one for one in firmer if one in since.steady or one in first.statuses or not respelled]
    changes = {
        Change.NEW: is_new,
        Change.REVEALED: not incident.masked and not any(one.named for one in known),
        Change.FILED: incident.filed and not any(one.filed for one in known),
        Change.FIRMER: bool(firmer_news),
    }
    first.statuses |= firmer
    if change := next((change for change, happened in changes.items() if happened), None):
        first.filed, first.named = first.filed or incident.filed, first.named or not incident.masked
        suppliers = firmer_news if change is Change.FIRMER else list(incident.findings)
        fresh = [record.seq for record in incident.records if record.seq > since.last_observation]
        newly_listed = not any(supplier in since.steady for supplier in suppliers)
        history = all(seq in since.backfilled for seq in fresh) if fresh else newly_listed
        yield News(change, suppliers, first, incident, history)


def _corrections(told: Told, heirs: Sequence[Incident], since: Since) -> Iterator[News]:
    now = _best_statuses(heirs)
    fallen = [supplier for supplier, status in told.statuses.items() if _RANK[now.get(supplier)] < _RANK[status]]
    # What the user did to the list is no news to the user.
    unexpected = [
        supplier
        for supplier in fallen
        if supplier in since.steady and not any((supplier, record) in since.dismissed for record in told.records)
    ]
    for supplier in fallen:
        del told.statuses[supplier]
    told.statuses |= {supplier: now[supplier] for supplier in fallen if supplier in now}
    unfiled = told.filed and bool(heirs) and not any(heir.filed for heir in heirs)
    told.filed = told.filed and not unfiled
    if void := [supplier for supplier in unexpected if supplier not in now]:
        yield News(Change.VOID, void, told)
    if weaker := [supplier for supplier in unexpected if supplier in now]:
        yield News(Change.WEAKER, weaker, told)
    if unfiled and not fallen:
        yield News(Change.UNFILED, list(told.statuses), told)


def _best_statuses(incidents: Sequence[Incident]) -> Mapping[str, str]:
    found = ((supplier, finding.status) for one in incidents for supplier, finding in one.findings.items())
    return dict(sorted(found, key=lambda pair: _RANK[pair[1]]))
