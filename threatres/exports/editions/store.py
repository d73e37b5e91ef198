"""Freezes the answers, lists the editions, and takes redacted values out of them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from threatres.exports.editions.model import CountedEvent, Placement
from threatres.incidents.store.events import AT_PRECISION, Selection
from threatres.model.decisions import Verdict
from threatres.model.entities import EVENT
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.store.database import Database, analyze, column, columns_of, fetch_all, fetch_first, value
from threatres.store.editions import FROZEN_TABLES, UNFROZEN_COLUMNS

_PUBLISHED = f"from resolves where scope = '{INCIDENTS}' and held_because is null order by id desc limit 1"


class FrozenState(NamedTuple):
    """An edition, or the published result."""

    name: str
    created_at: datetime
    rules: str
    last_observation: int
    last_decision: int


def editions(db: Database) -> list[FrozenState]:
    return fetch_all(db, FrozenState, f"select {columns_of(FrozenState)} from editions order by id")


def published_state(db: Database, name: str) -> FrozenState | None:
    query = f"select %s as name, now() as created_at, rules, last_observation, last_decision {_PUBLISHED}"
    return fetch_first(db, FrozenState, query, [name])


def freeze(db: Database, state: FrozenState, caveats: Iterable[tuple[Tlp, list[str]]]) -> None:
    """Call it inside a snapshot. Only the rows that the previous edition lacks are stored."""
    previous = value(db, "select max(id) from editions")
    query = f"insert into editions ({columns_of(FrozenState)}) values (%s, %s, %s, %s, %s) returning id"
    edition = value(db, query, state)
    rows = [(edition, marking.value, sentences) for marking, sentences in caveats]
    db.cursor().executemany("insert into edition_caveats values (%s, %s, %s)", rows)
    for table, frozen in FROZEN_TABLES.items():
        keys = [f"t.{name} as {key}" for key, name in frozen.keys.items()]
        db.execute(
            f"""with today as materialized (
                select *, md5(content::text)::uuid as digest from (
                    select {", ".join([*keys, "jsonb_strip_nulls(to_jsonb(t) - %(unfrozen)s::text[]) as content"])}
                    from {table} t where {frozen.rows} offset 0) rows
            ), ended as (
                update edition_rows r set last_edition = %(previous)s
                where table_name = %(table)s and last_edition is null
                    and not exists (select from today where digest = r.digest)
            )
            insert into edition_rows ({", ".join([*frozen.keys, "content"])}, digest, first_edition, table_name)
            select *, %(edition)s, %(table)s from today where not exists (select from edition_rows r
                where r.table_name = %(table)s and r.last_edition is null and r.digest = today.digest)""",
            {"table": table, "edition": edition, "previous": previous, "unfrozen": list(UNFROZEN_COLUMNS)},
        )
    analyze(db, "edition_rows")


def markings_in_use(db: Database) -> list[Tlp]:
    return list(map(Tlp, column(db, "select tlp::text from sources union select 'clear'")))


def frozen_caveats(db: Database, edition: str, marking: Tlp) -> list[str]:
    query = """select caveats from edition_caveats join editions on id = edition
        where name = %s and %s >= tlp order by tlp desc limit 1"""
    return list(value(db, query, [edition, marking.value]))


def count_events(db: Database) -> int:
    return int(value(db, "select count(*) from events"))


def selected_ids(db: Database, selection: Selection) -> set[str]:
    return set(column(db, f"select id from ({selection.sql}) e", selection.parameters))


def counted_events(db: Database, ids: Sequence[str]) -> list[CountedEvent]:
    query = f"""select e.id as event_id, v.title as victim, {AT_PRECISION.format("e")} as date
        from events e join entities v on v.id = e.victim_id where e.id = any(%s::uuid[])"""
    return fetch_all(db, CountedEvent, query, [list(ids)])


def placements(db: Database) -> list[Placement]:
    query = f"""select m.record_id, m.observation, e.id as event_id, e.victim_id, n.date
        from events e join members m on m.entity_id = e.id and m.entity_type = '{EVENT}'
        left join normalized n on n.seq = m.observation"""
    return fetch_all(db, Placement, query)


def records_observed(db: Database, earlier: FrozenState, later: FrozenState, revises: bool) -> set[str]:
    """The records that got their first version between two states, or with `revises` a further one."""
    query = "select record_id from observations where seq > %s and seq <= %s and revises = %s"
    return set(column(db, query, [earlier.last_observation, later.last_observation, revises]))


def records_decided(db: Database, earlier: FrozenState, later: FrozenState, *verdicts: Verdict) -> set[str]:
    """The records that such a decision, or its withdrawal, named between two states."""
    query = """select unnest(array[left_record, right_record]) from decisions
        where id > %s and id <= %s and verdict = any(%s)"""
    return set(column(db, query, [earlier.last_decision, later.last_decision, list(map(str, verdicts))]))


def forget(db: Database, names: Iterable[str], mark: str) -> None:
    """Take the fields of the latest redaction out of its record's frozen rows, and out of the entities that held it."""
    record, fields = db.execute("select record_id, fields from redactions order by id desc limit 1").fetchall()[0]
    given = {"record": record, "fields": fields, "mark": mark}
    holders = "id in (select id from edition_rows where other_id = %(record)s and table_name = 'members')"
    # A row's lists, such as its types of data, hold only this project's own words.
    texts = """array(select key from jsonb_each(content) where jsonb_typeof(value) = 'string'
        and (key = any(%(fields)s) or key = 'actor_name' and 'actor' = any(%(fields)s)))"""
    statements = [
        f"""update edition_rows set content = content - {texts}
        where table_name = 'normalized' and other_id = %(record)s or table_name like '%%events' and {holders}""",
        f"""update edition_rows
        set content = jsonb_set(content, '{{golden}}', (content -> 'golden') - %(fields)s::text[])
        where table_name like '%%entities' and {holders}""",
    ]
    if {"name", "alias", "vendor", "description"} & set(fields):
        statements.append("delete from edition_rows where table_name = 'vendor_members' and other_id = %(record)s")
    if {"name", "aliases"} & set(fields):
        statements.append(f"delete from edition_rows where table_name = 'threat_names' and {holders}")
    if {"name", "alias", "domain"} & set(fields):
        # The keys of a name are made from all three, and a title can be the domain.
        statements += [
            """update edition_rows set content = '{"name_key": "", "tokens": ""}' || (
                select jsonb_object_agg(key, value) from jsonb_each(content)
                where key ~ '^(seq|record_id|masked|date.*|actor|sector|incident_type|data_types|affected_unit)$')
            where table_name = 'normalized' and other_id = %(record)s""",
            f"""update edition_rows set content = content || jsonb_build_object('title', %(mark)s::text)
            where table_name like '%%entities' and {holders}""",
        ]
    for statement in statements:
        db.execute(statement, given)
