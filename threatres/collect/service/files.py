"""Reads and parses saved files. Of many large ones, each is parsed on another core while the last is stored."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.model.memory import gc_paused
from threatres.model.records import Parsed
from threatres.processes import helper_process
from threatres.settings import Settings
from threatres.sources.declaration import Source
from threatres.workspace import Workspace

# Less than this is parsed before a second process would have started.
LEAST_BYTES_AHEAD = 20 << 20
# With two, the time that is saved on a small file is spent on a large one.
_FILES_AHEAD = 2


class SourceFile(NamedTuple):
    source: Source
    path: Path

    @property
    def location(self) -> str:
        """What the fetch log and the parser know it by."""
        return f"{self.path.absolute().parent.name}/{self.path.name}" if self.source.parse_file else self.path.name


class ParsedFile(NamedTuple):
    data: bytes
    parsed: Parsed


def parse_file(file: SourceFile) -> ParsedFile:
    path, limit = file.path, file.source.max_bytes
    with path.open("rb") as stream:
        # A pipe has no size, so read one byte past the limit to find out.
        if path.stat().st_size > limit or len(data := stream.read(-1 if path.is_file() else limit + 1)) > limit:
            raise BadPayload(f"larger than the limit of {limit >> 20} MB")
    return ParsedFile(data, file.source.read(data, file.location))


class _ParserAhead:
    """Stands in for `parse_file`. The files are best asked for in the order in which they were given."""

    def __init__(self, process: ProcessPoolExecutor, settings: Settings, files: Sequence[SourceFile]) -> None:
        self._process, self._settings = process, settings
        keys = [(file.source.name, file.path) for file in files]
        self._following = {key: keys[after : after + _FILES_AHEAD] for after, key in enumerate(keys, 1)}
        self._unstarted = set(keys)
        self._started: dict[tuple[str, Path], Future[ParsedFile]] = {}

    def __call__(self, file: SourceFile) -> ParsedFile:
        key = file.source.name, file.path
        self._unstarted.discard(key)
        # If the system has killed the other process, this one does all the work.
        with suppress(BrokenExecutor):
            for following in filter(self._unstarted.__contains__, self._following.get(key, ())):
                self._unstarted.remove(following)
                self._started[following] = self._process.submit(_parse_elsewhere, self._settings, *following)
            if key in self._started:
                return self._started.pop(key).result()
        return parse_file(file)


@contextmanager
def parsing_ahead(settings: Settings, files: Sequence[SourceFile]) -> Iterator[Callable[[SourceFile], ParsedFile]]:
    """Gives the function with which to parse these files."""
    # Another process cannot open this one's pipes.
    regular = [file for file in files if file.path.is_file()]
    if sum(file.path.stat().st_size for file in regular[1:]) < LEAST_BYTES_AHEAD:
        yield parse_file
        return
    process = helper_process()
    try:
        yield _ParserAhead(process, settings, regular)
    finally:
        process.shutdown(wait=False, cancel_futures=True)


@gc_paused()
def _parse_elsewhere(settings: Settings, source: str, path: Path) -> ParsedFile:
    return parse_file(SourceFile(Workspace(settings).registry.get(source), path))
