"""Figures over the whole store, measured once for each state of it."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, TypeVar, cast

from threatres.incidents.store.overview import version
from threatres.model.markings import Tlp
from threatres.store.database import Database, snapshot

Figures = TypeVar("Figures")


class Memo:
    def __init__(self) -> None:
        self._kept: dict[object, tuple[object, Any]] = {}
        self._locks: dict[object, Lock] = {}

    def __call__(
        self, db: Database, measure: Callable[[Database, Tlp], Figures], clearance: Tlp, period: object = None
    ) -> Figures:
        """The result is shared, so callers leave it as it is. One that ages is measured again in each `period`."""
        key = measure.func if isinstance(measure, partial) else measure, clearance
        with self._locks.setdefault(key, Lock()), snapshot(db):
            now = version(db), period
            if key not in self._kept or self._kept[key][0] != now:
                self._kept[key] = now, measure(db, clearance)
            return cast(Figures, self._kept[key][1])
