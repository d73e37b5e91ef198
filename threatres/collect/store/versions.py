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

# PostgreSQL stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MARK = re.compile(r"\[redacted ([0-9a-f-]{36})\]")
# How many of a key's records a changed row is compared with, so that a key that thousands of rows share stays cheap.
_MAX_COMPARED = 50


class _Content(NamedTuple):
    type: str
    # Canonical JSON.
    fields: bytes


class RecordVersion(NamedTuple):
    record_id: str
    type: str
    fields: bytes


class _StoredVersion(NamedTuple):
    """One version of one of the records that share a key."""

    seq: int
    number: int
    fields: Fields


def versions_of(
    db: Database, source: str, records: Iterable[Record], tombstones: Tombstones
) -> Iterator[RecordVersion]:
    """Identical rows are one record. Different rows under one key are all kept, as records with a number."""
    versions = list(_versions_by_key(db, source, records, tombstones))
    query = "select alias, record_id from record_aliases where source = %s"
    aliases: dict[str, str] = dict(db.execute(query, [source]).fetchall())
    taken = {version.record_id for version in versions} if aliases else set()
    for version in versions:
        # Two rows of one payload are never one record.
        if (record := aliases.get(version.record_id)) and record not in taken:
            taken.add(record)
            yield version._replace(record_id=record)
        else:
            yield version


def _versions_by_key(
    db: Database, source: str, records: Iterable[Record], tombstones: Tombstones
) -> Iterator[RecordVersion]:
    by_key: dict[str, list[_Content]] = {}
    for record in records:
        by_key.setdefault(record.key, []).append(_Content(record.type, canonical(record.fields)))
    shared = _shared_keys(db, source, by_key)
    for key, rows in by_key.items():
        # Redacting a field that is part of the key changes the key, so the record's id is read from the mark.
        if tombstones and (marked := _MARK.search(key)) and marked[1] in tombstones:
            yield from (RecordVersion(marked[1], row.type, row.fields) for row in sorted(set(rows)))
        elif len(rows) == 1 and key not in shared:
            yield RecordVersion(record_id(source, key), rows[0].type, rows[0].fields)
        else:
            numbers = _assign_numbers(sorted(set(rows)), shared.get(key, ()))
            yield from (
                RecordVersion(_numbered_id(source, key, number), row.type, row.fields)
                for row, number in numbers.items()
            )


def _numbered_id(source: str, key: str, number: int) -> str:
    return record_id(source, f"{key}#{number}" if number else key)


def _shared_keys(
    db: Database, source: str, by_key: Mapping[str, Sequence[_Content]]
) -> dict[str, list[_StoredVersion]]:
    """The stored versions, oldest first, of each key that has several rows in this payload or had them before."""
    if not value(db, "select min(type) from observations where source = %s", [source]):
        return {}
    key_of_second_id = {_numbered_id(source, key, 1): key for key in by_key}
    found = column(
        db, "select record_id from observations where record_id = any(%s::uuid[])", [array(key_of_second_id)]
    )
    keys = {*map(key_of_second_id.__getitem__, found), *(key for key, rows in by_key.items() if len(rows) > 1)}
    query = "select record_id, seq, fields from observations where record_id = any(%s::uuid[])"
    shared: dict[str, list[_StoredVersion]] = {}
    number = 0
    while keys:
        ids = {_numbered_id(source, key, number): key for key in keys}
        versions = db.execute(query, [array(ids)]).fetchall()
        for record, seq, fields in versions:
            shared.setdefault(ids[record], []).append(_StoredVersion(seq, number, fields))
        keys, number = {ids[record] for record, _, _ in versions}, number + 1
    return {key: sorted(versions) for key, versions in shared.items()}


def _assign_numbers(rows: Sequence[_Content], stored: Sequence[_StoredVersion]) -> dict[_Content, int]:
    """A row keeps the number that it had, and a changed row revises the record that is most like it.

    Numbering by position would be wrong: when the first row drops off a rolling list, the second would overwrite it.
    """
    number_of_content = {canonical(version.fields): version.number for version in stored}
    free = {version.number: version.fields for version in stored}
    unused, numbers = count(len(free)), {}
    for row in rows:
        if number_of_content.get(row.fields) in free:
            numbers[row] = number_of_content[row.fields]
            del free[numbers[row]]
    for row in (row for row in rows if row not in numbers):
        fields = orjson.loads(row.fields)
        equal_fields = {
            number: sum(theirs.get(name) == stated for name, stated in fields.items())
            for number, theirs in islice(free.items(), _MAX_COMPARED)
        }
        numbers[row] = max(equal_fields, key=equal_fields.__getitem__) if equal_fields else next(unused)
        free.pop(numbers[row], None)
    return numbers


def mark(record: str) -> str:
    """What stands in place of a redacted value, in observations and in payloads."""
    return f"[redacted {record}]"


def redacted(version: RecordVersion, tombstones: Tombstones) -> RecordVersion:
    if version.record_id not in tombstones:
        return version
    fields: Fields = orjson.loads(version.fields)
    for name in fields.keys() & tombstones[version.record_id]:
        fields[name] = [mark(version.record_id)] if isinstance(fields[name], list) else mark(version.record_id)
    return version._replace(fields=canonical(fields))


def storable(content: Any) -> Any:
    """Text, or lists and dicts of it, with the characters that PostgreSQL cannot store replaced."""
    if isinstance(content, dict):
        return {storable(key): storable(item) for key, item in content.items()}
    if isinstance(content, list | tuple):
        return [storable(item) for item in content]
    return _UNSTORABLE.sub("\ufffd", content) if isinstance(content, str) else content


def canonical(fields: Fields) -> bytes:
    """JSON with sorted keys, so that equal fields give equal bytes."""
    try:
        if b"\\u0000" not in (encoded := orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)):
            # orjson leaves 4 KB allocated behind each result, and copying the result frees them.
            return bytes(memoryview(encoded))
    except TypeError:
        pass
    return orjson.dumps(storable(fields), option=orjson.OPT_SORT_KEYS)
