"""The suppliers of each watchlist, now and as they were before its last change."""

from collections.abc import Collection, Mapping

from threatres.alerts.model import ListedSupplier, SupplierRow
from threatres.screening.model import Supplier
from threatres.store.database import Database, copy_rows, json_text

_COLUMNS = ("key", "revision", "listed_after", "own_columns", *Supplier._fields)
_LISTED_COLUMNS = ", ".join(_COLUMNS)


def listed(
    db: Database, name: str, keys: Collection[str] | None = None, former: bool = False
) -> dict[str, ListedSupplier]:
    """By supplier key. With `keys`, only those."""
    query = f"""select {_LISTED_COLUMNS} from {"former_suppliers" if former else "suppliers"}
        where watchlist = %(name)s and (%(keys)s::text[] is null or key = any(%(keys)s)) order by key"""
    found = db.execute(query, {"name": name, "keys": None if keys is None else list(keys)}).fetchall()
    return {
        key: ListedSupplier(SupplierRow(Supplier(*map(tuple, lists)), own_columns), revision, listed_after)
        for key, revision, listed_after, own_columns, *lists in found
    }


def rows(db: Database, name: str, former: bool = False) -> dict[str, SupplierRow]:
    return {key: entry.row for key, entry in listed(db, name, former=former).items()}


def replace(db: Database, name: str, changed: Mapping[str, ListedSupplier], removed: Collection[str]) -> None:
    """Keep the present list as the former one, and then change it. Both arguments are by supplier key."""
    db.execute("delete from former_suppliers where watchlist = %s", [name])
    columns = f"watchlist, {_LISTED_COLUMNS}"
    db.execute(f"insert into former_suppliers ({columns}) select {columns} from suppliers where watchlist = %s", [name])
    db.execute("delete from suppliers where watchlist = %s and key = any(%s)", [name, [*changed, *removed]])
    values = (
        (name, key, entry.revision, entry.listed_after, json_text(entry.row.own_columns), *map(list, entry.supplier))
        for key, entry in changed.items()
    )
    copy_rows(db, "suppliers", ("watchlist", *_COLUMNS), values)
    db.execute(f"delete from supplier_matches t where watchlist = %s and {_is_not_in('suppliers')}", [name])
    # What was told of a removed supplier is kept for as long as its removal can be undone.
    is_gone = f"{_is_not_in('suppliers')} and {_is_not_in('former_suppliers')}"
    db.execute(f"delete from alert_threads t where watchlist = %s and {is_gone}", [name])


def _is_not_in(table: str) -> str:
    return f"not exists (select from {table} s where (s.watchlist, s.key) = (t.watchlist, t.supplier_key))"


def rename(db: Database, name: str, new_keys: Mapping[str, str]) -> None:
    """Move what was matched and told under each old key to the new one."""
    for table in ("supplier_matches", "alert_threads"):
        query = f"""update {table} set supplier_key = new_key
            from unnest(%s::text[], %s::text[]) keys (old_key, new_key)
            where watchlist = %s and supplier_key = old_key"""
        db.execute(query, [list(new_keys), list(new_keys.values()), name])
