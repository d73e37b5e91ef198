"""The sources, the fetch log and the list of leak-site hosts."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.rules.periods import LATEST as LATEST
from threatres.collect.rules.periods import Progress
from threatres.sources.declaration import Source
from threatres.store.database import Database, Row, column, rows, value

FILE = "file"


class Fetch(NamedTuple):
    source: str
    period: str
    location: str
    hosts: Sequence[str] = ()
    as_of: datetime | None = None
    may_be_empty: bool = False
    completes_period: bool = True


def register_sources(db: Database, sources: Iterable[Source]) -> None:
    terms = ("title", "kind", "asset_group", "licence", "credit", "reliability", "redistributable", "tlp", "copies")
    db.cursor().executemany(
        f"""insert into sources (name, {", ".join(terms)}) values (%s{", %s" * len(terms)})
        on conflict (name) do update set {", ".join(f"{term} = excluded.{term}" for term in terms)}
        where sources.* is distinct from excluded.*""",
        [
            (
                s.name,
                s.title,
                s.kind,
                s.group,
                s.licence,
                s.credit,
                s.reliability,
                s.redistributable,
                s.tlp.value,
                [*s.copies],
            )
            for s in sources
        ],
    )


def stored_sources(db: Database) -> dict[str, Row]:
    return {source["name"]: source for source in rows(db, "select * from sources order by name")}


def log_fetch(db: Database, fetch: Fetch, payload: str | None = None, size: int = 0, error: str | None = None) -> int:
    with db.transaction():
        if payload:
            db.execute("insert into payloads (sha256, size) values (%s, %s) on conflict do nothing", [payload, size])
        fetch_id: int = value(
            db,
            f"""insert into fetches ({", ".join(Fetch._fields)}, payload, error)
            values ({"%s, " * len(fetch)} %s, %s) returning id""",
            [*fetch._replace(hosts=list(fetch.hosts)), payload, error],
        )
    return fetch_id


def arrival(db: Database, fetch_id: int) -> Row:
    return rows(db, "select records, rejected, error from arrivals where id = %s", [fetch_id])[0]


def progress(db: Database, source: Source) -> Progress:
    is_window = source.endpoint and not source.endpoint.whole_list
    return Progress(datetime.now(UTC), completed_periods(db, source.name), _gaps(db, source.name) if is_window else [])


def completed_periods(db: Database, source: str) -> dict[str, datetime]:
    """When each period last arrived whole."""
    query = """select period, max(fetched_at) from arrivals
        where source = %s and error is null and completes_period group by period"""
    return dict(db.execute(query, [source]).fetchall())


def failed_periods(db: Database, source: str) -> set[str]:
    query = "select distinct period from arrivals where source = %s and error is not null"
    return set(column(db, query, [source]))


def _gaps(db: Database, source: str) -> list[tuple[datetime, datetime]]:
    """The times of two polls in a row that share no record, so that others may have come and gone between them."""
    query = """select before, fetched_at from (
            select fetched_at, lag(fetched_at) over polls as before, holds && lag(holds) over polls as joined
            from arrivals where source = %s and period = %s and completes_period and error is null and records > 0
            window polls as (order by id)
        ) polls where not joined"""
    return db.execute(query, [source, LATEST]).fetchall()


def records_in(db: Database, source: str, payload: str) -> int:
    """Identical rows count once."""
    return int(value(db, "select records from parses where (source, payload) = (%s, %s)", [source, payload]))


def first_location(db: Database, source: str, payload: str) -> str:
    query = "select location from fetches where source = %s and payload = %s order by id limit 1"
    return str(value(db, query, [source, payload]))


def last_request_at(db: Database, source: str) -> datetime | None:
    moment: datetime | None = value(
        db, "select max(fetched_at) from fetches where source = %s and hosts <> '{}'", [source]
    )
    return moment


def payloads_of(db: Database, source: str, days: tuple[date, date] = (date.min, date.max)) -> list[str]:
    """A source's payloads, in order of arrival, that were received on the given days."""
    query = """select payload from fetches where source = %s and payload is not null
        and fetched_at::date between %s and %s group by payload order by min(id)"""
    return column(db, query, [source, *days])


def unparsed_payloads(db: Database) -> list[tuple[str, str]]:
    """Source and payload of what an interrupted run archived and did not get to parse."""
    query = """select source, payload from fetches f where payload is not null
        and not exists (select from parses p where (p.source, p.payload) = (f.source, f.payload))
        group by source, payload order by min(id)"""
    return db.execute(query).fetchall()


def all_payloads(db: Database) -> list[str]:
    return column(db, "select sha256 from payloads")


def contacted_hosts(db: Database) -> list[tuple[str, str]]:
    """Each source with each host that it really contacted."""
    return db.execute("select distinct source, unnest(hosts) from fetches").fetchall()


def leak_hosts(db: Database) -> set[str]:
    return set(column(db, "select host from leak_hosts"))


def add_leak_hosts(db: Database, source: str, hosts: Iterable[str]) -> None:
    query = "insert into leak_hosts (host, source) select unnest(%s::text[]), %s on conflict do nothing"
    db.execute(query, [sorted(hosts), source])
