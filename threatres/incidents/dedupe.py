"""Resolves any table with the pipeline's own normaliser and rules, and no store."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args
from unicodedata import normalize

from threatres.incidents.columns import FIELD_OF_HEADER, choose_columns
from threatres.incidents.rules.corpus import sort_key
from threatres.incidents.rules.resolve import Resolution, resolve_ordered
from threatres.incidents.second_core import can_fork, map_on_two_cores
from threatres.incidents.summaries.corpus import summarise_events
from threatres.model.entities import EVENT, VICTIM, Grouping
from threatres.model.errors import BadPayload, Refusal
from threatres.model.ids import make_id
from threatres.model.mapper import Mapper
from threatres.model.memory import gc_paused
from threatres.model.records import COUNT_FIELDS, DATE_FIELDS, IncidentKind, Report
from threatres.model.rules import Rules
from threatres.normalize.dates import read_dates
from threatres.resolution.rules.clustering import first_members
from threatres.sources.cells import count
from threatres.tables.footers import footer_rows
from threatres.tables.reader import Table, cell_text, read_table
from threatres.tables.writer import WrittenBack, sheet_format, write_columns

if TYPE_CHECKING:
    from pandas import DataFrame

Item = TypeVar("Item")

KINDS = get_args(IncidentKind)
_DEFAULT_KIND = "claim"
# A row without an id gets one made of these fields. Changing them, or their order, changes every such id.
_ROW_KEY_FIELDS = (
    *("id", "source", "kind", "name", "domain", "actor"),
    *("country", "region", "occurred", "reported", "affected", "alias"),
)
# These have few distinct values. The rules run faster when equal values are one object.
_REPETITIVE_FIELDS = ("source", "actor", "country", "region")
_FEWEST_ROWS_FOR_TWO_CORES = 10_000
_CELL_LENGTH_SHOWN = 40
_EVENT_DETAILS = ("independent_sources", "confidence", "repeat_victim", "possibly_recycled")


class DedupeOptions(NamedTuple):
    rules: Rules = Rules()
    # Field to header, where the header is not one that is recognised.
    columns: Mapping[str, str] = {}
    dayfirst: bool | None = None
    details: bool = False


@dataclass
class DedupeSummary:
    observations_total: int
    victims_total: int
    events_total: int
    rows_naming_no_one: int
    rows_without_a_date: int
    unreadable_dates: int
    # Field to header.
    columns_read: dict[str, str]
    # The file that was written.
    output: str | None = None
    # The worksheets that were left out, and why.
    not_read: Sequence[str] = ()


# Columns by name, each with a value for every row.
Columns = Mapping[str, Sequence[Any]]


class Deduped(NamedTuple):
    added: Columns
    summary: DedupeSummary


@gc_paused()
def dedupe_file(path: Path, output: Path, options: DedupeOptions) -> DedupeSummary:
    sheet_format(output)
    try:
        table, cells = _read_columns(path, options)
        header = table.header
        is_large = max(map(len, cells), default=0) >= _FEWEST_ROWS_FOR_TWO_CORES
        mapper: Mapper = map_on_two_cores if is_large and can_fork() else map
        deduped = dedupe_columns(header, cells.__getitem__, options, mapper)
    except BadPayload as error:
        raise Refusal(f"cannot resolve {path.name}: {error}") from None
    columns: list[Sequence[object]] = list(cells)
    for name, values in deduped.added.items():
        if name in header:
            position = header.index(name)
            if columns[position] == tuple(map(cell_text, values)):
                continue
            header[position] = _earlier_name(name, header)
        header.append(name)
        columns.append(values)
    write_columns(output, header, columns, WrittenBack(table.separator, len(cells)), mapper)
    deduped.summary.output, deduped.summary.not_read = str(output), list(table.notes)
    return deduped.summary


def _read_columns(path: Path, options: DedupeOptions) -> tuple[Table, list[tuple[str, ...]]]:
    """The table without its rows, and the cells under each of its headings."""
    table = read_table(path.read_bytes(), [*FIELD_OF_HEADER, *options.columns.values()], as_saved=True)
    header = ["name"] if not table.headed and len(table.header) == 1 else table.header
    cells = list(zip(*table.rows, strict=False))[: len(header)] or [()] * len(header)
    return table._replace(header=header, rows=[]), cells


def dedupe_frame(frame: "DataFrame", options: DedupeOptions) -> "DataFrame":
    @cache
    def column(position: int) -> list[str]:
        cells = frame.iloc[:, position]
        return [
            "" if empty else cell_text(cell) for cell, empty in zip(cells.tolist(), cells.isna().tolist(), strict=True)
        ]

    header = [str(name) for name in frame.columns]
    added = dedupe_columns(header, column, options).added
    differing = [name for name in added if name in header and frame[name].tolist() != added[name]]
    return frame.rename(columns={name: _earlier_name(name, header) for name in differing}).assign(**added)


def _earlier_name(name: str, header: Sequence[str]) -> str:
    """The new name for an input column that has the name of an added column."""
    while name in header:
        name += "_before"
    return name


@gc_paused()
def dedupe_columns(
    header: Sequence[str], column: Callable[[int], Sequence[str]], options: DedupeOptions, mapper: Mapper = map
) -> Deduped:
    """`column` gives the cells under one header, as text."""
    chosen = choose_columns(header, column, options.columns)
    cells = {field: (header[position], column(position)) for field, position in chosen.items()}
    heading, names = cells["name"]
    if footers := set(footer_rows(names, lambda row: [column(position)[row] for position in range(len(header))])):
        cells["name"] = heading, ["" if row in footers else name for row, name in enumerate(names)]
    fields, unreadable_dates = _read_fields(cells, options.dayfirst)
    reports, rows = _ordered_reports(fields)
    del fields
    resolution = resolve_ordered(reports, options.rules, mapper=mapper)
    victim_ids, event_ids = _ids(VICTIM, resolution, resolution.victims), _ids(EVENT, resolution, resolution.events)
    details = _details(resolution, event_ids, victim_ids) if options.details else {}
    added: Columns = {"victim_id": victim_ids, "event_id": event_ids, **details}
    # The values are put back in the order of the rows.
    nodes = [0] * len(rows)
    for node, row in enumerate(rows):
        nodes[row] = node
    summary = DedupeSummary(
        observations_total=len(reports),
        victims_total=len(resolution.victims.clusters),
        events_total=len(resolution.events.clusters),
        rows_naming_no_one=len(resolution.skipped),
        rows_without_a_date=sum(1 for record in resolution.normalized if not record.date),
        unreadable_dates=unreadable_dates,
        columns_read={field: header[position] for field, position in chosen.items()},
    )
    return Deduped({name: list(_picked(values, nodes)) for name, values in added.items()}, summary)


def _read_fields(columns: Mapping[str, tuple[str, Sequence[str]]], dayfirst: bool | None) -> tuple[Columns, int]:
    """The values of each field, and the number of unreadable dates. `columns` has each field's heading and cells."""
    texts: dict[str, list[str]] = {}
    counts: dict[str, list[int | None]] = {}
    unreadable_dates = 0
    for field, (heading, cells) in columns.items():
        if field in DATE_FIELDS:
            try:
                dates = read_dates(cells, heading, dayfirst)
            except BadPayload as error:
                raise BadPayload(f"{error} with --day-first or --month-first") from None
            if unreadable := {cell for cell, iso in dates.items() if cell.strip() and not iso}:
                unreadable_dates += sum(map(unreadable.__contains__, cells))
            texts[field] = list(map(dates.__getitem__, cells))
        elif field in COUNT_FIELDS:
            numbers = {cell: int(count(" ".join(cell.split())) or 0) or None for cell in set(cells)}
            counts[field] = list(map(numbers.__getitem__, cells))
        elif field == "kind":
            kinds = {cell: _kind(cell, heading) for cell in set(cells)}
            texts[field] = list(map(kinds.__getitem__, cells))
        elif field in _REPETITIVE_FIELDS:
            stripped = {cell: cell.strip() for cell in set(cells)}
            texts[field] = list(map(stripped.__getitem__, cells))
        else:
            texts[field] = list(map(str.strip, cells))
    return {**texts, **counts, "id": _row_ids(texts, counts)}, unreadable_dates


def _ordered_reports(values: Columns) -> tuple[list[Report], list[int]]:
    """The reports, oldest first, and the row of each.

    They are made in that order so that they lie in it in memory, which speeds up every pass over them.
    """
    reported, occurred = (values.get(field, repeat("")) for field in ("reported", "occurred"))
    keys = list(map(sort_key, reported, occurred, values["id"]))
    rows = sorted(range(len(keys)), key=keys.__getitem__)
    defaults = Report._field_defaults | {"source": "", "kind": _DEFAULT_KIND}
    fields = (
        _picked(values[field], rows) if field in values else repeat(defaults[field])
        for field in Report.__struct_fields__
    )
    return list(map(Report, *fields)), rows


def _picked(values: Sequence[Item], positions: Sequence[int]) -> Sequence[Item]:
    """The values at these positions. `itemgetter` is the fastest way, but gives no sequence for fewer than two."""
    return itemgetter(*positions)(values) if len(positions) > 1 else [values[position] for position in positions]


def _row_ids(texts: Mapping[str, list[str]], counts: Mapping[str, list[int | None]]) -> list[str]:
    """The ids that the table gives, unless it repeats one. Other rows get a key made of their content."""
    given = list(filter(None, texts.get("id", ())))
    are_unique = bool(given) and len(set(given)) == len(given)
    if are_unique and len(given) == len(texts["name"]):
        return given
    stated = {**texts, **{field: [str(number or "") for number in numbers] for field, numbers in counts.items()}}
    keys = _row_keys([stated[field] for field in _ROW_KEY_FIELDS if field in stated])
    return [own or key for own, key in zip(texts["id"], keys, strict=True)] if are_unique else keys


def _kind(cell: str, heading: str) -> str:
    kind = cell.strip().lower() or _DEFAULT_KIND
    if kind not in KINDS:
        advice = "to ignore the column, give --column kind="
        raise BadPayload(
            f"the column {heading!r} holds {cell[:_CELL_LENGTH_SHOWN]!r}, not one of {', '.join(KINDS)}; {advice}"
        )
    return kind


def _row_keys(columns: list[list[str]]) -> list[str]:
    """Keys made of each row's content, whatever the order of rows or the encoding of accents. Equals are numbered."""
    keys = list(map(partial(normalize, "NFC"), map("\t".join, zip(*columns, strict=True))))
    if len(set(keys)) < len(keys):
        seen: Counter[str] = Counter()
        for position, key in enumerate(keys):
            keys[position] += f"\t{seen[key]}" if seen[key] else ""
            seen[key] += 1
    return keys


def _ids(entity_type: str, resolution: Resolution, grouping: Grouping) -> Sequence[str]:
    """The id of each record's entity. A row that names no one gets an id of its own."""
    first = first_members(grouping.clusters, len(resolution.reports))
    ids = [
        make_id(entity_type, report.id) if node == first[node] else "" for node, report in enumerate(resolution.reports)
    ]
    return _picked(ids, first)


def _details(resolution: Resolution, event_of: Sequence[str], victim_of: Sequence[str]) -> Columns:
    nodes = range(len(event_of))
    details: dict[str, Sequence[object]] = {}
    for entity_type, grouping in ((VICTIM, resolution.victims), (EVENT, resolution.events)):
        edges = [grouping.placed_by.get(node) for node in nodes]
        details[f"{entity_type}_rule"] = [edge.rule if edge else "" for edge in edges]
        details[f"{entity_type}_evidence"] = [edge.evidence if edge else "" for edge in edges]
    events = {event.id: event for event in summarise_events(resolution, event_of, victim_of)}
    for name in _EVENT_DETAILS:
        details[name] = [getattr(events.get(event), name, None) for event in event_of]
    return details | {"skipped": [resolution.skipped.get(node, "") for node in nodes]}
