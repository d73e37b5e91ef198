"""Makes the rows of a derived table equal the wanted ones. It compares fingerprints, and writes only the difference."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import orjson

from threatres.model.batches import batches
from threatres.store.database import Database, array, digest
from threatres.store.write_queue import BATCH_ROWS, WriteQueue, write_queue

Id = TypeVar("Id", str, int)


class StoredFingerprints(Generic[Id]):
    """Ask `differs` of each wanted row, and call `delete_revised` before writing those that do. End with `delete_rest`.

    `id_columns` has each table that holds a part of such a row, with its column for the id.
    """

    def __init__(self, queue: WriteQueue, stored: dict[Id, int], id_columns: Mapping[str, str], id_type: str) -> None:
        self._queue, self._id_columns, self._id_type = queue, id_columns, id_type
        self._unasked: dict[Id, int] = stored
        # The ids that were there before with another fingerprint.
        self.revised: list[Id] = []
        self._deleted = 0

    def differs(self, row_id: Id, fingerprint: int) -> bool:
        if (before := self._unasked.pop(row_id, None)) not in (None, fingerprint):
            self.revised.append(row_id)
        return before != fingerprint

    def delete_revised(self) -> None:
        self._delete(self.revised[self._deleted :])
        self._deleted = len(self.revised)

    def delete_rest(self) -> None:
        self._delete(self._unasked)

    def _delete(self, ids: Collection[Id]) -> None:
        for table, column in self._id_columns.items() if ids else ():
            self._queue.execute(f"delete from {table} where {column} = any(%s::{self._id_type}[])", [array(ids)])


class SyncedRows:
    """The rows of one scope. `columns` include `id`; the table also has `scope` and `fingerprint`.

    With `within`, they replace only the rows that have one of these ids in the column `by`.
    """

    def __init__(
        self,
        queue: WriteQueue,
        table: str,
        scope: str,
        columns: Sequence[str],
        within: Collection[str] | None = None,
        by: str = "id",
    ) -> None:
        self._queue, self._table, self._scope, self._columns = queue, table, scope, columns
        part = "" if within is None else f"and {by} = any(%(within)s::uuid[])"
        query = f"select id, fingerprint from {table} where scope = %(scope)s {part}"
        stored = queue.when_sent().execute(query, {"scope": scope, "within": array(within or ())}).fetchall()
        self._stored = StoredFingerprints[str](queue, dict(stored), {table: "id"}, "uuid")

    def write(self, wanted: Iterable[Sequence[Any]]) -> None:
        id_position, changed = self._columns.index("id"), []
        for values in wanted:
            fingerprint = digest(orjson.dumps(tuple(values)))
            if self._stored.differs(values[id_position], fingerprint):
                changed.append((*values, self._scope, fingerprint))
        self._stored.delete_revised()
        self._queue.copy(self._table, [*self._columns, "scope", "fingerprint"], changed)

    def finish(self) -> list[str]:
        """Delete the rows that were not wanted. Returns the ids of those that were rewritten."""
        self._stored.delete_rest()
        return self._stored.revised


def sync_rows(
    db: Database,
    table: str,
    scope: str,
    columns: Sequence[str],
    wanted: Iterable[Sequence[Any]],
    within: Collection[str] | None = None,
    by: str = "id",
) -> None:
    """A whole `SyncedRows`. `wanted` is read while rows are being written, so it must not use the connection."""
    with write_queue(db) as queue:
        rows = SyncedRows(queue, table, scope, columns, within, by)
        for batch in batches(wanted, BATCH_ROWS):
            rows.write(batch)
        rows.finish()
