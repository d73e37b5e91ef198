"""What each source adds to the published events."""

from threatres.collect.model import SourceScore
from threatres.store.database import Database, fetch_all

_SCORES = """
with event_sources as materialized (
    select id, sources from events
), stated as materialized (
    select m.entity_id, o.source, s.kind, s.copies, o.fields ->> 'reported' as reported
    from event_sources v
    join members m on m.entity_id = v.id and m.entity_type = 'event'
    join observations o on o.seq = m.observation
    join sources s on s.name = o.source
    where cardinality(v.sources) > 1 and length(o.fields ->> 'reported') >= 10
), leads as (
    select source, min(day) over (
        partition by entity_id, kind rows between unbounded preceding and unbounded following exclude current row
    ) - day as days
    from (select entity_id, kind, source, min(left(reported, 10))::date as day from stated group by 1, 2, 3) firsts
), earliness as (
    select source, count(*) as compared, count(*) filter (where days > 0) as first,
        count(*) filter (where days < 0) as later, percentile_cont(0.5) within group (order by days) as median_lead_days
    from leads where days is not null group by source
), copied_reports as materialized (
    select distinct a.entity_id, a.source, b.source as origin, b.source = any(a.copies) as declared
    from stated a join stated b on b.entity_id = a.entity_id and b.reported = a.reported and b.source <> a.source
    where b.source = any(a.copies) or (length(a.reported) > 10 and a.source <> all(b.copies))
), copying as (
    select source, count(distinct entity_id) as copied, coalesce(
        mode() within group (order by origin) filter (where declared), mode() within group (order by origin)
    ) as mostly_from
    from copied_reports group by source
), totals as (
    select source, count(*) as events, count(*) filter (where cardinality(sources) = 1) as only_here
    from event_sources, unnest(sources) source group by source
)
select source, title, kind, events, only_here, coalesce(compared, 0) as compared, coalesce(first, 0) as first,
    coalesce(later, 0) as later, median_lead_days, coalesce(copied, 0) as copied, mostly_from
from totals join sources on name = source left join earliness using (source) left join copying using (source)
where source <> all(partly_hidden_sources()) order by only_here desc, source"""


def scorecard(db: Database) -> list[SourceScore]:
    """For each source: what only it reports, how early it is, and how much it copies."""
    return fetch_all(db, SourceScore, _SCORES)
