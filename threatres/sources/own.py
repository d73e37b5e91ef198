"""Builds a source of the user's own from its table in the settings."""

import ast
import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from urllib.parse import urlsplit

from threatres.model.markings import Tlp
from threatres.model.records import RECORD_FIELDS, CellType, Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout
from threatres.sources.settings import OwnSourceSettings
from threatres.tables.headers import header_key
from threatres.tables.reader import MAX_CELL_LENGTH, Table, cell_text, follow_path

# The dates that identify a row with no id. The health check expects the first of them that is mapped.
_KEY_DATES = ("reported", "occurred", "discovered")
_NOT_A_VICTIM = "not_a_victim"


def own_source(name: str, declared: OwnSourceSettings) -> Source:
    """Its data may be paid for or private, so by default it is TLP:AMBER and not redistributable."""
    columns: dict[str, str | tuple[str, ...]] = dict(declared.columns)
    dates = tuple(field for field in _KEY_DATES if field in columns)
    natural_key = ("name", *(["actor"] if "actor" in columns else []), *dates)
    layout = Layout(
        columns=columns,
        key=declared.key or (("source_id",) if "source_id" in columns else natural_key),
        required=tuple(columns),
        ignored=None,
        dayfirst=None if declared.dayfirst is None else tuple(columns) if declared.dayfirst else (),
        zone=declared.timezone or UTC,
    )
    return Source(
        name=name,
        title=declared.title or name,
        kind=declared.kind or "press",
        licence=declared.licence,
        credit=declared.credit or declared.title or name,
        reliability="F",
        parse=partial(_parse, layout, declared.skip_rows),
        endpoint=_endpoint(declared) if declared.url else None,
        redistributable=False,
        tlp=Tlp.AMBER,
        copies=declared.copies,
        key_fields=dates[:1],
    )


def _endpoint(declared: OwnSourceSettings) -> Endpoint:
    return Endpoint(
        latest=declared.url,
        hosts=(urlsplit(declared.url).hostname or "", *declared.hosts),
        whole_list=declared.whole_list,
        may_be_empty=not declared.whole_list,
        secret_headers=declared.headers_env,
        secret_query=declared.query_env,
    )


def _parse(layout: Layout, skip_rows: int, data: bytes) -> Parsed:
    """Parse a table in which a dotted header, such as `victims.title`, can be a path into a cell."""
    table = layout.read(data)
    table = table._replace(rows=table.rows[skip_rows:])
    paths = [(field, path) for field in layout.columns for path in layout.headers_of(field)]
    for field, path in paths:
        head, _, rest = path.partition(".")
        keys = list(map(header_key, table.header))
        if not rest or header_key(head) not in keys:
            continue
        table = _with_path_column(table, keys.index(header_key(head)), path, field)
        if field == "name":
            # The victims of one row are separate records.
            key = tuple(dict.fromkeys([*layout.key, "name"]))
            layout = replace(layout, key=key, columns={**layout.columns, _NOT_A_VICTIM: _NOT_A_VICTIM})
    return layout.parse(table)


def _with_path_column(table: Table, position: int, path: str, field: str) -> Table:
    """Add a first column with the value at `path` inside each cell of the column at `position`.

    A list gives its first item, or all of them for a field that is a list. For the name, each item becomes a row.
    """
    is_name, is_list = field == "name", field in RECORD_FIELDS and RECORD_FIELDS[field].cell is CellType.LIST
    steps, rows = path.split(".")[1:], []
    for row in table.rows:
        value = _parse_nested(row[position])
        items = value if isinstance(value, list) else [value]
        if is_list and isinstance(value, list):
            rows.append([cell_text([cell_text(follow_path(item, steps)) for item in items]), *row])
        elif not is_name:
            rows.append([cell_text(follow_path(items[0], steps)) if items else "", *row])
        elif value is None and not row[position].lstrip().startswith(("[", "{")):
            # Plain text instead of the list, such as "No victims identified".
            rows.append([row[position], "unnamed", *row])
        else:
            rows += [[cell_text(follow_path(item, steps)), "", *row] for item in items or [None]]
    return table._replace(header=[path, *([_NOT_A_VICTIM] if is_name else []), *table.header], rows=rows)


def _parse_nested(cell: str) -> object:
    """A cell that holds JSON, or a list or dict as Python prints it. None for any other cell."""
    if cell.lstrip().startswith(("[", "{")) and len(cell) <= MAX_CELL_LENGTH:
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(cell.strip())
    return None
