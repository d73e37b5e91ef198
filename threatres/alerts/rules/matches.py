"""Turns a supplier's findings at each clearance into the rows that are stored."""

from collections.abc import Collection, Mapping, Sequence

from threatres.alerts.rules.dismissals import DismissedMatch, without_dismissed
from threatres.alerts.rules.records import StoredMatch
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding


def stored_matches(
    key: str,
    supplier: Supplier,
    findings: Mapping[Tlp, Sequence[Finding]],
    dismissals: Collection[DismissedMatch],
    standing: Collection[str],
) -> list[StoredMatch]:
    """`findings` are by the clearances at which they can differ. A reader gets those of the highest that they have."""
    rows: dict[str, tuple[StoredMatch, list[str]]] = {}
    for marking, found in findings.items():
        readers = [level.value for level in Tlp if marking is _highest_within(level, findings)]
        for finding in found:
            kept = without_dismissed(finding, supplier, dismissals, standing) if dismissals else finding
            row = _row(key, supplier.label, finding, kept)
            rows.setdefault(repr(row), (row, []))[1].extend(readers)
    return [row._replace(readers=readers) for row, readers in rows.values()]


def _highest_within(clearance: Tlp, markings: Collection[Tlp]) -> Tlp | None:
    allowed = [marking for marking in markings if TLP_RANK[marking] <= TLP_RANK[clearance]]
    return strictest(allowed) if allowed else None


def _row(key: str, label: str, finding: Finding, kept: Finding) -> StoredMatch:
    records = sorted(record.record_id for record in kept.records)
    # The status and the reason can rest on any record of the victim, so the row is marked by all of them.
    basis = [finding.matched, *finding.records, *filter(None, [finding.name_given_by])]
    markings = {Tlp(marking) for marking in {record.tlp for record in basis}}
    return StoredMatch(
        supplier_key=key,
        supplier=label,
        record_id=kept.matched.record_id,
        victim=kept.matched.name,
        status=kept.status,
        relation=kept.relation,
        reason=kept.reason,
        is_doubtful_tie=bool(kept.tie and kept.caveat),
        tlp=strictest([*markings, finding.tie.tlp if finding.tie else Tlp.CLEAR]),
        sources=sorted({record.source for record in basis}),
        records=records,
        dismissed=sorted({record.record_id for record in finding.records}.difference(records)),
    )
