"""The sources, the fetch log and the list of leak-site hosts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.collect.model import Arrival, PeriodLog, Severity, Validators
from threatres.collect.rules.periods import FILE as FILE
from threatres.collect.rules.periods import INDEX, Progress
from threatres.collect.rules.periods import LATEST as LATEST
from threatres.collect.store.versions import storable
from threatres.model.sources import StoredSource
from threatres.settings import Settings
from threatres.sources.declaration import ListedPeriod, Listing, Source
from threatres.store.database import Database, column, columns_of, fetch_all, fetch_first, fetch_one, json_text, value
from threatres.store.source_terms import restrict_sources

# A fetch that failed has no parse, and so no counts.
ARRIVAL_COLUMNS = """source, period, location, fetched_at, completes_period, error, severity,
    coalesce(records, 0) as records, coalesce(rejected, 0) as rejected,
    coalesce(unknown_fields, '{}') as unknown_fields, coalesce(filled, '{}') as filled,
    coalesce((select notes from parses p where (p.source, p.payload) = (arrival.source, arrival.payload)), '{}')
        as notes"""


class Fetch(NamedTuple):
    """One reply, imported file or failed attempt. The table `fetches` explains each column."""

    source: str
    period: str
    location: str
    hosts: Sequence[str] = ()
    as_of: datetime | None = None
    may_be_empty: bool = False
    completes_period: bool = True
    severity: Severity = "failed"
    address_digest: str = ""
    etag: str = ""
    last_modified: str = ""
    listing: Listing | None = None


class EarlierReply(NamedTuple):
    payload: str
    address_digest: str
    etag: str
    last_modified: str

    @property
    def validators(self) -> Validators:
        return Validators(self.etag, self.last_modified)


def register_sources(db: Database, sources: Iterable[Source], settings: Settings) -> None:
    """Store each source's terms, or the stricter ones that the settings file has gained since it was read."""
    columns = [field.name for field in fields(StoredSource)]
    query = f"""insert into sources ({", ".join(columns)}) values ({", ".join(f"%({name})s" for name in columns)})
        on conflict (name) do update set {", ".join(f"{name} = excluded.{name}" for name in columns)}
        where sources.* is distinct from excluded.*"""
    with db.transaction():
        db.cursor().executemany(query, [vars(_as_stored(source)) | {"tlp": source.tlp.value} for source in sources])
        restrict_sources(db, Settings(home=settings.home))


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


def groups_with_records(db: Database) -> set[str]:
    query = "select distinct asset_group from sources where name in (select source from parses where records > 0)"
    return set(column(db, query))


def stored_sources(db: Database) -> dict[str, StoredSource]:
    query = f"select {columns_of(StoredSource)} from sources order by name"
    return {source.name: source for source in fetch_all(db, StoredSource, query)}


def log_fetch(db: Database, fetch: Fetch, payload: str | None = None, size: int = 0, error: str | None = None) -> int:
    listing = json_text(asdict(fetch.listing)) if fetch.listing else None
    row = fetch._asdict() | {"hosts": list(fetch.hosts), "listing": listing, "payload": payload}
    with db.transaction():
        if payload:
            db.execute("insert into payloads (sha256, size) values (%s, %s) on conflict do nothing", [payload, size])
        fetch_id: int = value(
            db,
            f"""insert into fetches ({", ".join(row)}, error) values ({"%s, " * len(row)} %s) returning id""",
            storable([*row.values(), error]),
        )
    return fetch_id


def arrival(db: Database, fetch_id: int) -> Arrival:
    return fetch_one(db, Arrival, f"select {ARRIVAL_COLUMNS} from arrivals arrival where id = %s", [fetch_id])


def progress(db: Database, source: Source) -> Progress:
    endpoint, name = source.endpoint, source.name
    return Progress(
        now=datetime.now(UTC),
        periods=period_logs(db, name),
        gaps=_gaps(db, name) if endpoint and not endpoint.whole_list else [],
        listing=_listing(db, name) if endpoint and endpoint.index else Listing(),
    )


def period_logs(db: Database, source: str) -> dict[str, PeriodLog]:
    """Each period that was ever requested. The pages of one try are added up."""
    query = """with pages as (
            select id, period, fetched_at, completes_period, records, rejected, error, severity, address_digest,
                count(*) filter (where completes_period or error is not null) over (
                    partition by period order by id rows between unbounded preceding and 1 preceding) as try
            from arrivals where source = %s
        ), arrived as (
            select distinct on (period) period, try, max(fetched_at) as arrived_at, sum(records)::int as records,
                sum(rejected)::int as quarantined, max(address_digest) as address_digest
            from pages group by period, try having bool_or(completes_period) and count(error) = 0
            order by period, try desc
        ), failed as (
            select distinct on (period) period, count(*) over (partition by period) as failures,
                fetched_at as failed_at, error, severity
            from pages left join arrived using (period)
            where error is not null and pages.try > coalesce(arrived.try, -1)
            order by period, id desc
        )
        select period, arrived_at, coalesce(records, 0) as records, coalesce(quarantined, 0) as quarantined,
            coalesce(address_digest, '') as address_digest, coalesce(failures, 0) as failures, failed_at,
            coalesce(error, '') as cause, coalesce(severity, 'failed') as severity
        from arrived full join failed using (period) order by period"""
    return {log.period: log for log in fetch_all(db, PeriodLog, query, [source])}


def _listing(db: Database, source: str) -> Listing:
    query = "select listing from fetches where source = %s and period = %s and error is null order by id desc limit 1"
    stored = value(db, query, [source, INDEX])
    return Listing(tuple(ListedPeriod(**row) for row in stored["periods"]), stored["total"]) if stored else Listing()


def earlier_reply(db: Database, source: str, period: str) -> EarlierReply | None:
    """The last reply for a period that brought data."""
    query = f"""select {columns_of(EarlierReply)} from arrivals
        where source = %s and period = %s and error is null order by id desc limit 1"""
    return fetch_first(db, EarlierReply, query, [source, period])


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
    """A source's payloads, in order of arrival, that were received on the given days. Its index is left out."""
    query = """select payload from fetches where source = %s and payload is not null and listing is null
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
