"""Watchlists, their suppliers, matches and dismissals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.alerts.model import (
    Dismissal,
    ListedSupplier,
    NewDismissal,
    StoredWatchlist,
    SupplierMatchDetails,
    Watchlist,
)
from threatres.alerts.store.channel_states import ALERT_LOG
from threatres.incidents.store.events import AT_PRECISION
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import DismissedRecords, Finding
from threatres.store.database import (
    Database,
    analyze,
    column,
    columns_of,
    copy_rows,
    fetch_all,
    fetch_first,
    fetch_one,
    value,
)


class MarkedMatch(NamedTuple):
    supplier_key: str
    supplier: Supplier
    finding: Finding
    # The lowest clearance at which this match is found.
    tlp: Tlp


def watchlists(db: Database) -> list[Watchlist]:
    query = """select w.name, w.channels, (select count(*) from suppliers where watchlist = w.name) as suppliers,
            found.hits, found.matched - found.hits as possible, w.imported_at
        from watchlists w, lateral (
            select count(distinct supplier_key) filter (where status = 'hit') as hits,
                count(distinct supplier_key) as matched
            from supplier_matches where watchlist = w.name
        ) found order by w.name"""
    return fetch_all(db, Watchlist, query)


def summary(db: Database, name: str) -> Watchlist:
    return next(watchlist for watchlist in watchlists(db) if watchlist.name == name)


def names(db: Database) -> list[str]:
    return column(db, "select name from watchlists order by name")


def find(db: Database, name: str) -> StoredWatchlist:
    query = f"select {columns_of(StoredWatchlist)} from watchlists where name = %s"
    if found := fetch_first(db, StoredWatchlist, query, [name.replace("\0", "")]):
        return found
    raise NotFound(f"no watchlist {name!r}; the watchlists are: {', '.join(names(db)) or 'none yet'}")


def next_revision(db: Database, name: str) -> int:
    """Create the watchlist if need be, and count an import."""
    query = """insert into watchlists (name) values (%s)
        on conflict (name) do update set revision = watchlists.revision + 1, imported_at = now() returning revision"""
    return int(value(db, query, [name]))


def set_channels(db: Database, name: str, channels: Sequence[str]) -> None:
    db.execute("update watchlists set channels = %s where name = %s", [list(channels), name])
    db.execute("delete from audiences where watchlist = %s and channel <> all(%s)", [name, [ALERT_LOG, *channels]])


def remove(db: Database, name: str) -> None:
    db.execute("delete from watchlists where name = %s", [find(db, name).name])


def suppliers(db: Database, name: str) -> dict[str, ListedSupplier]:
    """By supplier key."""
    query = "select key, revision, names, domains, parents from suppliers where watchlist = %s order by key"
    return {
        key: ListedSupplier(Supplier(*map(tuple, lists)), revision)
        for key, revision, *lists in db.execute(query, [name])
    }


def replace_suppliers(db: Database, name: str, by_key: Mapping[str, ListedSupplier]) -> None:
    db.execute("delete from suppliers where watchlist = %s", [name])
    values = ((name, key, listed.revision, *map(list, listed.supplier)) for key, listed in by_key.items())
    copy_rows(db, "suppliers", ("watchlist", "key", "revision", *Supplier._fields), values)


def replace_matches(db: Database, name: str, found: Iterable[MarkedMatch]) -> None:
    def values(match: MarkedMatch) -> tuple[str, ...]:
        finding, record = match.finding, match.finding.matched
        supplier = name, match.supplier_key, match.supplier.label
        return *supplier, record.record_id, record.name, finding.status, finding.reason, match.tlp.value

    db.execute("delete from supplier_matches where watchlist = %s", [name])
    columns = ("watchlist", "supplier_key", "supplier", "record_id", "victim", "status", "reason", "tlp")
    copy_rows(db, "supplier_matches", columns, map(values, found))
    analyze(db, "supplier_matches")


def matches(db: Database, name: str, limit: int | None = None) -> list[SupplierMatchDetails]:
    """One row for each supplier and victim: hits first, then by latest event. `id` is what `dismiss` takes."""
    query = f"""select m.*, e.* from (
            select distinct on (supplier_key, id) supplier, status, victim, reason, victim_id,
                coalesce(victim_id, record_id) as id
            from watchlist_matches where watchlist = %s order by supplier_key, id, status
        ) m, lateral (
            select count(*) as events, max({AT_PRECISION.format("events")}) as latest_event from events
            where victim_id = m.victim_id
        ) e order by status, latest_event desc nulls last, supplier, id limit %s"""
    return fetch_all(db, SupplierMatchDetails, query, [find(db, name).name, limit])


def records_of_victim(db: Database, entity_or_record: str) -> set[str]:
    """The records of a victim, given its id or the id of one of its events or records."""
    query = """select record_id from members where entity_id in (
            select %(id)s::uuid union all select victim_id from events where id = %(id)s
            union all select entity_id from members where record_id = %(id)s and entity_type = 'victim')"""
    return {entity_or_record, *column(db, query, {"id": entity_or_record})}


def suppliers_matching(db: Database, name: str, records: Iterable[str]) -> list[str]:
    query = "select distinct supplier_key from supplier_matches where watchlist = %s and record_id = any(%s::uuid[])"
    return column(db, query, [name, list(records)])


def add_dismissal(
    db: Database, name: str, supplier: Supplier, finding: Finding, author: str, reason: str
) -> NewDismissal:
    query = """insert into dismissals
        (watchlist, supplier, supplier_keys, victim, records, contents, tlp, author, reason)
        values (%s, %s, %s, %s, %s::uuid[], %s, %s, %s, %s) returning id, supplier, victim"""
    records = [record.record_id for record in finding.records]
    contents = sorted({record.content for record in finding.records})
    matched = finding.matched
    values = [name, supplier.label, supplier.keys, matched.name, records, contents, matched.tlp, author, reason]
    return fetch_one(db, NewDismissal, query, values)


def drop_match(db: Database, name: str, supplier_key: str, records: Iterable[str]) -> None:
    query = "delete from supplier_matches where (watchlist, supplier_key) = (%s, %s) and record_id = any(%s::uuid[])"
    db.execute(query, [name, supplier_key, list(records)])


def drop_dismissal(db: Database, name: str, dismissal_id: int) -> None:
    query = "delete from dismissals where watchlist = %s and id = %s"
    if not db.execute(query, [name, dismissal_id]).rowcount:
        raise NotFound(f"the watchlist {name} has no dismissal {dismissal_id}")


def dismissals(db: Database, name: str) -> list[Dismissal]:
    query = """select id, supplier, victim, author, reason, dismissed_at from dismissals
        where watchlist = %s order by id desc"""
    return fetch_all(db, Dismissal, query, [find(db, name).name])


def dismissals_by_key(db: Database, name: str) -> dict[str, list[DismissedRecords]]:
    """Each dismissal is listed under every name key and domain that its supplier had."""
    query = "select unnest(supplier_keys), records::text[], contents from dismissals where watchlist = %s"
    found: dict[str, list[DismissedRecords]] = {}
    for key, records, contents in db.execute(query, [name]):
        found.setdefault(key, []).append(DismissedRecords(frozenset(records), frozenset(contents)))
    return found
