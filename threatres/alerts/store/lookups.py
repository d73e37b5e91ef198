"""What matching each watched supplier looked up. A supplier that has none stored must be matched."""

from collections.abc import Collection, Mapping

from threatres.screening.rules.lookups import StoredLookups
from threatres.store.database import Database, column, copy_rows

# A watchlist's name and a supplier's key.
WatchedSupplier = tuple[str, str]


def read(db: Database) -> dict[WatchedSupplier, StoredLookups]:
    query = f"select watchlist, supplier_key, {', '.join(StoredLookups._fields)} from supplier_lookups"
    return {(name, key): StoredLookups(*stored) for name, key, *stored in db.execute(query, binary=True)}


def unmatched_suppliers(db: Database, name: str) -> list[str]:
    query = """select key from suppliers where watchlist = %(name)s
        except select supplier_key from supplier_lookups where watchlist = %(name)s"""
    return column(db, query, {"name": name})


def save(db: Database, name: str, by_supplier: Mapping[str, StoredLookups]) -> None:
    forget(db, [(name, key) for key in by_supplier])
    rows = ((name, key, *stored) for key, stored in by_supplier.items())
    copy_rows(db, "supplier_lookups", ("watchlist", "supplier_key", *StoredLookups._fields), rows)


def forget(db: Database, suppliers: Collection[WatchedSupplier] | None = None) -> None:
    """Those of these suppliers, or of all."""
    if suppliers is None:
        db.execute("delete from supplier_lookups")
    else:
        query = """delete from supplier_lookups
            where (watchlist, supplier_key) in (select * from unnest(%s::text[], %s::text[]))"""
        db.execute(query, [[name for name, _ in suppliers], [key for _, key in suppliers]])
