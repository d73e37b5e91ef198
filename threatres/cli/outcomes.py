"""What the commands that run the pipeline share."""

from typing import TYPE_CHECKING, Any

from threatres.cli.output import fail_if, open_workspace, print_table, print_values, report
from threatres.model.errors import Refusal

if TYPE_CHECKING:
    from threatres.orchestration.runner import Outcome
    from threatres.workspace import Workspace

_FIGURES = (
    *("observations_total", "observations_placed", "observations_processed", "observations_skipped"),
    *("skipped_by_reason", "events_total", "events_created", "events_joined", "victims_total", "victims_created"),
    *("reduction_percent", "milliseconds"),
)
# Their metadata is in the figures.
_SUMMED_UP = ("normalized_observations", "victim_registry", "event_clusters")


def open_real_workspace() -> "Workspace":
    if (workspace := open_workspace()).is_demo:
        raise Refusal("this is the demo's store of invented data; set THREATRES_HOME to another folder for real files")
    return workspace


def summary(outcome: "Outcome") -> dict[str, Any]:
    # The check carries the figures even when the result is held.
    collapse = outcome.checks.get("collapse_ratio", {})
    sources = {name: values for name, values in outcome.assets.items() if name.startswith("raw/")}
    return {
        **{name: collapse[name] for name in _FIGURES if name in collapse},
        **({"published": collapse["passed"]} if collapse else {}),
        "sources": {name.removeprefix("raw/"): values for name, values in sources.items()},
        "assets": {name: values for name, values in outcome.assets.items() if name not in (*sources, *_SUMMED_UP)},
        "checks": {
            name: {key: check[key] for key in ("passed", "description")} for name, check in outcome.checks.items()
        },
        "errors": [line for error in outcome.errors for line in error.splitlines()],
    }


def print_summary(document: dict[str, Any]) -> None:
    if document["sources"]:
        rows = ({"source": name, **values} for name, values in document["sources"].items())
        print_table(rows, ("source", "payloads", "records", "added", "quarantined"))
    print_values({name: document[name] for name in (*_FIGURES, "published") if name in document})
    for asset, figures in document["assets"].items():
        # A part that is not in use has nothing to say.
        if any(figure for name, figure in figures.items() if name != "milliseconds"):
            print(asset.replace("_", " "))
            print_values(figures, "  ")
    failed = {name: check["description"] for name, check in document["checks"].items() if not check["passed"]}
    if document["checks"]:
        print(f"{len(document['checks']) - len(failed)} of {len(document['checks'])} checks passed")
    print_values({name: text for name, text in failed.items() if f"{name}: {text}" not in document["errors"]}, "  ")


def finish(outcome: "Outcome", as_json: bool) -> None:
    report(summary(outcome), as_json, print_summary)
    fail_if(outcome.errors)
