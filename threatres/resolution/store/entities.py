"""Reads the published entities of any type, and writes the links and skips around them."""

from collections.abc import Collection, Iterable, Iterator

from threatres.model.entities import Link
from threatres.model.ids import make_id
from threatres.model.records import ObservationHeader
from threatres.resolution.model import PublishedPlacement
from threatres.resolution.store.lineage import writing_as
from threatres.store.database import Database, array, column
from threatres.store.syncing import sync_rows
from threatres.store.write_queue import BATCH_ROWS


def membership(db: Database, entity_type: str, within: Collection[str] | None = None) -> dict[str, str]:
    """Record id to entity id, as last published."""
    query = f"select record_id, entity_id from members where entity_type = %(type)s {among('entity_id', within)}"
    return dict(db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall())


def holding(db: Database, entity_type: str, record_ids: Collection[str]) -> dict[str, str]:
    """As `membership`, for these records."""
    query = """select record_id, entity_id from unnest(%s::uuid[]) record_id join members using (record_id)
        where entity_type = %s"""
    return dict(db.execute(query, [array(record_ids), entity_type]).fetchall())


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
    db: Database, scope: str, skipped: Iterable[tuple[ObservationHeader, str]], within: Collection[str] | None = None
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


def placements(db: Database, entity_type: str) -> Iterator[PublishedPlacement]:
    """Read them all before the connection is used again."""
    query = """select record_id, entity_id, title, rule from members m join entities e on e.id = m.entity_id
        where m.entity_type = %s"""
    return map(PublishedPlacement._make, db.cursor().stream(query, [entity_type], size=BATCH_ROWS))


def among(name: str, within: Collection[str] | None) -> str:
    """The further condition that a column is one of the parameter `within`, unless that is None."""
    return "" if within is None else f"and {name} = any(%(within)s::uuid[])"
