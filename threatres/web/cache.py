"""Keeps figures that are computed over the whole store, until the store changes."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import TypeVar, cast

from threatres.model.markings import Tlp
from threatres.store.database import Database, snapshot
from threatres.web.store import store_version

Figures = TypeVar("Figures")


class FigureCache:
    def __init__(self) -> None:
        self._figures: dict[object, object] = {}
        self._versions: dict[object, object] = {}
        self._locks: dict[object, Lock] = {}

    def __call__(
        self, db: Database, compute: Callable[[Database, Tlp], Figures], clearance: Tlp, period: object = None
    ) -> Figures:
        """Return `compute(db, clearance)`. Requests share the result, so callers must not change it.

        For figures that depend on the time too, pass a `period`: they are computed again when it changes.
        """
        key = compute.func if isinstance(compute, partial) else compute, clearance
        with self._locks.setdefault(key, Lock()), snapshot(db):
            version = store_version(db), period
            if self._versions.get(key) != version:
                self._figures[key] = compute(db, clearance)
                self._versions[key] = version
            return cast(Figures, self._figures[key])
