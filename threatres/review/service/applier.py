"""Resolves again after a decision, while pages go on answering."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from multiprocessing import get_context
from threading import Lock
from typing import NamedTuple

from threatres.model.errors import Refusal
from threatres.review.service.applying import apply
from threatres.settings import Settings
from threatres.workspace import Workspace

_log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """Neither is true while the resolve still runs."""

    applied: bool
    held: bool


def apply_here(settings: Settings, scope: str) -> str | None:
    # The settings file is read again, so that this resolve follows the same rules as the pipeline's next.
    return apply(Workspace(Settings(home=settings.home, database_url=settings.database_url)), scope)


def _apply_in_own_process(settings: Settings, scope: str) -> str | None:
    """In a thread, a resolve would slow every page and leave the server holding its memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(apply_here, settings, scope).result()


class Applier:
    """One resolve at a time. Decisions that are made while one waits its turn share it."""

    def __init__(self, settings: Settings) -> None:
        self.apply: Callable[[Settings, str], str | None] = _apply_in_own_process
        self._settings, self._turns, self._lock = settings, ThreadPoolExecutor(1), Lock()
        self._latest: dict[str, Future[bool]] = {}

    def request(self, scope: str, patience: float = 0) -> Outcome:
        """Waits up to `patience` seconds."""
        with self._lock:
            run = self._latest.get(scope)
            if not run or run.running() or run.done():
                run = self._latest[scope] = self._turns.submit(self._run, scope)
        finished = bool(wait([run], patience).done)
        return Outcome(applied=finished and run.result(), held=finished and not run.result())

    @property
    def busy(self) -> bool:
        return not all(run.done() for run in list(self._latest.values()))

    @property
    def held(self) -> bool:
        return any(run.done() and not run.result() for run in list(self._latest.values()))

    def close(self) -> None:
        self._turns.shutdown()

    def _run(self, scope: str) -> bool:
        """The reason goes to the log and not to a page, since it can count records above the reader's clearance."""
        try:
            held_because = self.apply(self._settings, scope)
        except Exception as error:
            _log.error("resolving %s failed: %s", scope, error, exc_info=not isinstance(error, Refusal))
            return False
        if held_because:
            _log.warning("the result for %s is held: %s", scope, held_because)
        return not held_because
