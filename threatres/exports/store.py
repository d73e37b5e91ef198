"""Streams the events of an export, and keeps the record of what has been shared."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import MISSING, dataclass, fields
from datetime import datetime
from itertools import groupby, starmap
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import astuple
from psycopg.rows import RowFactory, RowMaker, scalar_row

from threatres.exports.content import (
    EXPORTED_RECORD_FIELDS,
    EventWithRecords,
    ExportedRecord,
    ExportedVictim,
    RecordName,
    SharedRecord,
    WatchedBy,
    record_fields,
)
from threatres.exports.versions import Ledger, ObjectVersion
from threatres.incidents.fields import ALL_FIELDS, VICTIM_FIELDS, ExportedEvent
from threatres.incidents.store.events import (
    AT_PRECISION,
    SOME_REPORT_IS_MARKED,
    Selection,
    field_sql,
    marking_of_records,
    with_fields,
)
from threatres.incidents.vendors.store.lookup import RECORD_VENDOR, VENDOR_FIELDS
from threatres.model.markings import Tlp
from threatres.store.database import Database, Parameters, array, column, copy_rows, copy_statement, exclusive, value

Streamed = TypeVar("Streamed")

# With much smaller batches, the system keeps Python and the server on one core.
_BATCH_SIZE = 2000
# How many rows are decoded or prepared together. So few stay in the processor's cache from one step to the next.
ROWS_AT_ONCE = 100
# Few events and records have a vendor, and asking this first is faster than sorting no rows.
_HAS_VENDOR = "exists (select from vendor_members where {})"
# Over `members m`, `observations o` and `normalized n`. `n` can be missing while a held result is still published.
_RECORD_EXPRESSIONS = {
    name: f"n.{name}" if declared.normalized else f"o.fields -> '{name}'"
    for name, declared in EXPORTED_RECORD_FIELDS.items()
} | {
    "record_id": "m.record_id",
    "source": "o.source",
    "name": """coalesce(nullif(n.name, ''), n.domain,
        (select fields ->> 'name' from observations where seq = m.observation), 'Unnamed')""",
    "masked": "coalesce(n.masked, false)",
    "date": AT_PRECISION.format("n"),
    "date_precision": "n.date_precision",
    "date_meaning": "n.date_meaning",
    "vendor": f"case when {_HAS_VENDOR.format('record_id = o.record_id')} then {RECORD_VENDOR} end",
    "rule": "m.rule",
}

_REQUIRED = {field.name for field in fields(ExportedEvent) if field.default is field.default_factory is MISSING}
# An export works out the first three from the sources that it holds, and none has the last.
_UNREAD = ("sources", "kinds", "tlp", "changed_at")
_PLAIN_FIELDS = [field for field in ALL_FIELDS if field.name in _REQUIRED - {*_UNREAD, *VENDOR_FIELDS}]
# Columns are expressions over the event `e` and its victim `v`, as `with_fields` names them.
_VENDOR_COLUMNS = {
    field.name: f"case when {_HAS_VENDOR.format('event_id = e.id')} then {field_sql(field)} else '{{}}' end"
    for field in ALL_FIELDS
    if field.name in VENDOR_FIELDS
}
_RECORDS_MARKING = f"coalesce({marking_of_records('e.victim_id')}, 'clear')"
_OF_LOWEST_VICTIM = (
    "coalesce((select {0} from lower_entities where id = e.victim_id order by clearance limit 1), v.{0})"
)
_SOURCE_COLUMNS = {"sources": "e.sources", "victim_sources": "coalesce(v.sources, e.sources)"}
# What sharing needs to give an event as its permitted records do, when others are marked higher.
_SHARING_COLUMNS = {
    "lower_rows": "(select json_object_agg(clearance, l) from lower_events l where l.id = e.id)",
    "victim_title": f"coalesce({_OF_LOWEST_VICTIM.format('title')}, '')",
    **{f"victim_{name}": f"{_OF_LOWEST_VICTIM.format('golden')} ->> '{name}'" for name in VICTIM_FIELDS},
    # A value that a person set comes from no observation.
    "victim_corrected": f"""array(select key from jsonb_each({_OF_LOWEST_VICTIM.format("provenance")})
        where value = 'null')""",
}

# In the order of the fields of `ObjectVersion`.
_VERSION_COLUMNS = ["edition" if name == "variant" else name for name in ObjectVersion.__struct_fields__]


@dataclass(kw_only=True)
class _EventAndVictim(EventWithRecords):
    has_namesake: bool
    # Set only on the first event of each victim. Most victims have no other event, and then it is left out too.
    victim_records: list[list[object]] | None


def selected_sources(db: Database, selection: Selection, of_victims: bool) -> list[str]:
    """The visible sources of the selected events, or of all the records of their victims."""
    # There are few distinct lists, so only those are unnested.
    lists = f"select distinct sources from ({selection.sql}) e"
    if of_victims:
        lists += f" union select distinct sources from entities where id in (select victim_id from ({selection.sql}) e)"
    return column(db, f"select distinct unnest(sources) from ({lists}) lists", selection.parameters)


def records_marking(db: Database, selection: Selection) -> Tlp:
    """The highest marking that a record of a selected event's victim states for itself."""
    query = f"select max({_RECORDS_MARKING}) from ({selection.sql}) e where {SOME_REPORT_IS_MARKED}"
    return Tlp(value(db, query, selection.parameters) or Tlp.CLEAR)


def watching_suppliers(db: Database, selection: Selection) -> dict[str, WatchedBy]:
    """By event id, for the watchlists that the selection is filtered by. Hits come first."""
    query = """select event_id, array_agg(supplier order by status, supplier, relation),
            array_agg(relation order by status, supplier, relation)
        from (select distinct event_id, supplier, status, relation from watchlist_events
            where watchlist = any(%(watchlist)s)) watched group by event_id"""
    return {event_id: WatchedBy(*lists) for event_id, *lists in db.execute(query, selection.parameters)}


def stream_events(
    db: Database, selection: Selection, record_type: type[RecordName], for_sharing: bool
) -> Iterator[EventWithRecords]:
    """Sorted as a search is."""
    columns = _SHARING_COLUMNS if for_sharing else _SOURCE_COLUMNS
    query = _event_rows(f"select * from ({selection.sql}) e order by {selection.order}", record_type, columns)
    rows = _stream(db, "events", _by_name(EventWithRecords), query, selection.parameters)
    return (_with_records(event, record_type) for event in rows)


def stream_victims(db: Database, selection: Selection, namesake_sources: Iterable[str]) -> Iterator[ExportedVictim]:
    """The victims of the selected events. Only records of `namesake_sources` can make two victims namesakes."""
    # Few names have two victims, so the sources are looked up only for those.
    namesakes = """select unnest(permitted) from (
            select array_agg(m.entity_id) as ids, array_agg(n.seq) as seqs
            from normalized n join members m on m.observation = n.seq and m.entity_type = 'victim'
            group by n.name_key having count(*) > 1) by_name,
        lateral (select array_agg(id) as permitted from unnest(ids, seqs) named (id, seq) join observations using (seq)
            where source = any(%(namesake_sources)s::text[])) of_sources
        where ids[1] <> any(ids) and permitted[1] <> any(permitted)"""
    # The array makes the planner hash the ids. If it expected too many, it would scan them all for each event.
    in_order = f"""select e.*, e.victim_id in (select unnest(array({namesakes}))) as has_namesake,
            row_number() over (partition by e.victim_id order by e.id) = 1 as is_first
        from ({selection.sql}) e order by e.victim_id, e.id"""
    columns = _SHARING_COLUMNS | {
        "has_namesake": "e.has_namesake",
        "victim_records": f"""case when e.is_first and v.records is distinct from e.records
            then {_records_of("e.victim_id", SharedRecord)} end""",
    }
    query = _event_rows(in_order, SharedRecord, columns)
    parameters = selection.parameters | {"namesake_sources": list(namesake_sources)}
    rows = _stream(db, "victims", _by_name(_EventAndVictim), query, parameters)
    return (_victim(list(events)) for _, events in groupby(rows, key=attrgetter("victim_id")))


def retired_owners(db: Database, selection: Selection, variant: str, everything: bool) -> Iterator[str]:
    """Exported ids that have since been merged into a selected event or victim. With `everything`, all retired ids."""
    query = f"""select r.id from retired_ids r
        where exists (select from threatres.exported_versions x where x.owner = r.id and x.edition = %(variant)s)
            and (%(everything)s or r.redirect in (select unnest(array[id, victim_id]) from ({selection.sql}) e))
        order by r.id"""
    parameters = selection.parameters | {"variant": variant, "everything": everything}
    return _stream(db, "retired", scalar_row, query, parameters)


def last_change(db: Database) -> datetime | None:
    """When an incident was last added or changed, or an id retired."""
    query = """select greatest((select max(changed_at) from entities where type = 'event'),
        (select max(retired_at) from retired_ids))"""
    changed: datetime | None = value(db, query)
    return changed


def actor_markings(db: Database) -> dict[str, Tlp]:
    """For each actor, the lowest marking among the events that name it."""
    query = f"""select actor, min(greatest(marking, (select max(tlp) from sources where name = any(e.sources))))::text
        from (select distinct actor, sources, {_RECORDS_MARKING} as marking from events e where actor is not null) e
        group by actor"""
    return {actor: Tlp(level) for actor, level in db.execute(query)}


def reading_ahead(db: Database) -> AbstractContextManager[object]:
    """A block in which each stream's next rows are computed while its last ones are used.

    The snapshot that opened the streams must still be open, and nothing else may use the connection.
    """
    return db.pipeline()


@contextmanager
def open_ledger(db: Database, variant: str, owners: Sequence[str]) -> Iterator[Ledger]:
    """The versions that were exported for these owners. New versions are committed when the block ends.

    Nothing else may use the connection inside the block.
    """
    # The table is named with its schema, since the versions are the same for every reader.
    select = f"select {', '.join(_VERSION_COLUMNS)} from threatres.exported_versions where owner = any(%s::uuid[])"
    delete = "delete from threatres.exported_versions where (owner, id, edition) = (%s, %s, %s)"
    with exclusive(db, "exported_versions"), db.transaction():
        # A first export outgrows the table's statistics, and the planner would then read it whole for every batch.
        db.execute("set local enable_seqscan = off")
        known = db.execute(select, [array(owners)]).fetchall()
        now = value(db, "select date_part('epoch', clock_timestamp())::bigint")
        # The server stores each new version while the next objects are made.
        with db.cursor().copy(copy_statement("threatres.exported_versions", _VERSION_COLUMNS)) as copy:
            ledger = Ledger(starmap(ObjectVersion, known), variant, now, lambda new: copy.write_row(astuple(new)))
            yield ledger
        if ledger.revised:
            db.cursor().executemany(delete, map(attrgetter("owner", "id", "variant"), ledger.revised))
            copy_rows(db, "threatres.exported_versions", _VERSION_COLUMNS, map(astuple, ledger.revised))


def _event_rows(in_order: str, record_type: type[RecordName], more_columns: Mapping[str, str]) -> str:
    """A query for the rows that `in_order` selects from `events`, each with its fields and records."""
    records = {"observations": _records_of("e.id", record_type), "records_marking": _RECORDS_MARKING}
    columns = {**_VENDOR_COLUMNS, **records, **more_columns}
    row = with_fields("select e.*", _PLAIN_FIELDS, [f"{expression} as {name}" for name, expression in columns.items()])
    # `offset 0` keeps the planner from joining first and sorting afterwards, which would hold back the first row.
    return f"select whole.* from ({in_order} offset 0) e, lateral ({row} offset 0) whole"


def _victim(rows: list[_EventAndVictim]) -> ExportedVictim:
    first, events = rows[0], [_with_records(row, SharedRecord) for row in rows]
    return ExportedVictim(
        id=first.victim_id,
        has_namesake=first.has_namesake,
        records=_records(first.victim_records, SharedRecord) if first.victim_records else first.observations,
        events=events,
    )


def _records_of(entity_id: str, record_type: type[RecordName]) -> str:
    """Each record is a JSON array of the arguments of `record_type`, which is much faster to build than an object."""
    arguments = ", ".join(_RECORD_EXPRESSIONS[name] for name in record_fields(record_type))
    # The planner leaves out a left join of which no column is used.
    return f"""(select json_agg(json_build_array({arguments}))
        from members m left join observations o on o.seq = m.observation left join normalized n on n.seq = m.observation
        where m.entity_id = {entity_id})"""


def _with_records(event: EventWithRecords, record_type: type[RecordName]) -> EventWithRecords:
    event.observations = _records(event.observations, record_type)
    return event


def _records(arguments: Any, record_type: type[Any]) -> list[ExportedRecord]:
    return list(starmap(record_type, arguments))


def _by_name(row_type: type[Streamed]) -> RowFactory[Streamed]:
    """Like psycopg's `class_row`, but without calling `__init__`, since matching 35 keywords is slow.

    A field with a `default_factory` is therefore unset unless a column fills it.
    """

    def factory(cursor: Any) -> RowMaker[Streamed]:
        names = [sys.intern(column.name) for column in cursor.description]

        def make_row(values: Sequence[Any]) -> Streamed:
            row = object.__new__(row_type)
            row.__dict__ = dict(zip(names, values, strict=True))
            return row

        return make_row

    return factory


def _stream(
    db: Database, name: str, row_factory: RowFactory[Streamed], query: str, parameters: Parameters
) -> Iterator[Streamed]:
    """The server keeps the result after the snapshot ends, so a slow download holds no transaction open."""
    # Any less lets the planner choose a plan that starts fast, which is ruinous when it misjudges a reader's views.
    db.execute("set local cursor_tuple_fraction = 1")
    db.execute(f"declare {name} no scroll cursor with hold for {query}", parameters, prepare=False)

    def rows() -> Iterator[Streamed]:
        fetch = f"fetch {_BATCH_SIZE} from {name}"
        cursor, following = db.cursor(row_factory=row_factory), db.cursor(row_factory=row_factory)
        cursor.execute(fetch, prepare=False)
        # Reading one row waits until the whole batch has arrived. The next is asked for before the rest are decoded.
        while batch := cursor.fetchmany(1):
            # Inside `reading_ahead` this returns at once, and the server works on it while these rows are used.
            following.execute(fetch, prepare=False)
            while batch:
                yield from batch
                batch = cursor.fetchmany(ROWS_AT_ONCE)
            cursor, following = following, cursor

    return rows()
