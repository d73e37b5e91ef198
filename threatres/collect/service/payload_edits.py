"""Takes redacted values out of a payload's bytes, and proves by parsing that it states all else as before."""

import html
import io
import json
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any
from zipfile import ZipFile, ZipInfo

import orjson

from threatres.collect.store.versions import Tombstones, Version, mark, redacted
from threatres.model.errors import BadPayload
from threatres.tables.unpack import archive_members, unpack

# A place where the value belongs to another record costs two parses of the payload.
_MAX_PLACES = 100
# Between words: white space as any format writes it, markup, or what stands for a space in an address.
_GAP = rb"(?:[\s_+-]|%20|\xc2?\xa0|&nbsp;|\\[nrt]|\\u00a0)+"
_WORD_START, _WORD_END = rb"(?:(?<![a-z0-9])|(?<=\\[nrt])|(?<=%20))", rb"(?![a-z0-9])"

# A member of an archive, and the start and end of a value in it.
Place = tuple[str, int, int]


def edited(data: bytes, read: Callable[[bytes], list[Version]], tombstones: Tombstones) -> bytes | None:
    """The bytes without what the tombstones cover; None if that would change anything else. An archive becomes a zip.

    A value also goes wherever no record reads it, as in a column that the parser ignores.
    """
    current = read(data)
    wanted = {redacted(version, tombstones) for version in current}
    members = archive_members(data) or {"": unpack(data)}

    def take_out(places: list[Place], record: str) -> None:
        nonlocal data, members, current
        trial = dict(members)
        for path, start, end in reversed(places):
            trial[path] = trial[path][:start] + mark(record).encode() + trial[path][end:]
        try:
            after = read(packed := _packed(trial))
        except BadPayload:
            after = []
        if {redacted(version, tombstones) for version in after} == wanted:
            data, members, current = packed, trial, after
        elif half := len(places) // 2:
            # The later ones go first, so that the earlier ones stay where they are.
            take_out(places[half:], record)
            take_out(places[:half], record)

    while values := exposed(current, tombstones):
        record, value = longest = max(values, key=lambda one: len(one[1]))
        pattern = _spellings(value)
        places = ((path, *found.span()) for path, content in members.items() for found in pattern.finditer(content))
        take_out(list(islice(places, _MAX_PLACES)), record)
        if longest in exposed(current, tombstones):
            return None
    return data


def occurs(data: bytes, values: Iterable[str]) -> bool:
    try:
        contents = (archive_members(data) or {"": unpack(data)}).values()
    except BadPayload:
        # What cannot be opened cannot be shown to be clean.
        return True
    return any(_spellings(value).search(content) for value in values for content in contents)


def exposed(versions: Iterable[Version], tombstones: Tombstones) -> list[tuple[str, str]]:
    """Record id and value of everything that a tombstone covers and is still there."""
    return [
        (version.record_id, value)
        for version in versions
        if version.record_id in tombstones
        for name, stated in orjson.loads(version.fields).items()
        if name in tombstones[version.record_id]
        for value in texts_in(stated)
        if value != mark(version.record_id)
    ]


def texts_in(stated: Any) -> list[str]:
    return [one for one in (stated if isinstance(stated, list) else [stated]) if isinstance(one, str) and one]


def _packed(members: dict[str, bytes]) -> bytes:
    if "" in members:
        return members[""]
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for path, content in members.items():
            archive.writestr(ZipInfo(path), content)
    return file.getvalue()


def _spellings(value: str) -> re.Pattern[bytes]:
    """Matches a value as JSON, CSV or XML would write it, in UTF-8 or Windows-1252."""

    def forms(character: str) -> bytes:
        escapes = (json.dumps(character)[1:-1], f"\\u{ord(character):04x}", html.escape(character))
        written = {text.encode() for text in (character, *escapes, f"&#{ord(character)};")}
        written |= {character.encode("cp1252", "ignore"), {'"': b'""', "/": b"\\/"}.get(character, b"")}
        return b"(?:" + b"|".join(map(re.escape, sorted(written - {b""}, key=len, reverse=True))) + b")"

    words = (b"".join(map(forms, word)) for word in value.split())
    return re.compile(_WORD_START + _GAP.join(words) + _WORD_END, re.IGNORECASE)
