"""Publishes a grouping of any entity type: stable ids, members, golden values, links and skips."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

from threatres.model.entities import Description, Grouping, Link
from threatres.model.ids import make_id
from threatres.model.records import Observation
from threatres.resolution.rules.identity import Issued, assign_ids, hold_unified, reanchor
from threatres.resolution.store.lineage import writing_as
from threatres.store.database import Database, analyze, array, column, copy_rows, digest, json_text, sync_rows, value

_ENTITY_COLUMNS = (
    *("id", "anchor", "issued_at", "changed_at", "fingerprint", "records", "type"),
    *("title", "sources", "tlp", "golden", "provenance", "owning_group"),
)
_MEMBER_COLUMNS = ("entity_id", "entity_type", "record_id", "observation", "rule", "matched", "evidence")


class Published(NamedTuple):
    # One id for each cluster, in order.
    ids: list[str]
    # For each position, the id of its entity; None for a record that is in no cluster.
    entity_of: list[str | None]
    created: int
    # Entities that were there before, and now hold a record that is new to the store.
    joined: int


def membership(db: Database, entity_type: str, within: Collection[str] | None = None) -> dict[str, str]:
    """Record id to entity id, as last published."""
    query = f"select record_id, entity_id from members where entity_type = %(type)s {_among('entity_id', within)}"
    return dict(db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall())


def publish(
    db: Database,
    entity_type: str,
    observations: Sequence[Observation],
    grouping: Grouping,
    describe: Callable[[list[int]], Description],
    terms: Mapping[str, str],
    previous: Mapping[str, str] | None = None,
    within: Collection[str] | None = None,
    keep_unified: bool = False,
) -> Published:
    """Write what changed. Call it under the resolver's lock, inside its transaction.

    Positions in `grouping` refer to `observations`. `describe` is called only for changed clusters, so `terms` gives,
    for each source, text that changes whenever its records would be described differently. `previous` spares reading
    `membership` again. With `within`, the grouping replaces only the entities that have these ids. `keep_unified`
    lets an entity of several records keep its id whichever record joins or leaves it.
    """
    previous = membership(db, entity_type, within) if previous is None else previous
    issued, fingerprints = _issued(db, entity_type, within)
    records = [one.record_id for one in observations]
    clusters = [[records[node] for node in members] for members in grouping.clusters]
    now = float(value(db, "select date_part('epoch', publication_time())"))
    issued = reanchor(issued, previous, [records[node] for node in sorted(chain(*grouping.clusters))])
    issued, senior = hold_unified(issued, previous, clusters) if keep_unified else (issued, set())
    identities = assign_ids(entity_type, clusters, issued, now, senior)

    def member(node: int) -> tuple[Any, ...]:
        if not (edge := grouping.placed_by.get(node)):
            return records[node], observations[node].seq, None, None, None
        return records[node], observations[node].seq, edge.rule, records[edge.left + edge.right - node], edge.evidence

    # Tuples of integers hash alike in every process, and several times faster than any digest of their text.
    term_marks = {source: digest(text.encode()) for source, text in terms.items()}
    marks = [hash((one.seq, term_marks[one.source])) for one in observations]
    for node, (_, left, right, rule, evidence) in grouping.placed_by.items():
        marks[node] = hash((marks[node], observations[left + right - node].seq, crc32(f"{rule} {evidence}".encode())))

    entity_of: list[str | None] = [None] * len(observations)
    changed = []
    created = joined = 0
    for identity, members in zip(identities.current, grouping.clusters, strict=True):
        for node in members:
            entity_of[node] = identity.id
        fingerprint = hash(tuple(map(marks.__getitem__, members)))
        before = fingerprints.get(identity.id)
        if before == fingerprint:
            del fingerprints[identity.id]
            continue
        changed.append((identity, members, fingerprint))
        created += before is None
        joined += before is not None and any(records[node] not in previous for node in members)

    def entity_rows() -> Iterator[tuple[Any, ...]]:
        for identity, members, fingerprint in changed:
            title, sources, tlp, golden, provenance, owning_group = describe(members)
            yield (
                *(identity.id, identity.anchor, _timestamp(identity.issued_at), _timestamp(now), fingerprint),
                *(len(members), entity_type, title, array(sources), tlp.value),
                *(json_text(golden), json_text(provenance), owning_group),
            )

    # What is left in `fingerprints` has changed or gone.
    db.execute("delete from members where entity_id = any(%s::uuid[])", [array(fingerprints)])
    db.execute("delete from entities where id = any(%s::uuid[])", [array(fingerprints)])
    copy_rows(db, "entities", _ENTITY_COLUMNS, entity_rows())
    member_rows = ((identity.id, entity_type, *member(node)) for identity, members, _ in changed for node in members)
    copy_rows(db, "members", _MEMBER_COLUMNS, member_rows)
    _retire(db, entity_type, identities.retired, within)
    stored = value(db, "select reltuples from pg_class where oid = 'entities'::regclass")
    # A new type can be a small share of the table, and still mislead the planner.
    if len(changed) > min(stored / 5, 10_000):
        analyze(db, "entities", "members")
    return Published([identity.id for identity in identities.current], entity_of, created, joined)


def publish_links(db: Database, scope: str, links: Iterable[tuple[str, Link]]) -> None:
    """Replace a scope's links, each given with its entity type. Of several alike, the first is kept."""
    writing_as(db, scope)
    unique: dict[str, tuple[Any, ...]] = {}
    for entity_type, link in links:
        link_id = make_id("link", f"{link.type}:{link.from_id}:{link.to_id}")
        unique.setdefault(link_id, (link_id, entity_type, *link))
    sync_rows(db, "links", scope, ("id", "entity_type", *Link._fields), unique.values())


def publish_skips(db: Database, scope: str, skipped: Iterable[tuple[Observation, str]]) -> None:
    values = ((observation.record_id, observation.seq, reason) for observation, reason in skipped)
    sync_rows(db, "skips", scope, ("id", "observation", "reason"), values)


def mark_changed(db: Database, ids: Iterable[str]) -> None:
    db.execute("update entities set changed_at = (select publication_time()) where id = any(%s::uuid[])", [array(ids)])


def declare_types(db: Database, scope: str, entity_types: Iterable[str]) -> None:
    query = "insert into entity_types select unnest(%s::text[]), %s on conflict do nothing"
    db.execute(query, [list(entity_types), scope])


def distrust(db: Database, scope: str) -> None:
    """Make the next publication rewrite every row that a scope derives. Issued ids stay."""
    own = "in (select type from entity_types where scope = %s)"
    db.execute(f"update entities set fingerprint = 0 where type {own}", [scope])
    orphaned = "not exists (select from entities e where e.id = entity_id)"
    db.execute(f"delete from members where entity_type {own} and {orphaned}", [scope])
    synced = """select table_name from information_schema.columns join information_schema.tables t
        using (table_schema, table_name) where table_schema = current_schema() and t.table_type = 'BASE TABLE'
        and column_name in ('scope', 'fingerprint') group by 1 having count(*) = 2"""
    for table in column(db, synced):
        db.execute(f"update {table} set fingerprint = 0 where scope = %s", [scope])


def placements(db: Database, entity_type: str) -> dict[str, tuple[str, str, str | None]]:
    """Record id to its entity's id and title, and the rule that placed it."""
    query = """select record_id, entity_id, title, rule from members m join entities e on e.id = m.entity_id
        where m.entity_type = %s"""
    return {found[0]: found[1:] for found in db.execute(query, [entity_type]).fetchall()}


def _among(name: str, within: Collection[str] | None) -> str:
    return "" if within is None else f"and {name} = any(%(within)s::uuid[])"


def _issued(db: Database, entity_type: str, within: Collection[str] | None) -> tuple[list[Issued], dict[str, int]]:
    query = f"""select date_part('epoch', issued_at), id, anchor, fingerprint from entities
        where type = %(type)s {_among("id", within)}
        union all select date_part('epoch', issued_at), id, anchor, null from retired_ids where {_retired(within)}"""
    found = db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    return [Issued(*one[:3]) for one in found], {one[1]: one[3] for one in found if one[3] is not None}


def _retired(within: Collection[str] | None) -> str:
    """An id that redirects nowhere can come back with its record, so a partial publication needs it too."""
    return f"type = %(type)s and (redirect is null or true {_among('redirect', within)})"


def _retire(
    db: Database, entity_type: str, retired: list[tuple[Issued, str | None]], within: Collection[str] | None
) -> None:
    query = f"select id, redirect from retired_ids where {_retired(within)}"
    stored: dict[str, str | None] = dict(
        db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    )
    wanted = {one.id: redirect for one, redirect in retired}
    outdated = stored.items() - wanted.items()
    db.execute("delete from retired_ids where id = any(%s::uuid[])", [array(old for old, _ in outdated)])
    values = (
        (one.id, entity_type, one.anchor, _timestamp(one.issued_at), redirect)
        for one, redirect in retired
        if (one.id, redirect) not in stored.items()
    )
    copy_rows(db, "retired_ids", ("id", "type", "anchor", "issued_at", "redirect"), values)


@cache
def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
