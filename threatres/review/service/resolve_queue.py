"""Resolves again in the background after a decision, so that the server keeps answering."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Lock

from threatres.features import FEATURES, import_all
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.normalize.domains import registrable_domain
from threatres.processes import helper_process
from threatres.resolution.service.resolver import resolver_of
from threatres.review.service.applying import apply
from threatres.settings import Settings
from threatres.workspace import Workspace

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResolveProgress:
    """Both are false while the resolve is still running."""

    applied: bool
    held: bool


def resolve_in_this_process(settings: Settings, scope: str) -> str | None:
    """Returns the reason if the result is held."""
    # Read the settings file again, so that this resolve uses the same rules as the pipeline's next run.
    return apply(Workspace(Settings(home=settings.home, database_url=settings.database_url)), scope)


def _get_ready() -> None:
    """Runs when a resolving process starts. The imports take longer than resolving a decision does."""
    resolver_of(INCIDENTS)
    import_all(feature.followers for feature in FEATURES)
    # The first look-up loads the list of public suffixes.
    registrable_domain("example.org")


class _ResolvingProcesses:
    """Gives each resolve a process of its own, and starts the next one ahead of time.

    In a thread, a resolve would slow every page, and the server would keep the memory that it used.
    """

    def __init__(self) -> None:
        self._spare: ProcessPoolExecutor | None = None

    def resolve(self, settings: Settings, scope: str) -> str | None:
        process, self._spare = self._spare or self._start(), None
        try:
            return process.submit(resolve_in_this_process, settings, scope).result()
        finally:
            process.shutdown(wait=False)
            self._spare = self._start()

    def close(self) -> None:
        if self._spare:
            self._spare.shutdown()

    def _start(self) -> ProcessPoolExecutor:
        process = helper_process()
        process.submit(_get_ready)
        return process


class ResolveQueue:
    """Runs one resolve at a time. Decisions that are made while a resolve is still queued share that resolve."""

    def __init__(self, settings: Settings) -> None:
        self._processes = _ResolvingProcesses()
        self.resolve: Callable[[Settings, str], str | None] = self._processes.resolve
        self._settings, self._worker, self._lock = settings, ThreadPoolExecutor(1), Lock()
        self._latest: dict[str, Future[bool]] = {}

    def request(self, scope: str, wait_seconds: float = 0) -> ResolveProgress:
        with self._lock:
            run = self._latest.get(scope)
            if not run or run.running() or run.done():
                run = self._latest[scope] = self._worker.submit(self._run, scope)
        finished = bool(wait([run], wait_seconds).done)
        return ResolveProgress(applied=finished and run.result(), held=finished and not run.result())

    @property
    def busy(self) -> bool:
        return not all(run.done() for run in list(self._latest.values()))

    @property
    def held(self) -> bool:
        return any(run.done() and not run.result() for run in list(self._latest.values()))

    def close(self) -> None:
        self._worker.shutdown()
        self._processes.close()

    def _run(self, scope: str) -> bool:
        """Returns whether the result was published."""
        # The reason is logged and never shown on a page, since it can count records above the reader's clearance.
        try:
            held_because = self.resolve(self._settings, scope)
        except Exception as error:
            _log.error("resolving %s failed: %s", scope, error, exc_info=not isinstance(error, Refusal))
            return False
        if held_because:
            _log.warning("the result for %s is held: %s", scope, held_because)
        return not held_because
