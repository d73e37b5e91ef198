"""Names and conditions that the parts of the graph share."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import dagster as dg
import orjson

from threatres.model.errors import Refusal
from threatres.model.rules import RULES_VERSION
from threatres.workspace import Workspace

# Tags an asset with the command that materialises it: collect, resolve or alert.
STAGE = "threatres/stage"
RAW = "raw"
# Op tags that put a step before the others that are ready, so that incidents and their alerts wait for nothing else.
FIRST_IN_A_RUN = {"dagster/priority": "1"}
CODE_VERSION = f"{version('threatres')}+rules.{RULES_VERSION}"

_When = dg.AutomationCondition
_SOURCES = dg.AssetSelection.key_prefixes(RAW)
_NEW_DATA = (
    # Unlike `any_deps_updated`, this counts data from a run that failed before it could resolve.
    _When.any_deps_match(_When.newly_updated()).allow(_SOURCES)
    | _When.any_deps_updated().ignore(_SOURCES)
    | _When.code_version_changed()
)
# Not `since_last_handled`: data that arrives during a resolve is older than its result, and still needs the next one.
_UNREQUESTED_DATA = _NEW_DATA.since(_When.newly_requested()).with_label("new data since the last request")
# eager() would not fire while any source is missing or has failed.
AFTER_NEW_DATA = (
    _UNREQUESTED_DATA
    & ~_When.in_progress()
    & ~_When.any_deps_in_progress()
    & _When.all_deps_blocking_checks_passed().ignore(_SOURCES)
).with_label("after new data")


def raw_key(source: str) -> dg.AssetKey:
    return dg.AssetKey([RAW, source])


def raw_keys(workspace: Workspace, group: str) -> list[dg.AssetKey]:
    return [raw_key(source.name) for source in workspace.registry.enabled if source.group == group]


def stages(*names: str) -> dg.AssetSelection:
    selection = dg.AssetSelection.tag(STAGE, names[0])
    return selection | stages(*names[1:]) if names[1:] else selection


def columns(**described: str) -> dict[str, dg.TableSchema]:
    """Column schema metadata, from `name="type: description"`."""
    parts = {name: text.partition(": ") for name, text in described.items()}
    schema = dg.TableSchema([dg.TableColumn(name, kind, about) for name, (kind, _, about) in parts.items()])
    return {"dagster/column_schema": schema}


def metadata(figures: object) -> dict[str, Any]:
    """A mapping or a dataclass as plain JSON values. Dagster plots the numbers."""
    plain: dict[str, Any] = orjson.loads(orjson.dumps(figures, default=str))
    return plain


@contextmanager
def refusals_as_failures() -> Iterator[None]:
    """A refusal fails the step with its own message, and no traceback to read through."""
    try:
        yield
    except Refusal as refusal:
        raise dg.Failure(str(refusal), allow_retries=False) from None
