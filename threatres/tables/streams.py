"""Writing output: a tar as a stream, and replacing a file or a folder only when it is complete."""

import os
import re
import shutil
import tarfile
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from io import SEEK_END
from itertools import chain
from pathlib import Path
from secrets import token_hex
from typing import IO

from threatres.model.errors import Refusal

Chunks = Iterable[bytes]
# A name, and a file that is open at its start.
File = tuple[str, IO[bytes]]

_BLOCK_BYTES = 2**20
_GZIP_LEVEL, _GZIP_WBITS = 3, 16 + zlib.MAX_WBITS
_TAR_END_MARKER = bytes(2 * tarfile.BLOCKSIZE)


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
    target = path.resolve()
    if not target.parent.is_dir():
        raise Refusal(f"cannot write {path}: there is no folder {path.parent}")
    if target.exists() and not (target.is_dir() and _replaceable(target, own_file, marker)):
        raise Refusal(f"{path} holds something other than an earlier export; name a new or empty folder")
    draft, old = _temporary_beside(target), _temporary_beside(target)
    try:
        draft.mkdir()
        if target.exists():
            shutil.copymode(target, draft)
        for name, file in files:
            with (draft / name).open("wb") as copy:
                shutil.copyfileobj(file, copy)
        if target.exists():
            target.rename(old)
        draft.rename(target)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _replaceable(folder: Path, own_file: re.Pattern[str], marker: str) -> bool:
    ours = (folder / marker).is_file()
    with os.scandir(folder) as entries:
        return all(ours and own_file.fullmatch(entry.name) for entry in entries)


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".{token_hex(8)}.part")


def is_pipe_or_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def write_file(path: Path, chunks: Chunks) -> None:
    """Replace `path` only once the whole stream is written, so that a failure loses nothing."""
    if path.is_dir():
        raise Refusal(f"{path} is a folder; name a file")
    if not path.parent.is_dir():
        raise Refusal(f"cannot write {path}: there is no folder {path.parent}")
    if is_pipe_or_device(path):
        # A pipe or a device, such as /dev/stdout, must not be replaced.
        with path.open("wb") as device:
            device.writelines(chunks)
        return
    target = path.resolve()
    draft = _temporary_beside(target)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(chunks)
        draft.replace(target)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)
