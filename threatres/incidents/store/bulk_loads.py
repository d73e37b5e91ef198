"""Finds the bulk loads among the claims."""

from threatres.incidents.model.bulk_loads import BulkLoad
from threatres.store.database import Database, fetch_all

_FEWEST_NAMES = 20


def bulk_loads(db: Database, after_observation: int = 0) -> list[BulkLoad]:
    """Among the records that are newer than this observation. The largest first."""
    query = f"""with crowded as materialized (
            select actor, date, array_agg(seq) as observations from normalized
            where seq > %s and actor is not null and date_meaning = 'posting' and date_precision in ('day', 'second')
            group by actor, date having count(*) >= {_FEWEST_NAMES}
        )
        select o.source, crowded.actor, crowded.date as day, count(distinct o.fields ->> 'name') as names
        from crowded join observations o on o.seq = any(observations) join sources s on s.name = o.source
        where s.kind = 'claim' group by 1, 2, 3 having count(distinct o.fields ->> 'name') >= {_FEWEST_NAMES}
        order by names desc, day desc, 1, 2"""
    return fetch_all(db, BulkLoad, query, [after_observation])
