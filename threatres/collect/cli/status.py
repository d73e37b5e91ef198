"""How the sources are doing."""

from datetime import datetime
from typing import Annotated, Any

import typer

from threatres.cli.output import AsJson, fail_if, open_workspace, print_table, print_values, printable, report

app = typer.Typer()

_COLUMNS = ("source", "state", "mode", "records", "last_attempt", "last_success", "last_new_record", "quarantined")
_NOT_COLLECTED = "not collected yet"


@app.command()
def status(
    source: Annotated[str | None, typer.Argument(help="Show one source, with its quarantined rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show each source's health. Fails if one that should be fresh is not."""
    from threatres.collect.service import health

    workspace = open_workspace()
    with workspace.connect() as db:
        document = health.status(workspace, db, only=source and workspace.registry.get(source).name)
        if source:
            document["quarantine"] = health.quarantine(workspace, db, source)
    report(document, as_json, _print_source if source else _print_status)
    stale = {name: document["sources"][name]["problems"]["freshness"] for name in document["stale"]}
    errors = [f"{name} is stale: {why}" for name, why in stale.items() if why != _NOT_COLLECTED]
    if never := [name for name, why in stale.items() if why == _NOT_COLLECTED]:
        advice = "Run `threatres collect`, or set offline = true under [collect] if you only import files"
        errors.append(f"{_NOT_COLLECTED}: {', '.join(never)}. {advice}")
    fail_if([*errors, *document["faults"].values()])


@app.command()
def scorecard(as_json: AsJson = False) -> None:
    """Show what only each source reports, how early it is, and how much it copies."""
    from threatres.collect.service import health

    with open_workspace().connect() as db:
        report({"sources": {one.pop("source"): one for one in health.scorecard(db)}}, as_json, _print_scorecard)


def _readable(values: dict[str, Any]) -> dict[str, Any]:
    return {name: f"{one:%Y-%m-%d %H:%M}" if isinstance(one, datetime) else one for name, one in values.items()}


def _print_status(document: dict[str, Any]) -> None:
    sources = document["sources"]
    rows = [_readable(one) | {"source": name, "missing": len(one["missing_periods"])} for name, one in sources.items()]
    print_table(rows, (*_COLUMNS, "missing"))
    print("\nTimes are in UTC. `threatres status SOURCE` shows one source in full.")
    for name, one in sources.items():
        remarks = [text for aspect, text in one["problems"].items() if aspect != "freshness"]
        for remark in filter(None, [*remarks, one["note"]]):
            print(f"{name}: {printable(remark)}")


def _print_source(document: dict[str, Any]) -> None:
    (one,) = document["sources"].values()
    print_values(_readable(one))
    if document["quarantine"]:
        print()
        print_table(document["quarantine"][:50], ("position", "rows", "reason", "excerpt"))


def _print_scorecard(document: dict[str, Any]) -> None:
    if not document["sources"]:
        print("There are no events yet. Load records, then run `threatres resolve`.")
        return
    rows = [
        one | {"source": name} | {f"{share}_%": one[f"{share}_percent"] for share in ("only_here", "first", "copied")}
        for name, one in document["sources"].items()
    ]
    columns = ("events", "only_here", "only_here_%", "compared", "first_%", "median_lead_days", "copied_%")
    print_table(rows, ("source", *columns, "mostly_from"))
    print("\nA split that should have been a merge counts as reported only here. Leads compare sources of one kind.")
