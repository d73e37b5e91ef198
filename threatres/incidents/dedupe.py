"""Resolves any table with the pipeline's own normaliser and rules, and no store."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from threatres.incidents.rules.resolve import Resolution, resolve_reports
from threatres.incidents.summaries import summarise_events
from threatres.model.entities import EVENT, VICTIM, Grouping
from threatres.model.errors import BadPayload, Refusal
from threatres.model.ids import make_id
from threatres.model.memory import gc_paused
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.normalize.dates import read_dates
from threatres.normalize.vocabulary import spellings
from threatres.sources.cells import count
from threatres.tables.reader import cell_text, header_key, read_table
from threatres.tables.writer import sheet_format, write_sheet

if TYPE_CHECKING:
    from pandas import DataFrame

FIELD_OF_HEADER = spellings("column_names")
KINDS = ("claim", "notice", "press", "directory")
_EVENT_DETAILS = ("independent_sources", "confidence", "repeat_victim", "possibly_recycled")


class Options(NamedTuple):
    rules: Rules = Rules()
    # Field to header, where the header is not one that is recognised.
    columns: Mapping[str, str] = {}
    dayfirst: bool | None = None
    details: bool = False


class Deduped(NamedTuple):
    # The new columns by name, each with a value for every row.
    added: dict[str, list[Any]]
    summary: dict[str, Any]


@gc_paused()
def dedupe_file(path: Path, output: Path, options: Options) -> dict[str, Any]:
    sheet_format(output)
    try:
        header, rows, headed = read_table(path.read_bytes(), [*FIELD_OF_HEADER, *options.columns.values()], blanks=True)
        if not headed and len(header) == 1:
            header = ["name"]
        columns = list(zip(*rows, strict=False))[: len(header)] or [()] * len(header)
        del rows
        added, summary = dedupe_columns(header, columns.__getitem__, options)
    except BadPayload as error:
        raise Refusal(f"cannot resolve {path.name}: {error}") from None
    for name, values in added.items():
        if name in header:
            if columns[at := header.index(name)] == tuple(map(cell_text, values)):
                continue
            header[at] = _earlier_name(name, header)
        header.append(name)
        columns.append(tuple(values))
    write_sheet(output, header, zip(*columns, strict=True))
    return summary | {"output": str(output)}


def dedupe_frame(frame: "DataFrame", options: Options) -> "DataFrame":
    def column(at: int) -> list[str]:
        cells = frame.iloc[:, at]
        return [
            "" if empty else cell_text(cell) for cell, empty in zip(cells.tolist(), cells.isna().tolist(), strict=True)
        ]

    header = [str(name) for name in frame.columns]
    added = dedupe_columns(header, column, options).added
    differing = [name for name in added if name in header and frame[name].tolist() != added[name]]
    return frame.rename(columns={name: _earlier_name(name, header) for name in differing}).assign(**added)


def _earlier_name(name: str, header: Sequence[str]) -> str:
    """Where an input column goes whose name a new column takes."""
    while name in header:
        name += "_before"
    return name


@gc_paused()
def dedupe_columns(header: Sequence[str], column: Callable[[int], Sequence[str]], options: Options) -> Deduped:
    """`column` gives the cells under one header, as text."""
    chosen = _choose_columns(header, options.columns)
    reports, unread = _reports({field: (header[at], column(at)) for field, at in chosen.items()}, options.dayfirst)
    resolution = resolve_reports(reports, options.rules)
    added = {
        "victim_id": _ids(VICTIM, resolution, resolution.victims),
        "event_id": _ids(EVENT, resolution, resolution.events),
    }
    if options.details:
        added |= _details(resolution, added["event_id"], added["victim_id"])
    position = dict(zip(map(id, resolution.reports), range(len(reports)), strict=True))
    nodes = list(map(position.__getitem__, map(id, reports)))
    summary = {
        "observations_total": len(reports),
        "victims_total": len(resolution.victims.clusters),
        "events_total": len(resolution.events.clusters),
        "rows_naming_no_one": len(resolution.skipped),
        "rows_without_a_date": sum(not record.date for record in resolution.normalized),
        "unreadable_dates": unread,
        "columns_read": {field: header[at] for field, at in chosen.items()},
    }
    return Deduped({name: list(map(values.__getitem__, nodes)) for name, values in added.items()}, summary)


def _choose_columns(header: Sequence[str], stated: Mapping[str, str]) -> dict[str, int]:
    keys = [header_key(name) for name in header]
    fields = dict.fromkeys(FIELD_OF_HEADER.values())
    chosen = {}
    for field, name in stated.items():
        if field not in fields:
            raise BadPayload(f"there is no field {field!r}; the fields are {', '.join(fields)}")
        if name and header_key(name) not in keys:
            raise BadPayload(f"it has no column {name!r}; its columns are {', '.join(header[:30])}")
        if name:
            chosen[field] = keys.index(header_key(name))
    for key, field in FIELD_OF_HEADER.items():
        if field not in chosen and field not in stated and key in keys and keys.index(key) not in chosen.values():
            chosen[field] = keys.index(key)
    if "name" not in chosen:
        raise BadPayload(f"no column of names among {', '.join(header[:30])}; say which with --column name=HEADER")
    return chosen


def _reports(columns: Mapping[str, tuple[str, Sequence[str]]], dayfirst: bool | None) -> tuple[list[Report], int]:
    """One for each row, and the number of cells that should have held a date and did not."""
    values: dict[str, list[Any]] = {}
    unread = 0
    for field, (heading, cells) in columns.items():
        read: Mapping[str, Any]
        if field in ("occurred", "reported"):
            try:
                read = read_dates(cells, heading, dayfirst)
            except BadPayload as error:
                raise BadPayload(f"{error} with --day-first or --month-first") from None
            if unreadable := {cell for cell, iso in read.items() if cell.strip() and not iso}:
                unread += sum(map(unreadable.__contains__, cells))
        elif field == "affected":
            read = {cell: count(" ".join(cell.split())) or None for cell in set(cells)}
        elif field == "kind":
            read = {cell: _kind(cell, heading) for cell in set(cells)}
        else:
            values[field] = list(map(str.strip, cells))
            continue
        values[field] = list(map(read.__getitem__, cells))
    given = list(filter(None, values.get("id", ())))
    if len(set(given)) < len(values["name"]) or not given:
        stated = values | {"affected": [str(number or "") for number in values.get("affected", ())]}
        keys = _row_keys([stated[field] for field in Report._fields if field in values and field != "description"])
        # Rows without an id do not cost the others theirs.
        unique = given and len(set(given)) == len(given)
        values["id"] = [own or key for own, key in zip(values["id"], keys, strict=True)] if unique else keys
    defaults = Report._field_defaults | {"source": "", "kind": KINDS[0]}
    fields = (values[field] if field in values else repeat(defaults[field]) for field in Report._fields)
    return list(map(Report._make, zip(*fields, strict=False))), unread


def _kind(cell: str, heading: str) -> str:
    kind = cell.strip().lower() or KINDS[0]
    if kind not in KINDS:
        advice = "to ignore the column, give --column kind="
        raise BadPayload(f"the column {heading!r} holds {cell[:40]!r}, not one of {', '.join(KINDS)}; {advice}")
    return kind


def _row_keys(columns: list[list[str]]) -> list[str]:
    """Keys made of what a row says, so that ids do not depend on where it stands. Equal rows are numbered."""
    keys = list(map("\t".join, zip(*columns, strict=True)))
    if len(set(keys)) < len(keys):
        seen: Counter[str] = Counter()
        for at, key in enumerate(keys):
            keys[at] += f"\t{seen[key]}" if seen[key] else ""
            seen[key] += 1
    return keys


def _ids(entity_type: str, resolution: Resolution, grouping: Grouping) -> list[Any]:
    """By position. A row that names no one gets an id of its own."""
    ids = [""] * len(resolution.reports)
    for members in (*grouping.clusters, *([node] for node in resolution.skipped)):
        made = make_id(entity_type, resolution.reports[members[0]].id)
        for node in members:
            ids[node] = made
    return ids


def _details(resolution: Resolution, event_of: list[str], victim_of: list[str]) -> dict[str, list[Any]]:
    nodes = range(len(event_of))
    details: dict[str, list[Any]] = {}
    for entity_type, grouping in ((VICTIM, resolution.victims), (EVENT, resolution.events)):
        edges = [grouping.placed_by.get(node) for node in nodes]
        details[f"{entity_type}_rule"] = [edge.rule if edge else "" for edge in edges]
        details[f"{entity_type}_evidence"] = [edge.evidence if edge else "" for edge in edges]
    event_ids = [event_of[members[0]] for members in resolution.events.clusters]
    events = {event.id: event for event in summarise_events(resolution, event_ids, victim_of)}
    for name in _EVENT_DETAILS:
        details[name] = [getattr(events.get(event), name, None) for event in event_of]
    return details | {"skipped": [resolution.skipped.get(node, "") for node in nodes]}
