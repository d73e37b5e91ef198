"""An asset that is a table in the store. Its spec, row count, lineage and preview come from one declaration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.model.markings import Tlp
from threatres.orchestration import markdown
from threatres.orchestration.common import AFTER_NEW_DATA, CODE_VERSION, STAGE, observations_key
from threatres.orchestration.resources import Store
from threatres.store.samples import StoredRows, count_rows, sample_rows

_PREVIEW_ROWS = 5


@dataclass(frozen=True)
class TableAsset:
    name: str
    description: str
    group: str
    rows: StoredRows
    # By name, as "type: description".
    columns: Mapping[str, str]
    deps: Sequence[str | dg.AssetKey]
    # For a column, the columns that it comes from, each as "asset.column".
    lineage: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # The columns of the preview. Leave out names: one can be a supplier's, and redaction does not reach Dagster's log.
    preview: Sequence[str] = ()
    # The figures, beside the numbers, that Dagster may show.
    public_figures: Sequence[str] = ()
    # For a step with several tables: only the figures whose names start with this are its own.
    figure_prefix: str = ""
    # The figure that is the number of its rows, so that a large table need not be counted.
    total_figure: str = ""
    stage: str = "resolve"

    @property
    def key(self) -> dg.AssetKey:
        return dg.AssetKey(self.name)

    @property
    def spec(self) -> dg.AssetSpec:
        metadata = table_metadata(self.rows.table, self.columns)
        if self.lineage:
            origins = {column: list(map(_column_dep, names)) for column, names in self.lineage.items()}
            metadata["dagster/column_lineage"] = dg.TableColumnLineage(origins)
        return dg.AssetSpec(
            self.key,
            description=self.description,
            deps=self.deps,
            metadata=metadata | {"rows": f"select * from {self.rows.table} where {self.rows.where}"},
            group_name=self.group,
            kinds={"postgres"},
            tags={STAGE: self.stage},
            code_version=CODE_VERSION,
            automation_condition=AFTER_NEW_DATA,
        )

    def result(self, store: Store, figures: object, data_version: str | None = None) -> dg.MaterializeResult[None]:
        """Without a `data_version`, Dagster derives one from the code version and those of the inputs."""
        shown = store.keep_figures(self.name, figures, self.public_figures)
        metadata = {name: figure for name, figure in shown.items() if name.startswith(self.figure_prefix)}
        metadata["dagster/row_count"] = row_count = shown.get(self.total_figure) or self.count(store)
        if row_count and self.preview:
            metadata["preview"] = self._preview(store)
        version = dg.DataVersion(data_version) if data_version else None
        return dg.MaterializeResult(asset_key=self.key, metadata=metadata, data_version=version)

    def count(self, store: Store) -> int:
        with store.connect() as db:
            return count_rows(db, self.rows)

    def _preview(self, store: Store) -> dg.MarkdownMetadataValue:
        with store.connect(Tlp.CLEAR) as db:
            rows = sample_rows(db, self.rows, self.preview, _PREVIEW_ROWS)
        shown = markdown.table(self.preview, ([_cell(cell) for cell in row] for row in rows))
        return dg.MetadataValue.md(shown if rows else "No row is TLP:CLEAR.")


def table_metadata(table: str, columns: Mapping[str, str]) -> dict[str, Any]:
    parts = {name: text.partition(": ") for name, text in columns.items()}
    schema = dg.TableSchema([dg.TableColumn(name, kind, about) for name, (kind, _, about) in parts.items()])
    return {"dagster/table_name": f"threatres.{table}", "dagster/column_schema": schema}


def from_records(group: str, *columns: str) -> dict[str, list[str]]:
    """The lineage of columns that come from what the records of a group of sources state."""
    return {column: [f"{observations_key(group).to_user_string()}.fields"] for column in columns}


def _column_dep(name: str) -> dg.TableColumnDep:
    asset, _, column = name.rpartition(".")
    return dg.TableColumnDep(dg.AssetKey.from_user_string(asset), column)


def _cell(cell: object) -> str:
    text = ", ".join(cell) if isinstance(cell, list) else "" if cell is None else str(cell)
    return markdown.quoted(text) if text else ""
