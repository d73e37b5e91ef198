"""Streams the events of an export, and keeps the record of what has been shared."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import MISSING, dataclass, fields
from datetime import datetime
from itertools import groupby, starmap
from operator import attrgetter
from typing import Any, TypeVar

from psycopg.rows import RowFactory, RowMaker, args_row, scalar_row

from threatres.exports.content import (
    EXPORTED_RECORD_FIELDS,
    EventWithRecords,
    ExportedRecord,
    ExportedVictim,
    RecordName,
    WatchedBy,
    WholeRecord,
)
from threatres.exports.versions import Ledger, ObjectVersion
from threatres.incidents.fields import ALL_FIELDS, VICTIM_FIELDS, ExportedEvent
from threatres.incidents.store.events import AT_PRECISION, Selection, with_fields
from threatres.incidents.vendors.store.lookup import RECORD_VENDOR
from threatres.model.markings import Tlp
from threatres.store.clearance import unrestricted
from threatres.store.database import Database, Parameters, array, column, copy_rows, exclusive, value

Streamed = TypeVar("Streamed")

# With much smaller batches, the system keeps Python and the server on one core.
_BATCH_SIZE = 2000
# Over `members m`, `observations o` and `normalized n`. `n` can be missing while a held result is still published.
_RECORD_EXPRESSIONS = {
    name: f"n.{name}" if declared.normalized else f"o.fields -> '{name}'"
    for name, declared in EXPORTED_RECORD_FIELDS.items()
} | {
    "record_id": "o.record_id",
    "source": "o.source",
    "name": "coalesce(nullif(n.name, ''), n.domain, o.fields ->> 'name', 'Unnamed')",
    "masked": "coalesce(n.masked, false)",
    "date": AT_PRECISION.format("n"),
    "date_precision": "n.date_precision",
    "date_meaning": "n.date_meaning",
    "vendor": RECORD_VENDOR,
    "rule": "m.rule",
}

_REQUIRED = {field.name for field in fields(ExportedEvent) if field.default is field.default_factory is MISSING}
_QUERIED_FIELDS = [field for field in ALL_FIELDS if field.name in _REQUIRED]
_EVENT_COLUMNS = ", ".join([*(f"e.{field.name}" for field in _QUERIED_FIELDS), "e.victim_sources"])
_VICTIM_SOURCES = "coalesce(v.sources, e.sources) as victim_sources"
_OF_LOWEST_VICTIM = (
    "coalesce((select {0} from lower_entities where id = e.victim_id order by clearance limit 1), v.{0})"
)
# What sharing needs to give an event as its permitted records do, when others are marked higher.
_FOR_SHARING = {
    "lower_rows": "(select json_object_agg(clearance, l) from lower_events l where l.id = e.id)",
    "victim_title": f"coalesce({_OF_LOWEST_VICTIM.format('title')}, '')",
    **{f"victim_{name}": f"{_OF_LOWEST_VICTIM.format('golden')} ->> '{name}'" for name in VICTIM_FIELDS},
    # A value that a person set comes from no observation.
    "victim_corrected": f"""array(select key from jsonb_each({_OF_LOWEST_VICTIM.format("provenance")})
        where value = 'null')""",
}
_SHARING_EXPRESSIONS = [f"{expression} as {name}" for name, expression in _FOR_SHARING.items()]
_SHARING_COLUMNS = ", ".join(f"e.{name}" for name in _FOR_SHARING)

# Each field of a version, with its column.
_VERSION_COLUMNS = {field.name: "edition" if field.name == "variant" else field.name for field in fields(ObjectVersion)}


@dataclass(kw_only=True)
class _EventAndVictim(EventWithRecords):
    has_namesake: bool
    # Set only on the first event of each victim. Most victims have no other event, and then it is left out too.
    victim_records: list[list[object]] | None


def selected_sources(db: Database, selection: Selection, of_victims: bool) -> list[str]:
    """The visible sources of the selected events, or of all the records of their victims."""
    victims = f"select sources from entities where id in (select victim_id from ({selection.sql}) e)"
    query = f"select unnest(sources) from ({selection.sql}) e union select unnest(sources) from ({victims}) v"
    own = f"select distinct unnest(sources) from ({selection.sql}) e"
    return column(db, query if of_victims else own, selection.parameters)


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
    events = with_fields(
        selection.sql, _QUERIED_FIELDS, ["e.relevance", _VICTIM_SOURCES, *(_SHARING_EXPRESSIONS if for_sharing else ())]
    )
    columns = f"{_EVENT_COLUMNS}, {_SHARING_COLUMNS}" if for_sharing else _EVENT_COLUMNS
    # Sorting first lets the records be read as the rows are fetched. An outer `order by` would sort them again.
    query = f"""select {columns}, {_records_of("e.id", record_type)} as observations
        from (select * from ({events}) e order by {selection.order} offset 0) e"""
    rows = _stream(db, "events", _by_name(EventWithRecords), query, selection.parameters)
    return (_with_records(event, record_type) for event in rows)


def stream_victims(db: Database, selection: Selection, namesake_sources: Iterable[str]) -> Iterator[ExportedVictim]:
    """The victims of the selected events. Only records of `namesake_sources` can make two victims namesakes."""
    also = [
        _VICTIM_SOURCES,
        "v.records as victim_record_count",
        *_SHARING_EXPRESSIONS,
    ]
    events = with_fields(selection.sql, _QUERIED_FIELDS, also)
    query = f"""with namesakes as (
            select unnest(array_agg(m.entity_id)) as id
            from normalized n join members m on m.observation = n.seq and m.entity_type = 'victim'
            join observations o on o.seq = n.seq where o.source = any(%(namesake_sources)s::text[])
            group by n.name_key having min(m.entity_id::text) <> max(m.entity_id::text)
        )
        select {_EVENT_COLUMNS}, {_records_of("e.id")} as observations, e.has_namesake, {_SHARING_COLUMNS},
            case when e.is_first and e.victim_record_count is distinct from e.records
                then {_records_of("e.victim_id")} end as victim_records
        from (
            select e.*, e.victim_id in (select id from namesakes) as has_namesake,
                row_number() over (partition by e.victim_id order by e.id) = 1 as is_first
            from ({events}) e
        ) e order by e.victim_id, e.id"""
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
    query = """select actor, min((select max(tlp) from sources where name = any(e.sources)))::text
        from (select distinct actor, sources from events where actor is not null) e group by actor"""
    return {actor: Tlp(level) for actor, level in db.execute(query)}


def reading_ahead(db: Database) -> AbstractContextManager[object]:
    """A block in which each stream's next rows are computed while its last ones are used.

    The snapshot that opened the streams must still be open, and nothing else may use the connection.
    """
    return db.pipeline()


@contextmanager
def open_ledger(db: Database, variant: str, owners: Sequence[str]) -> Iterator[Ledger]:
    """The versions that were exported for these owners. New versions are stored when the block ends."""
    with unrestricted(db), exclusive(db, "exported_versions"), db.transaction():
        # A first export outgrows the table's statistics, and the planner would then read it whole for every batch.
        db.execute("set local enable_seqscan = off")
        query = f"select {', '.join(_VERSION_COLUMNS.values())} from exported_versions where owner = any(%s::uuid[])"
        known = db.cursor(row_factory=args_row(ObjectVersion)).execute(query, [array(owners)]).fetchall()
        ledger = Ledger(known, variant, value(db, "select date_part('epoch', clock_timestamp())::bigint"))
        yield ledger
        key = attrgetter("owner", "id", "variant")
        replaced = set(map(key, known)).intersection(map(key, ledger.changed))
        db.cursor().executemany("delete from exported_versions where (owner, id, edition) = (%s, %s, %s)", replaced)
        values = map(attrgetter(*_VERSION_COLUMNS), ledger.changed)
        copy_rows(db, "exported_versions", list(_VERSION_COLUMNS.values()), values)


def _victim(rows: list[_EventAndVictim]) -> ExportedVictim:
    first, events = rows[0], list(map(_with_records, rows))
    return ExportedVictim(
        id=first.victim_id,
        has_namesake=first.has_namesake,
        records=_records(first.victim_records) if first.victim_records else first.observations,
        events=events,
    )


def _records_of(entity_id: str, record_type: type[RecordName] = WholeRecord) -> str:
    """Each record is a JSON array of the arguments of `record_type`, which is much faster to build than an object."""
    arguments = ", ".join(_RECORD_EXPRESSIONS[field.name] for field in fields(record_type))
    return f"""(select json_agg(json_build_array({arguments}))
        from members m join observations o on o.seq = m.observation left join normalized n on n.seq = m.observation
        where m.entity_id = {entity_id})"""


def _with_records(event: EventWithRecords, record_type: type[RecordName] = WholeRecord) -> EventWithRecords:
    event.observations = _records(event.observations, record_type)
    return event


def _records(arguments: Any, record_type: type[Any] = WholeRecord) -> list[ExportedRecord]:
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
        cursor, fetch = db.cursor(row_factory=row_factory), f"fetch {_BATCH_SIZE} from {name}"
        cursor.execute(fetch, prepare=False)
        while batch := cursor.fetchall():
            # Inside `reading_ahead` this returns at once, and the server works on it while the batch is formatted.
            cursor.execute(fetch, prepare=False)
            yield from batch

    return rows()
