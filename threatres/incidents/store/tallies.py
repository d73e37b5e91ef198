"""Events counted by date and by the values of their fields. A resolve counts only the events that it replaces."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from threatres.incidents.fields import STORED_FIELDS
from threatres.store.clearance import is_reading_edition
from threatres.store.database import Database, array, value
from threatres.store.write_queue import WriteQueue

BY_DATE = "date"
# Its `events` is the number of victims. That adds up, since a resolve replaces all of a victim's events together.
VICTIMS = "victims"
COUNTED_FIELDS = [field.name for field in STORED_FIELDS if field.from_records and not field.is_list]

# The columns of `event_tallies` that can be grouped by, with their types.
_KEYS = {"date": "date", "date_precision": "text", "date_meaning": "text", "value": "text", "label": "text"}
# For each tally, the column of `events` that fills each of its keys.
_TALLIES: dict[str, Mapping[str, str]] = {
    BY_DATE: {name: name for name in ("date", "date_precision", "date_meaning")},
    **{name: {"value": name} for name in COUNTED_FIELDS},
    "actor": {"value": "actor", "label": "actor_name"},
    VICTIMS: {},
}
_SUMS = {
    "events": "count(*)",
    "records": "sum(records)",
    "single_source": "count(*) filter (where cardinality(sources) = 1)",
    "single_independent_source": "count(*) filter (where independent_sources = 1)",
}


def tally(db: Database, name: str) -> str:
    """A query for one tally of the events that the reader may see, with the columns of `event_tallies`."""
    stored = f"select * from event_tallies where tally = '{name}'"
    return stored if has_stored_counts(db, "event_tallies") else _counted(name)


def has_stored_counts(db: Database, table: str) -> bool:
    """False until the table is first filled, in an edition, and for a reader from whom any record is hidden."""
    return bool(value(db, f"select true from {table} limit 1")) and not is_reading_edition(db)


@contextmanager
def updating_tallies(queue: WriteQueue, within: Collection[str] | None) -> Iterator[None]:
    """For a block that replaces the events `within`, or all."""
    if within is None or not has_stored_counts(queue.when_sent(), "event_tallies"):
        yield
        queue.call(_recount)
    else:
        queue.call(partial(_add, event_ids=within, sign=-1))
        yield
        queue.call(partial(_add, event_ids=within, sign=1))


def _counted(name: str, events: str = "events") -> str:
    grouped = _TALLIES[name]
    keys = [f"{grouped.get(key, 'null')}::{kind} as {key}" for key, kind in _KEYS.items()]
    sums = [f"{expression} as {column}" for column, expression in _SUMS.items()]
    if name == VICTIMS:
        sums = [f"{'count(*)' if column == 'events' else '0::bigint'} as {column}" for column in _SUMS]
        events = f"(select distinct victim_id from {events}) victims"
    groups = ", ".join(grouped.values())
    return f"select '{name}' as tally, {', '.join(keys + sums)} from {events} group by ({groups}) having count(*) > 0"


def _recount(db: Database) -> None:
    """Write only the rows that differ, because `audit --recompute` reports every write as a fault."""
    db.execute(
        f"""with fresh as materialized ({" union all ".join(map(_counted, _TALLIES))}),
        outdated as (delete from event_tallies t where t::text not in (select f::text from fresh f))
        insert into event_tallies select * from fresh f where f::text not in (select t::text from event_tallies t)"""
    )


def _add(db: Database, event_ids: Collection[str], sign: int) -> None:
    """Add these events to the tallies, or take them off. Each row that can be affected is deleted and summed again."""
    keys = ", ".join(["tally", *_KEYS])
    query = f"""with chosen as materialized (select * from events where id = any(%(ids)s::uuid[])),
        change as ({" union all ".join(_counted(name, "chosen") for name in _TALLIES)}),
        affected as (
            delete from event_tallies
            where tally = '{BY_DATE}' and (date is null or date = any(array(select date from change)))
                or tally = any(%(fields)s) and coalesce(value, '') in (select coalesce(value, '') from change)
            returning *
        )
        insert into event_tallies select {keys}, {", ".join(f"sum(sign * {column})" for column in _SUMS)}
        from (select *, 1 as sign from affected union all select *, %(sign)s from change) signed
        group by {keys} having sum(sign * events) <> 0"""
    db.execute(query, {"ids": array(event_ids), "fields": [*COUNTED_FIELDS, VICTIMS], "sign": sign}, prepare=False)
