"""Which version of each record counts.

A reply, or a file with `--as-of`, was true at a known time. Any other file was saved at some time after the date of
its newest record. A statement that is clearly older than another is set aside, and of the rest the last to arrive wins.
"""

from datetime import timedelta

from threatres.store.database import Database, exclusive, value

# How long after its newest record a catalogue's file may have been saved. Files that are closer have no clear order.
UNCLEAR_ORDER = timedelta(days=21)

# Whether a later file than the fetch `f` has another version of the newest record of its parse `p`.
_NEWEST_IS_REVISED = """exists (
    select from observations o join parses other on other.source = f.source and other.holds @> o.seq
        join fetches later on (later.source, later.payload) = (other.source, other.payload)
    where o.record_id = p.newest_record and not p.holds @> o.seq and later.id > f.id)"""

# Where the date is part of the key, correcting it makes another record of the same name. Names have no index, so
# `offset 0` keeps that search to the later files that only the newest record makes look older.
_NEWEST_IS_REDATED = """exists (
    select from parses other join fetches later using (source, payload)
    where source = f.source and later.id > f.id and other.newest + %(unclear)s < p.newest
        and other.newest + %(unclear)s >= p.newest_of_others and exists (
            select from observations newest join observations o on o.fields -> 'name' = newest.fields -> 'name'
            where newest.record_id = p.newest_record and o.source = f.source and other.holds @> o.seq
                and not exists (select from observations held where record_id = o.record_id and p.holds @> held.seq)
            offset 0))"""

# Each time that a payload was stated, with the earliest and the latest time at which it can have been true.
_STATEMENTS = f"""select max(f.id) as id, p.holds + '{{}}' as holds,
        max(coalesce(f.as_of, case when corrected then p.newest_of_others else p.newest end, '-infinity')) as earliest,
        max(coalesce(f.as_of, p.newest + case when s.kind = 'reference' then '0' else %(unclear)s end, f.fetched_at))
            as latest
    from fetches f join parses p using (source, payload) join sources s on s.name = f.source,
        -- A file is not dated by its newest record when a later file has corrected that record.
        lateral (select f.as_of is null and s.kind <> 'reference'
            and ({_NEWEST_IS_REVISED} or {_NEWEST_IS_REDATED}) as corrected) _
    where f.source = %(source)s
    group by p.payload, p.holds, case when f.period = 'file' then f.id end"""


def choose_current_versions(db: Database, source: str, after_reparse: bool = False) -> int:
    """Mark every version of a record as superseded, except the one that counts. Returns how many marks changed.

    Only parsing a payload again can leave an observation in no payload, so only then are all of them looked at.
    """
    query = f"""with held as materialized (
            select coalesce(range_agg(holds), '{{}}') as seqs from parses where source = %(source)s
        ), statements as materialized ({_STATEMENTS}
        ), versions as (
            select record_id, seq, max((select max(earliest) from statements where holds @> o.seq))
                over (partition by record_id) as record_time
            from observations o
            where record_id in (select record_id from observations where source = %(source)s and revises)
        ), ranked as (
            select seq, row_number() over (
                partition by record_id
                order by (select max(id) from statements where holds @> v.seq and latest >= v.record_time)
                    desc nulls last, seq desc
            ) as rank
            from versions v
        ), outdated as (
            select seq from ranked where rank > 1
            union select seq from {"observations" if after_reparse else "superseded"}, held
                where source = %(source)s and not seqs @> seq
        ), restored as (
            delete from superseded s
            where source = %(source)s and not exists (select from outdated o where o.seq = s.seq) returning seq
        ), marked as (
            insert into superseded select seq, %(source)s from outdated on conflict do nothing returning seq
        )
        select (select count(*) from restored) + (select count(*) from marked)"""
    with exclusive(db, "observations"):
        changed = db.execute(query, {"source": source, "unclear": UNCLEAR_ORDER}, prepare=False)
        return int(changed.fetchall()[0][0])


def superseded_in(db: Database, source: str, payload: str) -> int:
    """How many of a payload's records count in another version."""
    query = """select count(*) from superseded s join parses p using (source)
        where source = %s and p.payload = %s and p.holds @> s.seq"""
    return int(value(db, query, [source, payload]))
