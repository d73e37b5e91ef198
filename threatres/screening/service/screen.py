"""Screens a supplier sheet once, with notes on which data was searched."""

from collections import Counter
from datetime import UTC, date, datetime
from hashlib import sha256
from operator import attrgetter
from typing import NamedTuple

from threatres.incidents.service.normalize import normalize_observations
from threatres.model.caveats import CAVEAT
from threatres.model.errors import Refusal
from threatres.model.markings import strictest
from threatres.model.memory import gc_paused
from threatres.screening.results import (
    RESULT_COLUMNS,
    RowResult,
    ScreeningSummary,
    footer_result,
    row_result,
)
from threatres.screening.rules.coverage import CLEAR, UNCHECKED, Coverage
from threatres.screening.rules.matching import HIT, POSSIBLE
from threatres.screening.service.coverage import coverage
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.sheets import ChosenColumns, read_supplier_sheet, read_supplier_table, rename_clashes
from threatres.store.database import snapshot
from threatres.tables.reader import Table
from threatres.tables.writer import NOTES_COLUMN, WrittenBack
from threatres.workspace import Workspace

NONE_CHOSEN = ChosenColumns()
ADDED_COLUMNS = (*RESULT_COLUMNS, NOTES_COLUMN)


class Screening(NamedTuple):
    """`header`, `rows`, `notes` and `original` are what the sheet writer takes."""

    header: list[str]
    rows: list[list[object]]
    notes: list[str]
    original: WrittenBack
    # One for each row.
    results: list[RowResult]
    summary: ScreeningSummary
    coverage: Coverage


@gc_paused()
def screen(
    workspace: Workspace,
    data: bytes | Table,
    columns: ChosenColumns = NONE_CHOSEN,
    as_of: date | None = None,
    since: date | None = None,
) -> Screening:
    """Screen as the workspace's reader. The result names the sources searched, so it has their highest marking."""
    now = datetime.now(UTC).replace(microsecond=0)
    for option, day in (("--as-of", as_of), ("--since", since)):
        if day and (day - now.date()).days > 1:
            raise Refusal(f"{option} {day} is in the future")
    if as_of and since and since > as_of:
        raise Refusal(f"--since {since} is after --as-of {as_of}, so there is no period to screen")
    if isinstance(data, Table):
        (table, suppliers), origin = read_supplier_table(data, columns, ADDED_COLUMNS), "a table in memory"
    else:
        (table, suppliers), origin = (
            read_supplier_sheet(data, columns, ADDED_COLUMNS),
            f"SHA-256 {sha256(data).hexdigest()}",
        )
    distinct = {supplier for supplier in suppliers if supplier}
    with workspace.connect() as db:
        # Read the coverage first, so that all the data that it reports is normalised by the next step.
        covered = coverage(workspace, db, as_of)
        normalize_observations(workspace)
        no_match = covered.no_match(as_of, since)
        with snapshot(db):
            matcher = SupplierMatcher(db, distinct)
            by_supplier = {
                supplier: row_result(supplier, matcher.findings(supplier), since, no_match) for supplier in distinct
            }
            marking = strictest([covered.marking, *matcher.markings])
    results = [
        by_supplier[supplier] if supplier else footer_result(row)
        for row, supplier in zip(table.rows, suppliers, strict=True)
    ]
    counts = Counter(result.status for result in results)
    summary = ScreeningSummary(
        rows=len(results),
        hit=counts[HIT],
        possible=counts[POSSIBLE],
        clear=counts[CLEAR],
        unchecked=counts[UNCHECKED],
        screened_at=now.isoformat(),
        as_of=as_of,
        since=since,
        tlp=marking,
        current_sources=covered.current,
        stale_sources=covered.stale,
        coverage=covered.statement,
        read=list(table.notes),
        warning=no_match.reason if no_match.status == UNCHECKED else None,
    )
    notes = [
        f"TLP:{marking.upper()}. Screened by threatres at {now:%Y-%m-%d %H:%M:%S} UTC",
        f"Period: {f'since {since}' if since else 'all dates'}. Currency was judged on {as_of or now.date()}",
        f"Current sources, with the date of their data: {_with_dates(covered.current)}",
        f"Sources that were searched, but are not current: {_with_dates(covered.stale)}",
        f"Kinds of source, {covered.statement or 'none'}",
        f"Input: {origin}",
        *table.notes,
        f"{CAVEAT} Clear means that these sources do not name the supplier, not that it is safe",
        *covered.credits,
    ]
    header = [*rename_clashes(table.header, ADDED_COLUMNS), *RESULT_COLUMNS]
    added_cells = attrgetter(*RESULT_COLUMNS)
    rows = [[*row, *added_cells(result)] for row, result in zip(table.rows, results, strict=True)]
    return Screening(header, rows, notes, WrittenBack(table.separator, len(table.header)), results, summary, covered)


def _with_dates(sources: dict[str, date]) -> str:
    return ", ".join(f"{name} ({day})" for name, day in sources.items()) or "none"
