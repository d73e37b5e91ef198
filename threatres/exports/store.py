"""What exports read, as streams, and the record of what they have sent."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from threatres.exports.versions import Ledger, Version
from threatres.incidents.store.filters import AT_PRECISION, ORDER, Selection, described
from threatres.model.markings import Tlp
from threatres.store.database import Database, Parameters, array, column, copy_rows, exclusive, value

Stream = Iterator[tuple[Any, ...]]

# In the order of `Statement`. A held result can still name a version that is no longer normalised.
_STATEMENTS = f"""(select json_agg(json_build_array(
        o.record_id, o.source, coalesce(nullif(n.name, ''), n.domain, o.fields ->> 'name', 'Unnamed'),
        coalesce(n.masked, false), n.domain, n.actor,
        o.fields -> 'country', o.fields -> 'sector', {AT_PRECISION.format("n")}, n.date_precision, n.date_meaning,
        o.fields -> 'occurred', o.fields -> 'discovered', o.fields -> 'reported', o.fields -> 'affected', m.rule))
    from members m join observations o on o.seq = m.observation left join normalized n on n.seq = m.observation
    where m.entity_id = {{}} and o.source <> all(%(hidden)s::text[]))"""
# In the order of `Incident`, without its marking.
_INCIDENT = f"""e.id, e.victim_id, e.victim, {AT_PRECISION.format("e")}, e.date_precision, e.date_meaning, e.actor,
    e.country, e.sector, (select golden -> 'affected' from entities where id = e.id), e.confidence,
    e.independent_sources, e.repeat_victim, e.possibly_recycled, {_STATEMENTS.format("e.id")}"""


def selected_sources(db: Database, selection: Selection, of_victims: bool) -> list[str]:
    victims = f"select sources from entities where id in (select victim_id from ({selection.sql}) e)"
    query = f"select distinct unnest(sources) from ({victims if of_victims else selection.sql}) e"
    return column(db, f"{query} except select unnest(%(hidden)s::text[])", selection.parameters)


def incidents(db: Database, selection: Selection) -> Stream:
    """In the order of a search, each followed by its victim's sources."""
    query = f"""select {_INCIDENT}, (select to_json(sources) from entities where id = e.victim_id)
        from ({described(selection.sql)}) e order by {ORDER}"""
    return _stream(db, "incidents", query, selection.parameters)


def incidents_by_victim(db: Database, selection: Selection, permitted: Iterable[str]) -> Stream:
    """Each incident, then for the first of its victim that victim's country, sector, namesake flag and records.

    Namesakes are sought among the `permitted` sources.
    """
    query = f"""with namesakes as (
            select unnest(array_agg(m.entity_id)) as id
            from normalized n join members m on m.observation = n.seq and m.entity_type = 'victim'
            join observations o on o.seq = n.seq where o.source = any(%(permitted)s::text[])
            group by n.name_key having min(m.entity_id::text) <> max(m.entity_id::text)
        )
        select {_INCIDENT}, case when e.first then (
            select json_build_array(
                golden -> 'country', golden -> 'sector', e.has_namesake, {_STATEMENTS.format("e.victim_id")})
            from entities where id = e.victim_id) end
        from (
            select e.*, e.victim_id in (select id from namesakes) as has_namesake,
                row_number() over (partition by e.victim_id order by e.id) = 1 as first
            from ({described(selection.sql)}) e
        ) e order by e.victim_id, e.id"""
    return _stream(db, "incidents", query, selection.parameters | {"permitted": list(permitted)})


def retired_owners(db: Database, selection: Selection, edition: str, everything: bool) -> Iterator[str]:
    """Exported ids that have since been merged into a selected event or victim, or with `everything` retired."""
    query = f"""select r.id from retired_ids r
        where exists (select from exported_versions x where x.owner = r.id and x.edition = %(edition)s)
            and (%(everything)s or r.redirect in (select unnest(array[id, victim_id]) from ({selection.sql}) e))
        order by r.id"""
    parameters = selection.parameters | {"edition": edition, "everything": everything}
    return (found[0] for found in _stream(db, "retired", query, parameters))


def actor_markings(db: Database) -> dict[str, Tlp]:
    query = """select actor, min((select max(tlp) from sources where name = any(e.sources)))::text
        from (select distinct actor, sources from events where actor is not null) e group by actor"""
    return {actor: Tlp(level) for actor, level in db.execute(query)}


@contextmanager
def open_ledger(db: Database, edition: str, owners: Sequence[str]) -> Iterator[Ledger]:
    with exclusive(db, "exported_versions"), db.transaction():
        query = f"select {', '.join(Version._fields)} from exported_versions where owner = any(%s::uuid[])"
        known = list(map(Version._make, db.execute(query, [array(owners)], prepare=False).fetchall()))
        ledger = Ledger(known, edition, value(db, "select date_part('epoch', clock_timestamp())::bigint"))
        yield ledger
        stored = {one[:3] for one in known}
        db.cursor().executemany(
            "delete from exported_versions where (owner, id, edition) = (%s, %s, %s)",
            [one[:3] for one in ledger.changed if one[:3] in stored],
        )
        copy_rows(db, "exported_versions", Version._fields, ledger.changed)


def _stream(db: Database, name: str, query: str, parameters: Parameters) -> Stream:
    """The server keeps the result when the snapshot ends, so a slow download holds no transaction open."""
    db.execute("set local cursor_tuple_fraction = 1")
    db.execute(f"declare {name} no scroll cursor with hold for {query}", parameters, prepare=False)

    def fetch() -> Stream:
        while batch := db.execute(f"fetch 1000 from {name}", prepare=False).fetchall():
            yield from batch

    return fetch()
