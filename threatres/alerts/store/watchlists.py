"""Watchlists, and their matches as the commands and the API list them."""

from collections.abc import Sequence

from threatres.alerts.model import StoredWatchlist, SupplierMatchDetails, Watchlist
from threatres.incidents.store.events import AT_PRECISION
from threatres.model.access import EVERYONE
from threatres.model.errors import NotFound
from threatres.store.database import Database, column, columns_of, fetch_all, fetch_first, value


def watchlists(db: Database) -> list[Watchlist]:
    query = f"""select w.name, w.channels, (select count(*) from suppliers where watchlist = w.name) as suppliers,
            found.hits, found.matched - found.hits as possible, w.imported_at,
            coalesce(w.owning_group, '{EVERYONE}') as "group", w.family_alerts, w.report_channels
        from watchlists w, lateral (
            select count(distinct supplier_key) filter (where status = 'hit') as hits,
                count(distinct supplier_key) as matched
            from supplier_matches where watchlist = w.name and records <> '{{}}' and is_for_reader(readers)
        ) found order by w.name"""
    return fetch_all(db, Watchlist, query)


def summary(db: Database, name: str) -> Watchlist:
    name = find(db, name).name
    return next(watchlist for watchlist in watchlists(db) if watchlist.name == name)


def names(db: Database) -> list[str]:
    return column(db, "select name from watchlists order by name")


def find(db: Database, name: str) -> StoredWatchlist:
    query = f"select {columns_of(StoredWatchlist)} from watchlists where name = %s"
    if found := fetch_first(db, StoredWatchlist, query, [name.replace("\0", "")]):
        return found
    raise NotFound(f"no watchlist {name!r}; the watchlists are: {', '.join(names(db)) or 'none yet'}")


def next_revision(db: Database, name: str) -> int:
    """Create the watchlist if need be, and count a change of its suppliers."""
    query = """insert into watchlists (name) values (%s)
        on conflict (name) do update set revision = watchlists.revision + 1, imported_at = now() returning revision"""
    return int(value(db, query, [name]))


def set_channels(db: Database, name: str, channels: Sequence[str]) -> None:
    db.execute("update watchlists set channels = %s where name = %s", [list(channels), name])


def set_group(db: Database, watchlist: StoredWatchlist, group: str | None, with_alerts: bool) -> None:
    """Alerts and deliveries that another group's list of this name has left behind do not go with it."""
    given = {"name": watchlist.name, "before": watchlist.owning_group, "group": group}
    name_in = {"watchlists": "name"} | (
        {"alerts": "watchlist", "outbox": "data ->> 'watchlist'"} if with_alerts else {}
    )
    for table, name in name_in.items():
        its_rows = f"{name} = %(name)s and owning_group is not distinct from %(before)s"
        db.execute(f"update {table} set owning_group = %(group)s where {its_rows}", given)


def set_family_alerts(db: Database, name: str, wanted: bool) -> None:
    db.execute("update watchlists set family_alerts = %s where name = %s", [wanted, name])


def set_report_channels(db: Database, name: str, channels: Sequence[str]) -> None:
    db.execute("update watchlists set report_channels = %s where name = %s", [list(channels), name])


def remove(db: Database, name: str) -> None:
    db.execute("delete from watchlists where name = %s", [name])


def matches(db: Database, name: str, limit: int | None = None) -> list[SupplierMatchDetails]:
    """One row for each supplier and victim: hits first, then by latest event. `id` is what `dismiss` takes."""
    query = f"""select m.supplier, m.status, m.victim, m.reason, m.victim_id, m.id, m.relation, e.* from (
            select distinct on (supplier_key, id) *, coalesce(victim_id, record_id) as id
            from watchlist_matches where watchlist = %s order by supplier_key, id, status, record_id
        ) m, lateral (
            select count(*) as events, max({AT_PRECISION.format("events")}) as latest_event from events
            where id = any(array(
                select entity_id from members where entity_type = 'event' and record_id = any(m.records)))
        ) e order by status, latest_event desc nulls last, supplier, id limit %s"""
    return fetch_all(db, SupplierMatchDetails, query, [find(db, name).name, limit])
