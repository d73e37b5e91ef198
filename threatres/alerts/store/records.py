"""What alerts need to know about records, beyond what screening reads."""

from collections.abc import Iterable

from threatres.alerts.rules.records import Arrival, RecordDetails
from threatres.incidents.store.bookmarks import bookmark_state
from threatres.model.markings import Tlp
from threatres.store.database import Database, array, column, fetch_all, value
from threatres.store.visibility import own_marking

_STATES_THE_SAME = " and ".join(
    f"earlier.fields -> '{field}' is not distinct from o.fields -> '{field}'"
    for field in ("name", "domain", "actor", "reported")
)


def arrivals(db: Database, records: Iterable[str]) -> list[Arrival]:
    """Of those of these records that are current."""
    # `offset 0` forces one index look-up for each record.
    query = rf"""with first_versions as materialized (
            select o.record_id, o.seq, first.* from unnest(%s::uuid[]) wanted (id),
                lateral (select * from observations o where record_id = wanted.id
                    and exists (select from normalized n where n.seq = o.seq offset 0) offset 0) o,
                lateral (select seq as first_seq, collected_at, source, payload from observations earlier
                    where earlier.record_id = o.record_id and {_STATES_THE_SAME} order by seq limit 1) first
        ), first_fetches as materialized (
            select source, payload, f.* from (select distinct source, payload from first_versions) p, lateral (
                select date_part('epoch', fetched_at) as fetched_at, period = 'history'
                    or period ~ '^\d{{4}}-\d\d$' and period < to_char(fetched_at - interval '7 days', 'YYYY-MM')
                    as is_past_period
                from fetches f where (f.source, f.payload) = (p.source, p.payload) order by f.id limit 1) f
        )
        select record_id, seq, first_seq, collected_at::date as first_seen, fetched_at, is_past_period, source_start
        from first_versions join first_fetches using (source, payload)
            join (select source, min(lower(holds)) as source_start from parses group by source) s using (source)"""
    return fetch_all(db, Arrival, query, [array(records)])


def awaiting_resolve(db: Database, records: Iterable[str]) -> set[str]:
    """Those of these records whose current version is not the one that was resolved."""
    query = """select id from unnest(%s::uuid[]) wanted (id),
            lateral (select observation from members where record_id = id and entity_type = 'event' offset 0) m
        where not exists (select from normalized n where n.seq = m.observation offset 0)"""
    return set(column(db, query, [array(records)]))


def marked_above(db: Database, records: Iterable[str], clearance: Tlp) -> set[str]:
    """Those of these records whose current version has a higher marking of its own."""
    query = f"""select record_id from current_observations o
        where record_id = any(%s::uuid[]) and fields ->> 'tlp' is not null and {own_marking("o")} > %s"""
    return set(column(db, query, [array(records), clearance.value]))


def collected_at(db: Database, observation: int) -> float:
    """In seconds since 1970; 0 when there is no such observation."""
    query = "select date_part('epoch', collected_at) from observations where seq = %s"
    return float(value(db, query, [observation]) or 0)


def last_normalized(db: Database) -> int:
    return int(value(db, "select coalesce(max(seq), 0) from normalized"))


def has_unnormalized(db: Database) -> bool:
    """Whether any record has come, gone or changed its version since records were last normalised."""
    return bookmark_state(db, "normalize") != bookmark_state(db, None)


def details(db: Database, observations: Iterable[int]) -> dict[int, RecordDetails]:
    """By observation. `event_id` is None where the reader may not see the incident."""
    query = """select n.seq, incident_type, data_types, (o.fields ->> 'affected')::bigint as affected, affected_unit,
            (select id from events where id = (
                select entity_id from members m where (m.record_id, entity_type) = (n.record_id, 'event'))) as event_id
        from normalized n join observations o using (seq) where seq = any(%s::bigint[])"""
    return {found.seq: found for found in fetch_all(db, RecordDetails, query, [array(observations)])}
