"""The sources, the fetch log and the list of leak-site hosts."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.model import Arrival
from threatres.collect.rules.periods import LATEST as LATEST
from threatres.collect.rules.periods import Progress
from threatres.model.sources import StoredSource
from threatres.sources.declaration import Source
from threatres.store.database import Database, column, columns_of, fetch_all, fetch_one, value

FILE = "file"
# A fetch that failed has no parse, and so no counts.
ARRIVAL_COLUMNS = """source, period, location, fetched_at, completes_period, error,
    coalesce(records, 0) as records, coalesce(rejected, 0) as rejected,
    coalesce(unknown_fields, '{}') as unknown_fields, coalesce(filled, '{}') as filled"""


class Fetch(NamedTuple):
    """One reply, imported file or failed attempt. The table `fetches` explains each column."""

    source: str
    period: str
    location: str
    hosts: Sequence[str] = ()
    as_of: datetime | None = None
    may_be_empty: bool = False
    completes_period: bool = True


def register_sources(db: Database, sources: Iterable[Source]) -> None:
    """Store each source's present terms."""
    columns = [field.name for field in fields(StoredSource)]
    query = f"""insert into sources ({", ".join(columns)}) values ({", ".join(f"%({name})s" for name in columns)})
        on conflict (name) do update set {", ".join(f"{name} = excluded.{name}" for name in columns)}
        where sources.* is distinct from excluded.*"""
    db.cursor().executemany(query, [vars(_as_stored(source)) | {"tlp": source.tlp.value} for source in sources])


def _as_stored(source: Source) -> StoredSource:
    return StoredSource(
        name=source.name,
        title=source.title,
        kind=source.kind,
        asset_group=source.group,
        licence=source.licence,
        credit=source.credit,
        reliability=source.reliability,
        redistributable=source.redistributable,
        tlp=source.tlp,
        copies=list(source.copies),
    )


def stored_sources(db: Database) -> dict[str, StoredSource]:
    query = f"select {columns_of(StoredSource)} from sources order by name"
    return {source.name: source for source in fetch_all(db, StoredSource, query)}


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


def arrival(db: Database, fetch_id: int) -> Arrival:
    return fetch_one(db, Arrival, f"select {ARRIVAL_COLUMNS} from arrivals where id = %s", [fetch_id])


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
    """How many records a payload holds. Identical rows count once."""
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


def payloads_to_parse(db: Database) -> list[tuple[str, str]]:
    """The source and payload of each fetch that an interrupted run did not parse, or that an older parser did."""
    query = """select source, payload from fetches f where payload is not null
        and not exists (select from parses p where (p.source, p.payload) = (f.source, f.payload) and not outdated)
        group by source, payload order by min(id)"""
    return db.execute(query).fetchall()


def keep_parse(db: Database, source: str, payload: str) -> None:
    """Stop asking for a payload to be parsed again. Its bytes may be gone, and then its earlier reading stands."""
    db.execute("update parses set outdated = false where (source, payload) = (%s, %s) and outdated", [source, payload])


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
