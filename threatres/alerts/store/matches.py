"""The stored matches of watchlists. Each supplier has a generation, so that alerts look only at those that changed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from threatres.alerts.rules.records import StoredMatch
from threatres.store.database import (
    Database,
    analyze,
    array,
    column,
    copy_rows,
    estimated_rows,
    fetch_all,
    is_bulk_write,
    value,
)

_COLUMNS = """supplier_key, supplier, record_id, victim, status, relation, reason, is_doubtful_tie, tlp, sources,
    records::text[], dismissed::text[], readers::text[]"""


class SupplierMatches(NamedTuple):
    rows: Sequence[StoredMatch]
    # It changes with the rows, and with the versions and incidents of their records.
    fingerprint: int


def save(db: Database, name: str, by_supplier: Mapping[str, SupplierMatches]) -> int:
    """Replace the matches of those of these suppliers for which they have changed, and count those."""
    query = "select key, fingerprint from suppliers where watchlist = %s and key = any(%s)"
    stored = db.execute(query, [name, list(by_supplier)]).fetchall()
    if not (changed := {key: by_supplier[key] for key, before in stored if before != by_supplier[key].fingerprint}):
        return 0
    query = """update suppliers set generation = %s, fingerprint = changed.fingerprint
        from unnest(%s::text[], %s::bigint[]) changed (key, fingerprint)
        where (watchlist, suppliers.key) = (%s, changed.key)"""
    fingerprints = array(found.fingerprint for found in changed.values())
    db.execute(query, [_next_generation(db, name), list(changed), fingerprints, name])
    db.execute("delete from supplier_matches where watchlist = %s and supplier_key = any(%s)", [name, list(changed)])
    rows = [
        (name, *(cell.value if isinstance(cell, Enum) else cell for cell in row))
        for found in changed.values()
        for row in found.rows
    ]
    copy_rows(db, "supplier_matches", ("watchlist", *StoredMatch._fields), rows)
    if is_bulk_write(len(rows), estimated_rows(db, "supplier_matches")):
        analyze(db, "supplier_matches", "suppliers")
    return len(changed)


def mark_all_changed(db: Database, name: str) -> None:
    db.execute("update suppliers set generation = %s where watchlist = %s", [_next_generation(db, name), name])


def changed_suppliers(db: Database, name: str, generation: int) -> list[str]:
    """The keys of the suppliers whose matches have changed since that generation."""
    query = 'select key from suppliers where watchlist = %s and generation > %s order by key collate "C"'
    return column(db, query, [name, generation])


def of_suppliers(db: Database, name: str, keys: Collection[str]) -> list[StoredMatch]:
    """For every clearance, and with those that are wholly dismissed."""
    query = f"""select {_COLUMNS} from supplier_matches where watchlist = %s and supplier_key = any(%s)
        order by supplier_key, status, record_id"""
    return fetch_all(db, StoredMatch, query, [name, list(keys)])


def standing_records(db: Database, name: str, keys: Collection[str]) -> dict[str, list[str]]:
    """For each of these suppliers, the records through which it has a match that is not dismissed."""
    query = """select supplier_key, array_agg(record_id::text) from supplier_matches
        where watchlist = %s and supplier_key = any(%s) and records <> '{}' group by 1"""
    return dict(db.execute(query, [name, list(keys)]).fetchall())


def suppliers_matching(db: Database, name: str, records: Iterable[str]) -> list[str]:
    query = "select distinct supplier_key from watchlist_matches where watchlist = %s and record_id = any(%s::uuid[])"
    return column(db, query, [name, list(records)])


def drop(db: Database, name: str, supplier_key: str, records: Iterable[str]) -> None:
    query = "delete from supplier_matches where (watchlist, supplier_key) = (%s, %s) and record_id = any(%s::uuid[])"
    db.execute(query, [name, supplier_key, list(records)])
    db.execute("update suppliers set fingerprint = 0 where (watchlist, key) = (%s, %s)", [name, supplier_key])


def reader_sets(db: Database, name: str) -> list[list[str]]:
    """Each set of clearances that some match is for."""
    return column(db, "select distinct readers::text[] from supplier_matches where watchlist = %s", [name])


def _next_generation(db: Database, name: str) -> int:
    query = "update watchlists set generation = generation + 1 where name = %s returning generation"
    return int(value(db, query, [name]))
