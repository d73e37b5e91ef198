"""Publishes a grouping of any entity type: stable ids, members, golden values, links and skips."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from threatres.model.entities import Description, Edge, Grouping, Link
from threatres.model.ids import make_id
from threatres.model.records import Observation
from threatres.resolution.model import PublishedPlacement
from threatres.resolution.rules.identity import Issued, assign_ids, keep_unified_ids, reanchor
from threatres.resolution.store.lineage import writing_as
from threatres.store.database import (
    Database,
    analyze,
    array,
    column,
    copy_rows,
    digest,
    fetch_all,
    is_bulk_write,
    json_text,
    sync_rows,
    value,
)


class _EntityRow(NamedTuple):
    id: str
    anchor: str
    issued_at: str
    changed_at: str
    fingerprint: int
    records: int
    type: str
    title: str
    sources: str
    tlp: str
    golden: str
    provenance: str
    owning_group: str | None


class _MemberRow(NamedTuple):
    entity_id: str
    entity_type: str
    record_id: str
    observation: int
    rule: str | None = None
    matched: str | None = None
    evidence: str | None = None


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


def holding(db: Database, entity_type: str, record_ids: Collection[str]) -> dict[str, str]:
    """As `membership`, for these records."""
    query = """select record_id, entity_id from unnest(%s::uuid[]) record_id join members using (record_id)
        where entity_type = %s"""
    return dict(db.execute(query, [array(record_ids), entity_type]).fetchall())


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
    digest_of: Callable[[list[int]], int] = lambda _: 0,
) -> Published:
    """Write what changed. Call it under the resolver's lock, inside its transaction.

    Positions in `grouping` refer to `observations`. `describe` is called only for changed clusters, so `terms` gives,
    for each source, text that changes whenever its records would be described differently. Pass `previous` to avoid
    reading `membership` again. With `within`, the grouping replaces only the entities that have these ids.
    `keep_unified` lets an entity of several records keep its id whichever record joins or leaves it. `digest_of`
    gives a number that changes when a cluster would be described differently for any other reason.
    """
    previous = membership(db, entity_type, within) if previous is None else previous
    issued, fingerprints = _issued(db, entity_type, within)
    records = [observation.record_id for observation in observations]
    clusters = [[records[node] for node in members] for members in grouping.clusters]
    now = float(value(db, "select date_part('epoch', publication_time())"))
    issued = reanchor(issued, previous, [records[node] for node in sorted(chain(*grouping.clusters))])
    issued, preferred = keep_unified_ids(issued, previous, clusters) if keep_unified else (issued, set())
    identities = assign_ids(entity_type, clusters, issued, now, preferred)
    taken: set[str] = set()
    while within is not None and (clashes := _in_use(db, set(identities.current).difference(issued))):
        taken |= clashes
        identities = assign_ids(entity_type, clusters, issued, now, preferred, taken)

    def member_row(entity_id: str, node: int) -> _MemberRow:
        record_id, seq = records[node], observations[node].seq
        if not (edge := grouping.placed_by.get(node)):
            return _MemberRow(entity_id, entity_type, record_id, seq)
        matched = records[_other_end(edge, node)]
        return _MemberRow(entity_id, entity_type, record_id, seq, edge.rule, matched, edge.evidence)

    # Tuples of integers hash alike in every process, and several times faster than any digest of their text.
    term_hashes = {source: digest(text.encode()) for source, text in terms.items()}
    record_hashes = [hash((observation.seq, term_hashes[observation.source])) for observation in observations]
    for node, edge in grouping.placed_by.items():
        evidence_hash = crc32(f"{edge.rule} {edge.evidence}".encode())
        record_hashes[node] = hash((record_hashes[node], observations[_other_end(edge, node)].seq, evidence_hash))

    entity_of: list[str | None] = [None] * len(observations)
    changed = []
    created = joined = 0
    for identity, members in zip(identities.current, grouping.clusters, strict=True):
        for node in members:
            entity_of[node] = identity.id
        fingerprint = hash((digest_of(members), *map(record_hashes.__getitem__, members)))
        before = fingerprints.get(identity.id)
        if before == fingerprint:
            del fingerprints[identity.id]
            continue
        changed.append((identity, members, fingerprint))
        created += before is None
        joined += before is not None and any(records[node] not in previous for node in members)

    def entity_rows() -> Iterator[_EntityRow]:
        for identity, members, fingerprint in changed:
            description = describe(members)
            yield _EntityRow(
                id=identity.id,
                anchor=identity.anchor,
                issued_at=_timestamp(identity.issued_at),
                changed_at=_timestamp(now),
                fingerprint=fingerprint,
                records=len(members),
                type=entity_type,
                title=description.title,
                sources=array(description.sources),
                tlp=description.tlp.value,
                golden=json_text(description.golden),
                provenance=json_text(description.provenance),
                owning_group=description.owning_group,
            )

    # What is left in `fingerprints` has changed or gone.
    db.execute("delete from members where entity_id = any(%s::uuid[])", [array(fingerprints)])
    db.execute("delete from entities where id = any(%s::uuid[])", [array(fingerprints)])
    copy_rows(db, "entities", _EntityRow._fields, entity_rows())
    member_rows = (member_row(identity.id, node) for identity, members, _ in changed for node in members)
    copy_rows(db, "members", _MemberRow._fields, member_rows)
    _retire(db, entity_type, identities.retired, within)
    stored = value(db, "select reltuples from pg_class where oid = 'entities'::regclass")
    if is_bulk_write(len(changed), stored):
        analyze(db, "entities", "members")
    return Published([identity.id for identity in identities.current], entity_of, created, joined)


def publish_links(
    db: Database, scope: str, links: Iterable[tuple[str, Link]], within: Collection[str] | None = None
) -> None:
    """Replace a scope's links, or those from the entities `within`. Of several alike, the first is kept.

    Each link is given with its entity type.
    """
    writing_as(db, scope)
    unique: dict[str, tuple[object, ...]] = {}
    for entity_type, link in links:
        link_id = make_id("link", f"{link.type}:{link.from_id}:{link.to_id}")
        unique.setdefault(link_id, (link_id, entity_type, *link))
    sync_rows(db, "links", scope, ("id", "entity_type", *Link._fields), unique.values(), within, by="from_id")


def publish_skips(
    db: Database, scope: str, skipped: Iterable[tuple[Observation, str]], within: Collection[str] | None = None
) -> None:
    values = ((observation.record_id, observation.seq, reason) for observation, reason in skipped)
    sync_rows(db, "skips", scope, ("id", "observation", "reason"), values, within)


def skip_reasons(db: Database, record_ids: Collection[str]) -> list[str]:
    """The reason of each of these records that was skipped."""
    return column(db, "select reason from skips where id = any(%s::uuid[])", [array(record_ids)])


def mark_changed(db: Database, ids: Iterable[str]) -> None:
    db.execute("update entities set changed_at = (select publication_time()) where id = any(%s::uuid[])", [array(ids)])


def declare_types(db: Database, scope: str, entity_types: Iterable[str]) -> None:
    query = "insert into entity_types select unnest(%s::text[]), %s on conflict do nothing"
    db.execute(query, [list(entity_types), scope])


def invalidate_fingerprints(db: Database, scope: str) -> None:
    """Make the next publication rewrite every row that a scope derives. Issued ids stay."""
    own = "in (select type from entity_types where scope = %s)"
    for table in ("entities", "lower_entities"):
        db.execute(f"update {table} set fingerprint = 0 where type {own}", [scope])
    orphaned = "not exists (select from entities e where e.id = entity_id)"
    db.execute(f"delete from members where entity_type {own} and {orphaned}", [scope])
    synced = """select table_name from information_schema.columns join information_schema.tables t
        using (table_schema, table_name) where table_schema = current_schema() and t.table_type = 'BASE TABLE'
        and column_name in ('scope', 'fingerprint') group by 1 having count(*) = 2"""
    for table in column(db, synced):
        db.execute(f"update {table} set fingerprint = 0 where scope = %s", [scope])


def placements(db: Database, entity_type: str) -> dict[str, PublishedPlacement]:
    """By record id."""
    query = """select record_id, entity_id, title, rule from members m join entities e on e.id = m.entity_id
        where m.entity_type = %s"""
    return {placement.record_id: placement for placement in fetch_all(db, PublishedPlacement, query, [entity_type])}


def _other_end(edge: Edge, node: int) -> int:
    return edge.right if edge.left == node else edge.left


def _among(name: str, within: Collection[str] | None) -> str:
    return "" if within is None else f"and {name} = any(%(within)s::uuid[])"


def _issued(db: Database, entity_type: str, within: Collection[str] | None) -> tuple[list[Issued], dict[str, int]]:
    """Every id that was issued, and the fingerprints of those that still name an entity."""
    query = f"""select date_part('epoch', issued_at), id, anchor, fingerprint from entities
        where type = %(type)s {_among("id", within)}
        union all select date_part('epoch', issued_at), id, anchor, null from retired_ids where {_retired(within)}"""
    found = db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    issued = [Issued(issued_at, entity_id, anchor) for issued_at, entity_id, anchor, _ in found]
    return issued, {entity_id: fingerprint for _, entity_id, _, fingerprint in found if fingerprint is not None}


def _in_use(db: Database, new: Collection[Issued]) -> set[str]:
    """An id that has moved to another record can be in use outside the entities that are being replaced."""
    query = """select id from entities where id = any(%(ids)s::uuid[])
        union all select id from retired_ids where id = any(%(ids)s::uuid[])"""
    return set(column(db, query, {"ids": array(issued.id for issued in new)}))


def _retired(within: Collection[str] | None) -> str:
    """The condition for the retired ids that a publication needs. One with no redirect can return with its record."""
    return f"type = %(type)s and (redirect is null or true {_among('redirect', within)})"


def _retire(
    db: Database, entity_type: str, retired: list[tuple[Issued, str | None]], within: Collection[str] | None
) -> None:
    query = f"select id, redirect from retired_ids where {_retired(within)}"
    stored: dict[str, str | None] = dict(
        db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    )
    wanted = {issued.id: redirect for issued, redirect in retired}
    outdated = stored.items() - wanted.items()
    db.execute("delete from retired_ids where id = any(%s::uuid[])", [array(old for old, _ in outdated)])
    values = (
        (issued.id, entity_type, issued.anchor, _timestamp(issued.issued_at), redirect)
        for issued, redirect in retired
        if (issued.id, redirect) not in stored.items()
    )
    copy_rows(db, "retired_ids", ("id", "type", "anchor", "issued_at", "redirect"), values)


@cache
def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
