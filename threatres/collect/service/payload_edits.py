"""Takes redacted values out of a payload's bytes, and parses the result to prove that nothing else changed."""

import html
import io
import json
import re
from collections.abc import Callable, Iterable
from itertools import islice
from zipfile import ZipFile, ZipInfo

import orjson

from threatres.collect.store.versions import RecordVersion, Tombstones, mark, redacted
from threatres.model.errors import BadPayload
from threatres.tables.unpack import archive_members, unpack

# An occurrence that belongs to another record must stay, and finding each such one costs two parses of the payload.
_MAX_OCCURRENCES = 100
# Between words: white space as any format writes it, markup, or what stands for a space in an address.
_GAP = rb"(?:[\s_+-]|%20|\xc2?\xa0|&nbsp;|\\[nrt]|\\u00a0)+"
_WORD_START, _WORD_END = rb"(?:(?<![a-z0-9])|(?<=\\[nrt])|(?<=%20))", rb"(?![a-z0-9])"

# The path of a file inside an archive, and the start and end of a value in that file.
Occurrence = tuple[str, int, int]


def edited(
    data: bytes,
    read: Callable[[bytes], list[RecordVersion]],
    tombstones: Tombstones,
    quoted: Iterable[tuple[str, str]] = (),
) -> bytes | None:
    """The bytes with the redacted values replaced, or None if that would change any other value.

    A value is also replaced where no record reads it, as in a column that the parser ignores. An archive of any kind
    is written back as a zip. `quoted` has the record id and the value of redacted fields that the payload's own records
    may not state. Those are replaced wherever that changes no record.
    """
    current = read(data)
    wanted = {redacted(version, tombstones) for version in current}
    members = archive_members(data) or {"": unpack(data)}

    def replace_occurrences(occurrences: list[Occurrence], record: str) -> None:
        nonlocal data, members, current
        trial = dict(members)
        for path, start, end in reversed(occurrences):
            trial[path] = trial[path][:start] + mark(record).encode() + trial[path][end:]
        try:
            after = read(packed := _packed(trial))
        except BadPayload:
            after = []
        if {redacted(version, tombstones) for version in after} == wanted:
            data, members, current = packed, trial, after
        elif half := len(occurrences) // 2:
            # Try each half. The later half goes first, so that the offsets of the earlier half stay valid.
            replace_occurrences(occurrences[half:], record)
            replace_occurrences(occurrences[:half], record)

    def replace_value(record: str, value: str) -> None:
        pattern = _spellings(value)
        occurrences = (
            (path, *found.span()) for path, content in members.items() for found in pattern.finditer(content)
        )
        replace_occurrences(list(islice(occurrences, _MAX_OCCURRENCES)), record)

    while values := unredacted_values(current, tombstones):
        replace_value(*(longest := max(values, key=lambda pair: len(pair[1]))))
        if longest in unredacted_values(current, tombstones):
            return None
    for record, value in quoted:
        replace_value(record, value)
    return data


def occurs(data: bytes, values: Iterable[str]) -> bool:
    try:
        contents = (archive_members(data) or {"": unpack(data)}).values()
    except BadPayload:
        # What cannot be opened cannot be shown to be clean.
        return True
    return any(_spellings(value).search(content) for value in values for content in contents)


def unredacted_values(versions: Iterable[RecordVersion], tombstones: Tombstones) -> list[tuple[str, str]]:
    """The record id and the value of each redacted field that these versions still state."""
    return [
        (version.record_id, value)
        for version in versions
        if version.record_id in tombstones
        for name, stated in orjson.loads(version.fields).items()
        if name in tombstones[version.record_id]
        for value in texts_in(stated)
        if value != mark(version.record_id)
    ]


def texts_in(stated: object) -> list[str]:
    return [item for item in (stated if isinstance(stated, list) else [stated]) if isinstance(item, str) and item]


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
