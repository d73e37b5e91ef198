"""Writing output: a tar as a stream, and replacing a file or a folder only when it is complete."""

import fcntl
import os
import re
import shutil
import tarfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import SEEK_END
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from threatres.model.errors import Refusal, os_reason

Chunks = Iterable[bytes]
# A name, and a file that is open at its start.
File = tuple[str, IO[bytes]]

_BLOCK_BYTES = 2**20
_GZIP_LEVEL, _GZIP_WBITS = 3, 16 + zlib.MAX_WBITS
_TAR_END_MARKER = bytes(2 * tarfile.BLOCKSIZE)
_DRAFTS_PREFIX, _DRAFTS_SUFFIX = ".threatres-", ".part"
# In a folder of drafts: what is being written, and the folder that holds what it replaces.
_DRAFT, _REPLACED = "draft", "replaced"


def tarred(folder: str, files: Iterable[File]) -> Iterator[bytes]:
    """The files as a .tar.gz. It is written here because `zipfile` and `tarfile` keep an entry in memory for each."""
    packer = zlib.compressobj(level=_GZIP_LEVEL, wbits=_GZIP_WBITS)
    now = int(time.time())
    for name, file in files:
        member = tarfile.TarInfo(f"{folder}/{name}")
        member.size, member.mtime = file.seek(0, SEEK_END), now
        file.seek(0)
        blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
        padding = bytes(-member.size % tarfile.BLOCKSIZE)
        yield from filter(None, map(packer.compress, chain([member.tobuf(tarfile.USTAR_FORMAT)], blocks, [padding])))
    yield packer.compress(_TAR_END_MARKER) + packer.flush()


def write_folder(path: Path, files: Iterable[File], own_file: re.Pattern[str], marker: str) -> None:
    """Replace `path` whole. It must be new, empty, or hold `marker` and nothing but an earlier export's files."""
    with draft_of(path) as draft:
        target = path.resolve()
        if target.exists() and not (target.is_dir() and _replaceable(target, own_file, marker)):
            raise Refusal(f"{path} holds something other than an earlier export; name a new or empty folder")
        draft.mkdir()
        if target.exists():
            shutil.copymode(target, draft)
        for name, file in files:
            with (draft / name).open("wb") as copy:
                shutil.copyfileobj(file, copy)


def _replaceable(folder: Path, own_file: re.Pattern[str], marker: str) -> bool:
    ours = (folder / marker).is_file()
    with os.scandir(folder) as entries:
        return all(ours and own_file.fullmatch(entry.name) for entry in entries)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a private path at which to make a file or a folder. It takes the place of `path` if the block succeeds."""
    try:
        target = path.resolve()
        if not target.parent.is_dir():
            raise Refusal(f"cannot write {path}: there is no folder {path.parent}")
        _remove_abandoned_drafts(target.parent)
        drafts = TemporaryDirectory(_DRAFTS_SUFFIX, _DRAFTS_PREFIX, target.parent, ignore_cleanup_errors=True)
        with drafts as folder, _locked(Path(folder), fcntl.LOCK_SH):
            yield (draft := Path(folder) / _DRAFT)
            _replace(target, draft)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {os_reason(error)}") from None


def _replace(target: Path, draft: Path) -> None:
    """A folder cannot be replaced in one step. The old one is moved aside, and put back if the second step fails."""
    try:
        if draft.is_dir() and target.exists():
            draft.with_name(_REPLACED).mkdir()
            target.rename(draft.with_name(_REPLACED) / target.name)
        draft.replace(target)
    finally:
        _put_back(draft.parent)


def _put_back(drafts: Path) -> None:
    """Restore a folder that was moved aside for a draft which never took its place."""
    for old in drafts.glob(f"{_REPLACED}/*") if (drafts / _DRAFT).exists() else ():
        if not (target := drafts.with_name(old.name)).exists():
            old.rename(target)


def _remove_abandoned_drafts(parent: Path) -> None:
    """A running writer holds a lock on its folder of drafts, and a killed one does not."""
    for folder in parent.glob(f"{_DRAFTS_PREFIX}*{_DRAFTS_SUFFIX}"):
        with suppress(OSError):
            # An empty folder may be that of a writer which is about to lock it.
            if any(folder.iterdir()):
                with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as is_abandoned:
                    if is_abandoned:
                        _put_back(folder)
                        shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[bool]:
    """Yield whether the lock was got. Some network file systems have no locks."""
    handle, is_locked = os.open(folder, os.O_RDONLY), False
    try:
        with suppress(OSError):
            fcntl.flock(handle, operation)
            is_locked = True
        yield is_locked
    finally:
        os.close(handle)


def is_pipe_or_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def write_file(path: Path, chunks: Chunks) -> None:
    """Replace `path` only once the whole stream is written, so that a failure loses nothing."""
    if path.is_dir():
        raise Refusal(f"cannot write {path}: {os_reason(IsADirectoryError())}")
    if is_pipe_or_device(path):
        # A pipe or a device, such as /dev/stdout, must not be replaced.
        with path.open("wb") as device:
            device.writelines(chunks)
        return
    with draft_of(path) as draft, draft.open("xb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        file.writelines(chunks)
