"""Names and small helpers that the parts of the graph share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
import orjson

from threatres.model.errors import Refusal
from threatres.workspace import Workspace

# Tags an asset with the command that materialises it: collect, resolve or alert.
STAGE = "threatres/stage"
KINDS = {"postgres"}

# eager() would not fire while any source is missing or has failed.
AFTER_NEW_DATA = (
    dg.AutomationCondition.any_deps_updated().since_last_handled()
    & ~dg.AutomationCondition.in_progress()
    & ~dg.AutomationCondition.any_deps_in_progress()
)


def raw_key(source: str) -> dg.AssetKey:
    return dg.AssetKey(["raw", source])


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
