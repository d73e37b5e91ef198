"""What each source adds to the published events."""

from collections.abc import Sequence

from threatres.store.database import Database, Row, rows

_SCORES = """
with visible as materialized (
    select id, sources from events where not sources && %(hidden)s::text[]
), stated as materialized (
    select m.entity_id, o.source, s.kind, s.copies, o.fields ->> 'reported' as reported
    from visible v
    join members m on m.entity_id = v.id
    join observations o on o.seq = m.observation
    join sources s on s.name = o.source
    where cardinality(v.sources) > 1 and length(o.fields ->> 'reported') >= 10
), firsts as materialized (
    select entity_id, source, kind, min(left(reported, 10))::date as day from stated group by 1, 2, 3
), leads as (
    select a.source, min(b.day) - a.day as days
    from firsts a join firsts b on b.entity_id = a.entity_id and b.kind = a.kind and b.source <> a.source
    group by a.entity_id, a.source, a.day
), early as (
    select source, count(*) as compared, count(*) filter (where days > 0) as first,
        count(*) filter (where days < 0) as later, percentile_cont(0.5) within group (order by days) as median_lead_days
    from leads group by source
), echoes as materialized (
    select distinct a.entity_id, a.source, b.source as origin, b.source = any(a.copies) as declared
    from stated a join stated b on b.entity_id = a.entity_id and b.reported = a.reported and b.source <> a.source
    where b.source = any(a.copies) or (length(a.reported) > 10 and a.source <> all(b.copies))
), copying as (
    select source, count(distinct entity_id) as copied, coalesce(
        mode() within group (order by origin) filter (where declared), mode() within group (order by origin)
    ) as mostly_from
    from echoes group by source
), reach as (
    select source, count(*) as events, count(*) filter (where cardinality(sources) = 1) as only_here
    from visible, unnest(sources) source group by source
)
select source, title, kind, events, only_here, coalesce(compared, 0) as compared, coalesce(first, 0) as first,
    coalesce(later, 0) as later, median_lead_days, coalesce(copied, 0) as copied, mostly_from
from reach join sources on name = source left join early using (source) left join copying using (source)
order by only_here desc, source"""


def scores(db: Database, hidden: Sequence[str]) -> list[Row]:
    """Events that hold a record of a hidden source are left out."""
    return rows(db, _SCORES, {"hidden": list(hidden)})
