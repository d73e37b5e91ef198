"""Commands that show the health and scores of sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated

import typer

from threatres.cli.output import (
    AsJson,
    fail_if,
    named_values,
    open_workspace,
    print_table,
    print_values,
    printable,
    report,
)
from threatres.collect.model import Finding, HealthReport, QuarantinedRow, SourceHealth, SourceScore

app = typer.Typer()

_COLUMNS = (
    *("source", "state", "mode", "records", "coverage", "first_record", "newest_record"),
    *("last_attempt", "last_success", "last_new_record", "quarantined", "missing"),
)
_MAX_QUARANTINED_SHOWN = 50
_NAME_WIDTH = 20


@app.command()
def status(
    source: Annotated[str | None, typer.Argument(help="Show one source, with its quarantined rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each source's health. Fails if one that should be fresh is not, or if a result is held."""
    from threatres.collect.service import health
    from threatres.collect.store.health import quarantined_rows
    from threatres.resolution.service.resolve import waiting_groups
    from threatres.resolution.store.resolves import held_results

    workspace = open_workspace()
    with workspace.connect() as db:
        found = health.status(workspace, db, only=source and workspace.registry.get(source).name)
        held = [] if source else held_results(db)
        if source:
            quarantine = quarantined_rows(db, source)
            document = {**named_values(found), "quarantine": quarantine}
            report(document, as_json, lambda _: _print_source(found.sources[source], quarantine))
        else:
            waiting = waiting_groups(workspace, db)
            document = {**named_values(found), "held": held, "waiting": waiting}
            report(document, as_json, lambda _: _print_status(found, waiting))
    fail_if(
        [*_freshness_errors(found, is_whole=not source), *found.faults.values(), *(result.sentence for result in held)]
    )


@app.command()
def doctor(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Sources and channels. By default, all that are on.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Try each source with one small request, and each channel with a test message. Nothing is stored."""
    from threatres.operations.service.doctor import diagnose

    diagnosis = diagnose(open_workspace(), names or (), (lambda _: None) if as_json else _print_finding)
    counts = Counter(finding.state for finding in diagnosis.findings)
    report(diagnosis, as_json, lambda _: print(f"\n{printable(counts)}"))
    failed = [finding.name for finding in diagnosis.findings if finding.state == "failed"]
    fail_if([f"these do not work: {', '.join(failed)}"] if failed else [])


@app.command()
def scorecard(as_json: AsJson = False) -> None:
    """Show what only each source reports, how early it is, and how much it copies."""
    from threatres.collect.store.scorecard import scorecard

    with open_workspace().connect() as db:
        scores = scorecard(db)
    by_source = {
        score.source: {name: value for name, value in named_values(score).items() if name != "source"}
        for score in scores
    }
    report({"sources": by_source}, as_json, lambda _: _print_scorecard(scores))


def _freshness_errors(found: HealthReport, is_whole: bool) -> list[str]:
    errors = [f"{name} is stale: {found.sources[name].coverage.reason}" for name in found.stale]
    live = [health for health in found.sources.values() if health.mode == "live"]
    if is_whole and live and not any(health.last_attempt for health in found.sources.values()):
        errors.append("not collected yet. Run `threatres collect`, or load saved files with `threatres import`")
    if len(live) > 1 and all(health.state == "blocked" for health in live):
        errors.append("every live source is blocked, so a proxy or firewall may be refusing the requests")
    return errors


def _shown_values(health: SourceHealth) -> Mapping[str, object]:
    values = named_values(health).items()
    coverage = health.coverage
    return {name: f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value for name, value in values} | {
        "coverage": coverage.label,
        "first_record": coverage.first_record and coverage.first_record.date(),
        "newest_record": coverage.newest_record and coverage.newest_record.date(),
    }


def _print_status(found: HealthReport, waiting: Sequence[str]) -> None:
    rows = (
        {**_shown_values(health), "source": name, "missing": len(health.missing_periods)}
        for name, health in found.problems_first
    )
    print_table(rows, _COLUMNS)
    print("\nTimes are in UTC. `threatres status SOURCE` shows one source in full.")
    for name, health in found.problems_first:
        remarks = [text for aspect, text in health.problems.items() if aspect != "freshness"]
        for remark in filter(None, [*remarks, health.note]):
            print(f"{name}: {printable(remark)}")
    if waiting:
        print(f"\nChanges to {printable(waiting)} are waiting to be resolved. Run `threatres resolve`.")


def _print_source(health: SourceHealth, quarantine: Sequence[QuarantinedRow]) -> None:
    print_values(_shown_values(health))
    if quarantine:
        print()
        print_table(quarantine[:_MAX_QUARANTINED_SHOWN], ("position", "rows", "reason", "excerpt"))


def _print_finding(finding: Finding) -> None:
    name = printable(finding.name) if finding.kind == "source" else f"channel {printable(finding.name)}"
    print(f"{finding.state:<8}{name:<{_NAME_WIDTH}} {printable(finding.detail)}", flush=True)
    if finding.advice:
        print(f"{'':<8}{'':<{_NAME_WIDTH}} {finding.advice}")


def _print_scorecard(scores: Sequence[SourceScore]) -> None:
    if not scores:
        print("There are no events yet. Load records, then run `threatres resolve`.")
        return
    rows = ({name.replace("_percent", "_%"): value for name, value in named_values(score).items()} for score in scores)
    columns = ("events", "only_here", "only_here_%", "compared", "first_%", "median_lead_days", "copied_%")
    print_table(rows, ("source", *columns, "mostly_from"))
    print("\nA split that should have been a merge counts as reported only here. Leads compare sources of one kind.")
