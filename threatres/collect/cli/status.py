"""Commands that show the health and scores of sources."""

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
from threatres.collect.model import HealthReport, QuarantinedRow, SourceHealth, SourceScore

app = typer.Typer()

_COLUMNS = ("source", "state", "mode", "records", "last_attempt", "last_success", "last_new_record", "quarantined")
_MAX_QUARANTINED_SHOWN = 50


@app.command()
def status(
    source: Annotated[str | None, typer.Argument(help="Show one source, with its quarantined rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each source's health. Fails if one that should be fresh is not."""
    from threatres.collect.service import health
    from threatres.collect.store.health import quarantined_rows

    workspace = open_workspace()
    with workspace.connect() as db:
        found = health.status(workspace, db, only=source and workspace.registry.get(source).name)
        if source:
            quarantine = quarantined_rows(db, source)
            document = {**named_values(found), "quarantine": quarantine}
            report(document, as_json, lambda _: _print_source(found.sources[source], quarantine))
        else:
            report(found, as_json, _print_status)
    fail_if([*_staleness_errors(found), *found.faults.values()])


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


def _staleness_errors(found: HealthReport) -> list[str]:
    from threatres.collect.rules.health import NOT_COLLECTED

    stale = {name: found.sources[name].problems["freshness"] for name in found.stale}
    errors = [f"{name} is stale: {why}" for name, why in stale.items() if why != NOT_COLLECTED]
    if never := [name for name, why in stale.items() if why == NOT_COLLECTED]:
        advice = "Run `threatres collect`, or set offline = true under [collect] if you only import files"
        errors.append(f"{NOT_COLLECTED}: {', '.join(never)}. {advice}")
    return errors


def _with_short_times(health: SourceHealth) -> Mapping[str, object]:
    values = named_values(health).items()
    return {name: f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value for name, value in values}


def _print_status(found: HealthReport) -> None:
    rows = (
        {**_with_short_times(health), "source": name, "missing": len(health.missing_periods)}
        for name, health in found.sources.items()
    )
    print_table(rows, (*_COLUMNS, "missing"))
    print("\nTimes are in UTC. `threatres status SOURCE` shows one source in full.")
    for name, health in found.sources.items():
        remarks = [text for aspect, text in health.problems.items() if aspect != "freshness"]
        for remark in filter(None, [*remarks, health.note]):
            print(f"{name}: {printable(remark)}")


def _print_source(health: SourceHealth, quarantine: Sequence[QuarantinedRow]) -> None:
    print_values(_with_short_times(health))
    if quarantine:
        print()
        print_table(quarantine[:_MAX_QUARANTINED_SHOWN], ("position", "rows", "reason", "excerpt"))


def _print_scorecard(scores: Sequence[SourceScore]) -> None:
    if not scores:
        print("There are no events yet. Load records, then run `threatres resolve`.")
        return
    rows = ({name.replace("_percent", "_%"): value for name, value in named_values(score).items()} for score in scores)
    columns = ("events", "only_here", "only_here_%", "compared", "first_%", "median_lead_days", "copied_%")
    print_table(rows, ("source", *columns, "mostly_from"))
    print("\nA split that should have been a merge counts as reported only here. Leads compare sources of one kind.")
