"""Counts and samples of a derived table, for Dagster to show."""

from collections.abc import Sequence
from typing import NamedTuple

from threatres.store.database import Database, value


class StoredRows(NamedTuple):
    """Some rows of one table. The parts are SQL, and never come from a user."""

    table: str
    where: str = "true"
    # The order of a sample. It should follow an index.
    order_by: str = ""


def count_rows(db: Database, rows: StoredRows) -> int:
    return int(value(db, f"select count(*) from {rows.table} where {rows.where}"))


def sample_rows(db: Database, rows: StoredRows, columns: Sequence[str], limit: int) -> list[tuple[object, ...]]:
    order = f"order by {rows.order_by}" if rows.order_by else ""
    return db.execute(
        f"select {', '.join(columns)} from {rows.table} where {rows.where} {order} limit {limit}"
    ).fetchall()
