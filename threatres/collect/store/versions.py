"""A parser's records in the form that is stored: an id, and fields as canonical JSON."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

import orjson

from threatres.model.ids import record_id
from threatres.model.records import Fields, Record
from threatres.store.database import Database, array, column, value

# Record id to the names of its redacted fields.
Tombstones = Mapping[str, Collection[str]]
# A record's type and canonical fields.
Content = tuple[str, bytes]

# PostgreSQL stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MARK = re.compile(r"\[redacted ([0-9a-f-]{36})\]")
# How many of a key's records a changed row is compared with, so that a key that thousands of rows share stays cheap.
_MOST_COMPARED = 50


class Version(NamedTuple):
    record_id: str
    type: str
    fields: bytes


class Stored(NamedTuple):
    """One version of one of the records that share a key."""

    seq: int
    number: int
    fields: Fields


def versions_of(db: Database, source: str, records: Iterable[Record], tombstones: Tombstones) -> Iterator[Version]:
    """Identical rows are one record. Different rows under one key are all kept, as records with a number."""
    by_key: dict[str, list[Content]] = {}
    for record in records:
        by_key.setdefault(record.key, []).append((record.type, canonical(record.fields)))
    shared = _shared_keys(db, source, by_key)
    for key, rows in by_key.items():
        # Redacting a field that is part of the key changes the key, so the mark carries the id.
        if tombstones and (marked := _MARK.search(key)) and marked[1] in tombstones:
            yield from (Version(marked[1], *row) for row in sorted(set(rows)))
        elif len(rows) == 1 and key not in shared:
            yield Version(record_id(source, key), *rows[0])
        else:
            numbers = _numbers(sorted(set(rows)), shared.get(key, ()))
            yield from (Version(_numbered_id(source, key, number), *row) for row, number in numbers.items())


def _numbered_id(source: str, key: str, number: int) -> str:
    return record_id(source, f"{key}#{number}" if number else key)


def _shared_keys(db: Database, source: str, by_key: Mapping[str, Sequence[Content]]) -> dict[str, list[Stored]]:
    """What is stored under each key that has several rows, now or from before, oldest first."""
    if not value(db, "select exists (select from observations where source = %s)", [source]):
        return {}
    seconds = {_numbered_id(source, key, 1): key for key in by_key}
    found = column(db, "select record_id from observations where record_id = any(%s::uuid[])", [array(seconds)])
    keys = {*map(seconds.__getitem__, found), *(key for key, rows in by_key.items() if len(rows) > 1)}
    query = "select record_id, seq, fields from observations where record_id = any(%s::uuid[])"
    shared: dict[str, list[Stored]] = {}
    number = 0
    while keys:
        ids = {_numbered_id(source, key, number): key for key in keys}
        versions = db.execute(query, [array(ids)]).fetchall()
        for record, seq, fields in versions:
            shared.setdefault(ids[record], []).append(Stored(seq, number, fields))
        keys, number = {ids[record] for record, _, _ in versions}, number + 1
    return {key: sorted(versions) for key, versions in shared.items()}


def _numbers(rows: Sequence[Content], stored: Sequence[Stored]) -> dict[Content, int]:
    """A row keeps the number that it had, and a changed row revises the record that is most like it.

    Numbered by position, the one row that a rolling list still holds would replace the one that has left.
    """
    had = {canonical(one.fields): one.number for one in stored}
    free = {one.number: one.fields for one in stored}
    unused, numbers = count(len(free)), {}
    for row in rows:
        if had.get(row[1]) in free:
            numbers[row] = had[row[1]]
            del free[numbers[row]]
    for row in (row for row in rows if row not in numbers):
        fields = orjson.loads(row[1])
        alike = {
            number: sum(theirs.get(name) == stated for name, stated in fields.items())
            for number, theirs in islice(free.items(), _MOST_COMPARED)
        }
        numbers[row] = max(alike, key=alike.__getitem__) if alike else next(unused)
        free.pop(numbers[row], None)
    return numbers


def mark(record: str) -> str:
    """What stands in place of a redacted value, in observations and in payloads."""
    return f"[redacted {record}]"


def redacted(version: Version, tombstones: Tombstones) -> Version:
    if version.record_id not in tombstones:
        return version
    fields: Fields = orjson.loads(version.fields)
    for name in fields.keys() & tombstones[version.record_id]:
        fields[name] = [mark(version.record_id)] if isinstance(fields[name], list) else mark(version.record_id)
    return version._replace(fields=canonical(fields))


def storable(content: Any) -> Any:
    if isinstance(content, dict):
        return {storable(key): storable(item) for key, item in content.items()}
    if isinstance(content, list | tuple):
        return [storable(item) for item in content]
    return _UNSTORABLE.sub("\ufffd", content) if isinstance(content, str) else content


def canonical(fields: Fields) -> bytes:
    try:
        if b"\\u0000" not in (encoded := orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)):
            # orjson leaves 4 KB allocated behind each result, which a copy sheds.
            return bytes(memoryview(encoded))
    except TypeError:
        pass
    return orjson.dumps(storable(fields), option=orjson.OPT_SORT_KEYS)
