"""A source of the user's own, from its table in the settings."""

import ast
import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from threatres.model.markings import Tlp
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout
from threatres.sources.settings import OwnSourceSettings
from threatres.tables.reader import MAX_CELL_LENGTH, Table, cell_text, follow_path, header_key

_DATES = ("reported", "occurred", "discovered")
_UNNAMED = "not_a_victim"


def own_source(name: str, declared: OwnSourceSettings) -> Source:
    """It may be paid for or private, so it is TLP:AMBER and stays out of exports until the settings say otherwise."""
    columns: dict[str, str | tuple[str, ...]] = {str(field): header for field, header in declared.columns.items()}
    dates = tuple(field for field in _DATES if field in columns)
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
    table = layout.read(data)
    table = table._replace(rows=table.rows[skip_rows:])
    paths = [(field, path) for field in layout.columns for path in layout.headers_of(field)]
    for field, path in paths:
        head, _, rest = path.partition(".")
        keys = list(map(header_key, table.header))
        if not rest or header_key(head) not in keys:
            continue
        table = _with_path(table, keys.index(header_key(head)), path, is_name=field == "name")
        if field == "name":
            # The victims of one row are separate records.
            key = tuple(dict.fromkeys([*layout.key, "name"]))
            layout = replace(layout, key=key, columns={**layout.columns, _UNNAMED: _UNNAMED})
    return layout.parse(table)


def _with_path(table: Table, at: int, path: str, is_name: bool) -> Table:
    """Put first a column for a path into cells that hold JSON, or lists as Python prints them."""
    steps, rows = path.split(".")[1:], []
    for row in table.rows:
        value = _structure(row[at])
        items = value if isinstance(value, list) else [value]
        if not is_name:
            rows.append([cell_text(follow_path(items[0], steps)) if items else "", *row])
        elif value is None and not row[at].lstrip().startswith(("[", "{")):
            # Words in place of the list, such as "No victims identified".
            rows.append([row[at], "unnamed", *row])
        else:
            rows += [[cell_text(follow_path(item, steps)), "", *row] for item in items or [None]]
    return table._replace(header=[path, *([_UNNAMED] if is_name else []), *table.header], rows=rows)


def _structure(cell: str) -> Any:
    if cell.lstrip().startswith(("[", "{")) and len(cell) <= MAX_CELL_LENGTH:
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(cell.strip())
    return None
