"""The life cycle of alerts. It compares what a channel has been sent with what is known now, and lists the changes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from threatres.alerts.rules.incidents import IncidentSignature, MatchedIncident
from threatres.screening.rules.matching import HIT, POSSIBLE

_RANK = {None: 0, POSSIBLE: 1, HIT: 2}


class ChangeKind(StrEnum):
    NEW = "new"
    # Updates: a filing reports it; its masked name became known; a match became a hit, or a supplier was added.
    FILED = "filed"
    REVEALED = "revealed"
    FIRMER = "firmer"
    # Corrections: it no longer matches; a hit became only possible; its filing was about something else.
    VOID = "void"
    WEAKER = "weaker"
    UNFILED = "unfiled"


@dataclass(eq=False)
class AlertedIncident:
    """What a channel has been told about one incident. It lists record ids, which stay the same when events merge."""

    records: list[str]
    signature: IncidentSignature
    # Supplier key to status.
    statuses: dict[str, str]
    filed: bool
    named: bool
    # A one-line description and its marking, which a later correction quotes.
    summary: str = ""
    tlp: str = ""


class IncidentChange(NamedTuple):
    kind: ChangeKind
    suppliers: list[str]
    alerted: AlertedIncident
    # None for a correction.
    incident: MatchedIncident | None = None
    # True when the cause is a new watchlist, a new supplier or a backfill, and not a newly reported incident.
    is_history: bool = False


class SinceLastRun(NamedTuple):
    """What has happened since alerts were last raised for a channel."""

    # The newest observation at that time.
    last_observation: int
    # Newer observations that were loaded as part of a source's history.
    backfilled: Collection[int]
    # Keys of the suppliers that were on the list then, and have not been edited.
    unchanged_suppliers: Collection[str]
    # Pairs of supplier key and record id that a person has dismissed.
    dismissed: Collection[tuple[str, str]]
    # Records with a new version that has not been resolved yet.
    awaiting_resolve: Collection[str]


def find_changes(
    alerted: list[AlertedIncident], incidents: Sequence[MatchedIncident], since: SinceLastRun
) -> list[IncidentChange]:
    """List what the channel must be told, and update `alerted` in place to match."""
    by_record: dict[str, list[AlertedIncident]] = {}
    by_supplier: dict[str, list[AlertedIncident]] = {}
    for earlier in alerted:
        for record in earlier.records:
            by_record.setdefault(record, []).append(earlier)
        for supplier in earlier.statuses:
            by_supplier.setdefault(supplier, []).append(earlier)

    changes: list[IncidentChange] = []
    # For each incident of an earlier alert, the incidents that it has now become.
    successors: dict[AlertedIncident, list[MatchedIncident]] = {earlier: [] for earlier in alerted}
    for incident in incidents:
        signature, records = incident.signature, [record.record_id for record in incident.records]
        sharing_a_record = [earlier for record in records for earlier in by_record.get(record, ())]
        resembling = (
            earlier
            for supplier in incident.findings
            for earlier in by_supplier.get(supplier, ())
            if earlier.signature.resembles(signature)
        )
        known = list(dict.fromkeys(sharing_a_record or resembling))
        for earlier in known:
            successors[earlier].append(incident)
        if not known:
            known = [AlertedIncident([], signature, statuses={}, filed=incident.filed, named=not incident.masked)]
            alerted += known
        changes += _alert_or_update(incident, known, since)
        known[0].records += [record for record in records if record not in by_record]

    for earlier, current in successors.items():
        if not any(record in since.awaiting_resolve for record in earlier.records):
            changes += _corrections(earlier, current, since)
    alerted[:] = [earlier for earlier in alerted if earlier.statuses]
    return changes


def _alert_or_update(
    incident: MatchedIncident, known: Sequence[AlertedIncident], since: SinceLastRun
) -> Iterator[IncidentChange]:
    """Yields at most one change, however many things changed."""
    first, is_new = known[0], not known[0].statuses
    firmer = {
        supplier: finding.status
        for supplier, finding in incident.findings.items()
        if _RANK[finding.status] > max(_RANK[earlier.statuses.get(supplier)] for earlier in known)
    }
    # A supplier whose name was edited has a new key. Do not repeat what was sent under its old key.
    renamed = any(supplier not in incident.findings for supplier in first.statuses)
    firmer_to_report = [
        supplier
        for supplier in firmer
        if supplier in since.unchanged_suppliers or supplier in first.statuses or not renamed
    ]
    happened = {
        ChangeKind.NEW: is_new,
        ChangeKind.REVEALED: not incident.masked and not any(earlier.named for earlier in known),
        ChangeKind.FILED: incident.filed and not any(earlier.filed for earlier in known),
        ChangeKind.FIRMER: bool(firmer_to_report),
    }
    first.statuses |= firmer
    if kind := next((kind for kind in happened if happened[kind]), None):
        first.filed, first.named = first.filed or incident.filed, first.named or not incident.masked
        suppliers = firmer_to_report if kind is ChangeKind.FIRMER else list(incident.findings)
        new_observations = [record.seq for record in incident.records if record.seq > since.last_observation]
        newly_listed = not any(supplier in since.unchanged_suppliers for supplier in suppliers)
        is_history = all(seq in since.backfilled for seq in new_observations) if new_observations else newly_listed
        yield IncidentChange(kind, suppliers, first, incident, is_history)


def _corrections(
    alerted: AlertedIncident, successors: Sequence[MatchedIncident], since: SinceLastRun
) -> Iterator[IncidentChange]:
    now = _best_statuses(successors)
    lowered = [supplier for supplier, status in alerted.statuses.items() if _RANK[now.get(supplier)] < _RANK[status]]
    # Send no correction for what the user caused by editing the list or dismissing the match.
    unexpected = [
        supplier
        for supplier in lowered
        if supplier in since.unchanged_suppliers
        and not any((supplier, record) in since.dismissed for record in alerted.records)
    ]
    for supplier in lowered:
        del alerted.statuses[supplier]
    alerted.statuses |= {supplier: now[supplier] for supplier in lowered if supplier in now}
    unfiled = alerted.filed and bool(successors) and not any(incident.filed for incident in successors)
    alerted.filed = alerted.filed and not unfiled
    if void := [supplier for supplier in unexpected if supplier not in now]:
        yield IncidentChange(ChangeKind.VOID, void, alerted)
    if weaker := [supplier for supplier in unexpected if supplier in now]:
        yield IncidentChange(ChangeKind.WEAKER, weaker, alerted)
    if unfiled and not lowered:
        yield IncidentChange(ChangeKind.UNFILED, list(alerted.statuses), alerted)


def _best_statuses(incidents: Sequence[MatchedIncident]) -> Mapping[str, str]:
    """Each supplier's highest status among these incidents."""
    best: dict[str, str] = {}
    for incident in incidents:
        for supplier, finding in incident.findings.items():
            if _RANK[finding.status] > _RANK[best.get(supplier)]:
                best[supplier] = finding.status
    return best
