"""Screens a supplier sheet once, and says what the result rests on."""

from collections import Counter
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import Any, NamedTuple

from threatres.incidents.service.normalize import normalize_observations
from threatres.model.caveats import CAVEAT
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp, strictest
from threatres.model.memory import gc_paused
from threatres.screening.results import CLEAR, UNCHECKED, Result, result
from threatres.screening.rules.matching import HIT, POSSIBLE
from threatres.screening.service.coverage import Coverage, coverage
from threatres.screening.service.matching import Matched
from threatres.screening.sheets import Columns, beside, read_supplier_sheet
from threatres.store.database import snapshot
from threatres.tables.writer import NOTES_COLUMN
from threatres.workspace import Workspace

ALL_FOUND = Columns()
ADDED_COLUMNS = (*Result._fields, NOTES_COLUMN)


class Screening(NamedTuple):
    """`header`, `rows` and `notes` are what the sheet writer takes."""

    header: list[str]
    rows: list[list[Any]]
    notes: list[str]
    # One for each row: its supplier's name, and the added columns by name.
    suppliers: list[str]
    results: list[Result]
    summary: dict[str, Any]


@gc_paused()
def screen(
    workspace: Workspace,
    data: bytes,
    columns: Columns = ALL_FOUND,
    as_of: date | None = None,
    since: date | None = None,
    clearance: Tlp = Tlp.RED,
) -> Screening:
    """The result names the sources that it searched, so it carries the highest of their markings."""
    now = datetime.now(UTC).replace(microsecond=0)
    for option, day in (("--as-of", as_of), ("--since", since)):
        if day and (day - now.date()).days > 1:
            raise Refusal(f"{option} {day} is in the future")
    if as_of and since and since > as_of:
        raise Refusal(f"--since {since} is after --as-of {as_of}, so there is no period to screen")
    sheet = read_supplier_sheet(data, columns, ADDED_COLUMNS)
    with workspace.connect() as db:
        # Read first, so that all it vouches for is normalised by the next step.
        covered = coverage(workspace, db, as_of, clearance)
        normalize_observations(workspace)
        no_match = _no_match(covered, as_of, since)
        with snapshot(db):
            matched = Matched(db, sheet.suppliers, clearance)
            found = {
                one: result(one, matched.findings(one, clearance), since, no_match) for one in set(sheet.suppliers)
            }
            marking = strictest([covered.marking, *matched.markings])
    results = [found[supplier] for supplier in sheet.suppliers]
    counts = Counter(one.status for one in results)
    summary = {
        "rows": len(results),
        **{status: counts[status] for status in (HIT, POSSIBLE, CLEAR, UNCHECKED)},
        "screened_at": now.isoformat(),
        "as_of": as_of,
        "since": since,
        "tlp": marking.value,
        "current_sources": covered.current,
        "stale_sources": covered.stale,
        "read": sheet.notes,
        "warning": no_match.reason if no_match.status == UNCHECKED else None,
    }
    notes = [
        f"TLP:{marking.upper()}. Screened by threatres at {now:%Y-%m-%d %H:%M:%S} UTC",
        f"Period: {f'since {since}' if since else 'all dates'}. Currency was judged on {as_of or now.date()}",
        f"Current sources, with the date of their data: {_dated(covered.current)}",
        f"Sources that were searched, but are not current: {_dated(covered.stale)}",
        f"Input: SHA-256 {sha256(data).hexdigest()}",
        *sheet.notes,
        f"{CAVEAT} Clear means that these sources do not name the supplier, not that it is safe",
        *covered.credits,
    ]
    header = [*beside(sheet.header, ADDED_COLUMNS), *Result._fields]
    rows = [[*row, *added] for row, added in zip(sheet.rows, results, strict=True)]
    return Screening(header, rows, notes, [one.label for one in sheet.suppliers], results, summary)


def _no_match(covered: Coverage, as_of: date | None, since: date | None) -> Result:
    if not covered.current and not covered.stale:
        return Result(UNCHECKED, "the store holds no records; run `threatres run` or `threatres import` first")
    if not covered.current:
        newest = max(covered.stale.values())
        return Result(UNCHECKED, f"no source is current; collect again, or screen old data with --as-of {newest}")
    period = f"{f' since {since}' if since else ''}{f', as of {as_of}' if as_of else ''}"
    searched = len(covered.current) + len(covered.stale)
    return Result(CLEAR, f"no match{period}; sources searched: {searched}, of which current: {len(covered.current)}")


def _dated(sources: dict[str, date]) -> str:
    return ", ".join(f"{name} ({day})" for name, day in sources.items()) or "none"
