"""Sorts the files given to `library add` by the source that reads them."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from threatres.library.sources import openlibrary, wikidata
from threatres.model.errors import Refusal
from threatres.model.groups import LIBRARY

_HEAD_BYTES = 2**18
_NOT_DOCUMENTS = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def files_by_source(paths: Iterable[Path]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in dict.fromkeys(file for path in paths for file in _files(path)):
        files.setdefault(_source_of(file), []).append(file)
    if not files:
        raise Refusal("no file to add: the folder is empty")
    return files


def _files(path: Path) -> Iterator[Path]:
    """Unlike `import`, this keeps a README, which is often the report itself. Links to folders are not followed."""
    if not path.exists():
        raise Refusal(f"no such file: {path}")
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith(_NOT_DOCUMENTS) and (
            child.is_file() or (child.is_dir() and not child.is_symlink())
        ):
            yield from _files(child)


def _source_of(path: Path) -> str:
    # A file that cannot be read is reported when it is loaded.
    with suppress(OSError, zlib.error):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            if head.startswith(b"\x1f\x8b"):
                head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
            for authority in (openlibrary, wikidata):
                if authority.SIGNATURE.match(head.removeprefix(b"\xef\xbb\xbf")):
                    return str(authority.SOURCE.name)
    return LIBRARY
