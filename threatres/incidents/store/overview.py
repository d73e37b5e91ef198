"""Events counted by time, actor, sector and country."""

from threatres.model.markings import Tlp
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, Row, rows, snapshot


def tallies(db: Database, clearance: Tlp) -> Row:
    """In `periods`, `month` is null for events dated only to a year, and `year` too for undated ones."""
    with snapshot(db):
        hidden = [hidden_sources(db, clearance)]
        visible = "from events where not sources && %s::text[]"

        def by(name: str, key: str) -> list[Row]:
            query = f"""select min(name) as name, sum(events)::int as events from (
                select {name} as name, count(*) as events {visible} and {name} <> '' group by 1
            ) spelled group by {key} order by 2 desc, 1"""
            return rows(db, query, hidden)

        periods = f"""select date_part('year', date)::int as year,
                case when not whole_year then date_part('month', date)::int end as month,
                date_meaning as meaning, sum(events)::int as events
            from (select date, date_precision = 'year' as whole_year, date_meaning, count(*) as events {visible}
                group by 1, 2, 3) days
            group by 1, 2, 3 order by 1, 2, 3"""
        return {
            "periods": rows(db, periods, hidden),
            "actors": by("actor", "name"),
            "sectors": by("sector", "lower(name)"),
            "countries": by("country", "name"),
        }


def incident_sources(db: Database, clearance: Tlp) -> list[Row]:
    query = """select name, title from sources s where kind <> 'reference' and tlp <= %s::tlp
        and exists (select from parses p where p.source = s.name and p.records > 0) order by name"""
    return rows(db, query, [clearance.value])
