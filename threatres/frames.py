"""The store's answers as DataFrames. `threatres/__init__.py` offers these under their public names."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from operator import attrgetter
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from threatres.exports.content import EventWithRecords, WholeRecord, record_fields
from threatres.exports.formats.parquet import SCHEMA, incident_batches
from threatres.exports.formats.tables import about
from threatres.exports.service import whole_events
from threatres.incidents.model.filters import EVENT_FILTERS, EventFilter, Sort
from threatres.model.access import owner_at
from threatres.model.errors import Refusal, among
from threatres.model.markings import Tlp
from threatres.screening.results import RESULT_COLUMNS
from threatres.screening.service.screen import ADDED_COLUMNS
from threatres.screening.service.screen import screen as screen_sheet
from threatres.screening.sheets import ChosenColumns
from threatres.tables.reader import Table
from threatres.workspace import Workspace

_NULLABLE_TYPES = {pa.int64(): pd.Int64Dtype()}
_RECORD_COLUMNS = record_fields(WholeRecord)


def incidents(text: str, options: Mapping[str, object]) -> pd.DataFrame:
    with _selected(text, options) as (events, notes):
        table = pa.Table.from_batches(incident_batches(events), SCHEMA)
    frame: pd.DataFrame = table.to_pandas(date_as_object=False, types_mapper=_NULLABLE_TYPES.get)
    for column in SCHEMA:
        if pa.types.is_list(column.type):
            frame[column.name] = pd.Series(table[column.name].to_pylist(), dtype=object)
    frame.attrs = notes
    return frame


def victims(text: str, options: Mapping[str, object]) -> pd.DataFrame:
    selected = incidents(text, options)
    notes, selected.attrs = selected.attrs, {}
    by_victim = selected.sort_values("date", ascending=False).groupby("victim_id")
    frame = by_victim.agg(
        victim=("victim", "first"),
        country=("country", "first"),
        sector=("sector", "first"),
        incidents=("event_id", "size"),
        first_date=("date", "min"),
        latest_date=("date", "max"),
        tlp=("tlp", "first"),
    ).reindex(pd.Index(selected["victim_id"].unique(), name="victim_id"))
    for name in ("other_names", "domains", "sources"):
        items: dict[str, set[str]] = {victim: set() for victim in frame.index}
        for victim, listed in zip(selected["victim_id"], selected[name], strict=True):
            items[victim].update(listed)
        frame[name] = pd.Series(list(map(sorted, items.values())), frame.index, dtype=object)
    frame = frame.reset_index()
    frame.attrs = notes
    return frame


def records(text: str, options: Mapping[str, object]) -> pd.DataFrame:
    values = attrgetter(*_RECORD_COLUMNS)
    with _selected(text, options) as (events, notes):
        rows = [(event.id, event.victim_id, *values(record)) for event in events for record in event.observations]
    frame = pd.DataFrame(rows, columns=["event_id", "victim_id", *_RECORD_COLUMNS]).astype({"affected": "Int64"})
    frame.attrs = notes
    return frame


def screen(
    frame: pd.DataFrame,
    name_column: str | None,
    domain_column: str | None,
    as_of: object,
    since: object,
    clearance: str,
) -> pd.DataFrame:
    columns = ChosenColumns([name_column] if name_column else (), [domain_column] if domain_column else ())
    as_of_day, since_day = _read("as_of", date | None, as_of), _read("since", date | None, since)
    workspace = Workspace().for_reader(owner_at(_marking(clearance)))
    table = Table(list(map(str, frame.columns)), frame.astype("string").fillna("").to_numpy().tolist())
    screening = screen_sheet(workspace, table, columns, as_of_day, since_day)
    kept = screening.header[: -len(RESULT_COLUMNS)]
    # An earlier result's columns are replaced. A column of the user's own that has the name of one is renamed.
    own = frame if len(kept) == frame.shape[1] else frame.drop(columns=list(ADDED_COLUMNS), errors="ignore")
    own = own.rename(columns={given: name for given, name in zip(own, kept, strict=True) if str(given) != name})
    rows = list(map(asdict, screening.results))
    result = own.assign(**{name: [row[name] for row in rows] for name in RESULT_COLUMNS})
    result.attrs = asdict(screening.summary) | {"notes": screening.notes}
    return result


@contextmanager
def _selected(text: str, options: Mapping[str, object]) -> Iterator[tuple[Iterator[EventWithRecords], dict[Any, Any]]]:
    """The incidents that a call's arguments select, and the marking, credits and caveats that go with them."""
    given = dict(options)
    reader = owner_at(_marking(given.pop("clearance", Tlp.RED)))
    edition = _read("edition", str | None, given.pop("edition", None))
    sort = Sort(among("sort", str(given.pop("sort", Sort.RELEVANCE)), list(Sort)))
    wanted = EventFilter(text, sort, **{name: _filter_value(name, value) for name, value in given.items()})
    with Workspace().connect(reader) as db:
        events, notes = whole_events(db, wanted, edition)
        yield events, TypeAdapter(dict[str, Any]).dump_python(about(notes), mode="json")


def _filter_value(name: str, given: object) -> Any:
    if given is None or not (declared := EVENT_FILTERS.get(name)):
        return given
    if not declared.takes_many:
        return _read(name, declared.field.value_type, given)
    if not (values := _read(name, tuple[str, ...], [given] if isinstance(given, str) else given)):
        raise Refusal(f"{name} is an empty list; leave it out to select every {name}")
    return values


def _marking(given: object) -> Tlp:
    return Tlp(among("clearance", str(given), list(Tlp)))


def _read(name: str, wanted_type: Any, given: object) -> Any:
    try:
        return TypeAdapter(wanted_type).validate_python(given)
    except ValidationError as error:
        raise Refusal(f"{name}={given!r}: {error.errors()[0]['msg']}") from None
