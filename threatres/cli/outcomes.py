"""Prints the outcome of the commands that run the pipeline."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from threatres.cli.output import fail_if, open_workspace, print_table, print_values, report
from threatres.model.errors import Refusal

if TYPE_CHECKING:
    from threatres.orchestration.runner import RunOutcome
    from threatres.workspace import Workspace

_FIGURES = (
    *("observations_total", "observations_placed", "observations_processed", "neighbours_processed"),
    *("observations_skipped", "skipped_by_reason", "events_total", "events_created", "events_joined"),
    *("victims_total", "victims_created", "reduction_percent", "upgrade", "milliseconds"),
)
# These are not listed, because the figures above already cover them.
_INCIDENT_ASSETS = ("normalized_observations", "victim_registry", "event_clusters")


def open_real_workspace() -> "Workspace":
    if (workspace := open_workspace()).is_demo:
        raise Refusal("this is the demo's store of invented data; set THREATRES_HOME to another folder for real files")
    return workspace


def summary(outcome: "RunOutcome") -> dict[str, object]:
    """What `--json` prints after a run."""
    return {
        **_figures(outcome),
        "sources": _sources(outcome),
        "assets": _other_assets(outcome),
        "checks": {
            name: {"passed": check.passed, "description": check.description} for name, check in outcome.checks.items()
        },
        "errors": _error_lines(outcome),
    }


def print_summary(outcome: "RunOutcome") -> None:
    if sources := _sources(outcome):
        rows = ({"source": name, **values} for name, values in sources.items())
        print_table(rows, ("source", "payloads", "records", "added", "quarantined"))
    print_values(_figures(outcome))
    # The assets of one step can share their figures.
    for figures, assets in groupby(_other_assets(outcome).items(), itemgetter(1)):
        # Skip the assets of features that are not in use, whose figures are all zero.
        if any(figure for name, figure in figures.items() if name != "milliseconds"):
            print(", ".join(name for name, _ in assets).replace("_", " "))
            print_values(figures, "  ")
    failed = {name: check.description for name, check in outcome.checks.items() if not check.passed}
    if outcome.checks:
        print(f"{len(outcome.checks) - len(failed)} of {len(outcome.checks)} checks passed")
    print_values({name: text for name, text in failed.items() if f"{name}: {text}" not in _error_lines(outcome)}, "  ")


def finish(outcome: "RunOutcome", as_json: bool) -> None:
    report(summary(outcome), as_json, lambda _: print_summary(outcome))
    fail_if(outcome.errors)


def _figures(outcome: "RunOutcome") -> dict[str, object]:
    if not (check := outcome.checks.get("collapse_ratio")):
        return {}
    figures = outcome.assets["event_clusters"]
    return {name: figures[name] for name in _FIGURES if name in figures} | {"published": check.passed}


def _sources(outcome: "RunOutcome") -> dict[str, Mapping[str, object]]:
    return {name.removeprefix("raw/"): values for name, values in outcome.assets.items() if name.startswith("raw/")}


def _other_assets(outcome: "RunOutcome") -> dict[str, Mapping[str, object]]:
    return {
        name: values
        for name, values in outcome.assets.items()
        if not name.startswith("raw/") and name not in _INCIDENT_ASSETS
    }


def _error_lines(outcome: "RunOutcome") -> list[str]:
    return [line for error in outcome.errors for line in error.splitlines()]
