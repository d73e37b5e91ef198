"""Sorts the files given to `library add` by the source that reads them."""

import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from threatres.library.sources import openlibrary, wikidata
from threatres.model.errors import Refusal
from threatres.model.groups import LIBRARY
from threatres.normalize.vocabulary import words

_HEAD_BYTES = 2**18
_SYSTEM_FILE_PREFIXES = tuple(words("system_file_prefixes"))
_GZIP_SIGNATURE = b"\x1f\x8b"
# Tells zlib to expect a gzip header.
_GZIP_WINDOW_BITS = 31


def files_by_source(paths: Iterable[Path]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in dict.fromkeys(file for path in paths for file in _files(path)):
        files.setdefault(_source_of(file), []).append(file)
    if not files:
        raise Refusal("no file to add: the folder is empty")
    return files


def _files(path: Path) -> Iterator[Path]:
    """Unlike `import`, this keeps a README, which is often the report itself. Links to folders are not followed."""
    # Unlike `is_dir`, `stat` raises an error for a path that does not exist.
    if not S_ISDIR(path.stat().st_mode):
        yield path
        return
    for child in sorted(path.iterdir()):
        is_file_or_folder = child.is_file() or (child.is_dir() and not child.is_symlink())
        if is_file_or_folder and not child.name.startswith(_SYSTEM_FILE_PREFIXES):
            yield from _files(child)


def _source_of(path: Path) -> str:
    # A file that cannot be read is reported when it is loaded.
    with suppress(OSError, zlib.error):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            if head.startswith(_GZIP_SIGNATURE):
                head = zlib.decompressobj(wbits=_GZIP_WINDOW_BITS).decompress(head, _HEAD_BYTES)
            for authority in (openlibrary, wikidata):
                if authority.SIGNATURE.match(head.removeprefix(BOM_UTF8)):
                    return str(authority.SOURCE.name)
    return LIBRARY
