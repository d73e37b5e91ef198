"""Looks up listings and ties by key. Only the current version of each record counts."""

from collections.abc import Collection

from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.organisations.model.listings import INDEX_VERSION, IndexedListing, ListedValues, StoredListing
from threatres.organisations.model.ties import IndexedTie, Relation, SourcedTie, TieEnd
from threatres.store.database import Database, Parameters, array, columns_of, value
from threatres.store.visibility import own_marking

_IS_CURRENT = "not exists (select from superseded x where x.seq = t.seq)"
_MARKING = f"greatest(s.tlp, (select {own_marking('o')} from observations o where o.seq = t.seq))"
# `offset 0` keeps one index look-up for each key, where the planner would read the whole table for a long list.
_LISTINGS = f"""select t.record_id, t.source, s.title, {_MARKING}, {columns_of(IndexedListing, "t")} from (
        select k.seq from unnest(%(keys)s::text[]) wanted,
            lateral (select seq from listing_keys where key = wanted offset 0) k
        union select seq from listings where record_id = any(%(records)s::uuid[])
    ) found join listings t using (seq) join sources s on s.name = t.source
    where {_IS_CURRENT} order by s.reliability, t.record_id"""
# A list can refer to a listing that it does not hold. Such an end is known only by its name.
_TIES = f"""select t.source, case when s.kind = 'reference' then s.title else 'a record in ' || s.title end,
        {_MARKING}, t.record_id, t.relation, t.since, t.until,
        t.left_name, t.left_key, t.left_domain, t.left_record, t.right_name, t.right_key, t.right_domain,
        case when t.right_record = t.record_id or exists (select from listings l where l.record_id = t.right_record)
            then t.right_record end
    from ties t join sources s on s.name = t.source
    where {_IS_CURRENT} and ({{}}) order by s.reliability, t.record_id, t.right_name, t.relation, t.until"""
_HAS_END = """t.left_record = any(%(records)s::uuid[]) or t.right_record = any(%(records)s::uuid[])
    or t.left_record is null and t.left_key = any(%(keys)s) or t.right_key = any(%(keys)s)
    or t.right_domain <> '' and t.right_domain = any(%(keys)s)"""
# Every reader sees the values that lists fill in, so only TLP:CLEAR lists give them.
_PUBLIC_LISTINGS = f"listings t join sources s on s.name = t.source and s.tlp = 'clear' and {_IS_CURRENT}"
_AGREED = ", ".join(
    f"case when min(nullif({name}, '')) = max({name}) then max({name}) else '' end" for name in ListedValues._fields
)
_END_LENGTH = len(TieEnd._fields)


def listings_with(db: Database, keys: Collection[str], records: Collection[str] = ()) -> list[StoredListing]:
    """The listings that have one of these name keys or domains, or one of these record ids. Most reliable first."""
    found = db.execute(_LISTINGS, {"keys": list(keys), "records": array(records)}, prepare=False)
    return [
        StoredListing(record_id, source, title, Tlp(tlp), IndexedListing(*listing))
        for record_id, source, title, tlp, *listing in found
    ]


def ties_with(db: Database, keys: Collection[str], records: Collection[str]) -> list[SourcedTie]:
    """The ties with an end that has one of these name keys, domains or record ids. Most reliable first."""
    return _ties(db, _HAS_END, {"keys": list(keys), "records": array(records)})


def ties_in_reports(db: Database) -> list[SourcedTie]:
    """Those that the words of incident records state."""
    return _ties(db, "s.asset_group = %s", [INCIDENTS])


def _ties(db: Database, condition: str, parameters: Parameters) -> list[SourcedTie]:
    found = db.execute(_TIES.format(condition), parameters, prepare=False)
    return [
        SourcedTie(
            IndexedTie(Relation(relation), since, until, TieEnd(*ends[:_END_LENGTH]), TieEnd(*ends[_END_LENGTH:])),
            source,
            title,
            Tlp(tlp),
            record_id,
        )
        for source, title, tlp, record_id, relation, since, until, *ends in found
    ]


def values_by_key(db: Database, keys: Collection[str]) -> dict[str, ListedValues]:
    """The country, region and sector that the lists give for each of these name keys and domains."""
    if not value(db, "select true from listings limit 1"):
        return {}
    query = f"""select key, {_AGREED} from {_PUBLIC_LISTINGS} join listing_keys using (seq)
        where key = any(string_to_array(%s, chr(10))) group by key"""
    return {key: ListedValues(*values) for key, *values in db.execute(query, ["\n".join(keys)], prepare=False)}


def last_listing(db: Database) -> int | None:
    """The newest observation that has been indexed as a listing."""
    last: int | None = value(db, "select max(seq) from listings")
    return last


def listed_values_state(db: Database) -> object:
    """Changes when `values_by_key` could give another answer."""
    query = f"select count(*), sum(seq), sum(length(country || region || sector)) from {_PUBLIC_LISTINGS}"
    return INDEX_VERSION, db.execute(query).fetchone()
