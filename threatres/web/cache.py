"""Keeps figures that are computed over the whole store, until the store changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import TypeVar, cast

from threatres.store.clearance import current_reader, reading_as
from threatres.store.database import Database, snapshot
from threatres.web.store import store_version

Figures = TypeVar("Figures")


class FigureCache:
    def __init__(self) -> None:
        self._figures: dict[object, object] = {}
        self._versions: dict[object, object] = {}
        self._locks: dict[object, Lock] = {}

    def __call__(self, db: Database, compute: Callable[[Database], Figures], period: object = None) -> Figures:
        """Return `compute(db)` at the reader's clearance. Requests share the result, so callers must not change it.

        Readers in different groups share it too, so it covers nothing that only a group may see. For figures that
        depend on the time, pass a `period`: they are computed again when it changes.
        """
        reader = replace(current_reader(db), groups=())
        key = compute.func if isinstance(compute, partial) else compute, reader
        with self._locks.setdefault(key, Lock()), snapshot(db):
            version = store_version(db), period
            if self._versions.get(key) != version:
                with reading_as(db, reader):
                    self._figures[key] = compute(db)
                self._versions[key] = version
            return cast(Figures, self._figures[key])
