"""The supplier report as a sheet, and as a message."""

from collections.abc import Iterator
from urllib.parse import quote

from threatres.alerts.rules.report import SupplierReport
from threatres.alerts.rules.standings import SupplierIncident
from threatres.alerts.wording import standings
from threatres.channels.model import Message, one_line
from threatres.model.caveats import CAVEAT
from threatres.screening.rules.coverage import CLEAR, UNCHECKED
from threatres.screening.rules.matching import HIT, POSSIBLE
from threatres.screening.sheets import rename_clashes

_INCIDENT_COLUMNS = (
    *("relation", "reason", "is_new", "organisation", "date", "date_meaning", "incident_type", "actor"),
    *("affected", "affected_unit", "affected_qualifier", "data_types", "vendors", "inferred_vendors"),
    *("evidence", "sources", "first_seen", "tlp", "id"),
)
_NEW_LINES, _VENDOR_LINES, _LONGEST_SUPPLIER = 10, 3, 60


def sheet_header(report: SupplierReport) -> list[str]:
    own = rename_clashes(report.standing.headings, ("supplier", "status", *_INCIDENT_COLUMNS))
    return ["supplier", *own, "status", *_INCIDENT_COLUMNS]


def sheet_rows(report: SupplierReport) -> Iterator[list[object]]:
    """One row for each supplier and incident. A supplier with none has one row, which says why."""
    headings = report.standing.headings
    for supplier in report.standing.suppliers:
        start = [supplier.label, *map(supplier.row.own_columns.get, headings), supplier.status]
        closest_first = sorted(supplier.incidents, key=lambda found: found.relation.closeness)
        for cells in [_incident_cells(found, report) for found in closest_first] or [{"reason": supplier.reason}]:
            yield [*start, *map(cells.get, _INCIDENT_COLUMNS)]


def _incident_cells(found: SupplierIncident, report: SupplierReport) -> dict[str, object]:
    incident = found.incident
    return vars(incident) | {
        "relation": found.relation.value,
        "reason": found.reason,
        "is_new": found.is_new(report.since),
        "organisation": incident.victim,
        # A month or a year stays text, so that no spreadsheet shows it as a day.
        "date": incident.stated_date if incident.date_precision in ("year", "month") else incident.date,
        "evidence": standings.evidence(incident),
        "first_seen": found.first_seen,
        "tlp": incident.tlp.value,
    }


def sheet_notes(report: SupplierReport) -> list[str]:
    covered = report.standing.coverage
    return [
        f"TLP:{report.marking.upper()}. Supplier report for {report.name}, made {report.made_at:%Y-%m-%d %H:%M} UTC",
        f"is_new means that it happened, was made known or was first seen on or after {report.since}",
        f"Kinds of source, {covered.statement or 'none'}",
        f"{CAVEAT} Clear means that these sources do not name the supplier, not that it is safe",
        *covered.credits,
    ]


def monthly_message(report: SupplierReport, html: str | None) -> Message:
    """The report's first page in a few lines. It names suppliers, and no other organisation but their vendors."""
    counts, summary = report.standing.counts, report.summary
    total, new_own = sum(counts.values()), len(summary.new_own)
    lines = [
        f"Suppliers: {total:,}. Hit: {counts[HIT]:,} ({summary.recently_hit:,} in the last two years). "
        f"Possible: {counts[POSSIBLE]:,}. Clear: {counts[CLEAR]:,}. Could not be checked: {counts[UNCHECKED]:,}.",
        f"New since {report.since}: {new_own:,} at suppliers, and {len(summary.new) - new_own:,} related or possible.",
    ]
    for found, suppliers in summary.new[:_NEW_LINES]:
        incident = found.incident
        facts = [standings.what_happened(incident), standings.size(incident), incident.stated_date or "undated"]
        whose = f"{one_line(suppliers[0].label, _LONGEST_SUPPLIER)} ({standings.relation_label(found).lower()})"
        lines.append(f"{whose}: {'; '.join(filter(None, [*facts, standings.evidence(incident).lower()]))}")
    if len(summary.new) > _NEW_LINES:
        lines.append(f"The report lists {len(summary.new) - _NEW_LINES:,} more.")
    shared = [f"{vendor.name} ({standings.vendor_reach(vendor)})" for vendor in summary.shared_vendors]
    lines += [f"Vendors that several suppliers share: {'; '.join(shared[:_VENDOR_LINES])}"] if shared else []
    return Message(
        title=f"Supplier report for {report.name}, {report.made_at:%B %Y}",
        lines=[*lines, f"Kinds of source, {report.standing.coverage.statement or 'none'}.", CAVEAT],
        kind="report",
        tlp=report.marking,
        data={"watchlist": report.name, "since": report.since, "suppliers": total, **counts, "new": len(summary.new)},
        link=report.base_url and f"{report.base_url}/watchlists/{quote(report.name)}/report?since={report.since}",
        sources=[source.name for source in report.standing.coverage.sources],
        attachment=html,
    )
