"""Finds the stored record that a row states, when its key cannot show it.

An extract that lacks one of the key's dates gives its rows other keys than the full list does. So does a list whose
names lose their spaces in some copies, or whose ids are missing from some.
"""

from collections.abc import Collection, Mapping, Sequence

from threatres.model.records import DATE_FIELDS, Fields
from threatres.tables.headers import header_key

# How many records of one name a row is compared with, so that a name that thousands of rows share stays cheap.
_MAX_COMPARED = 1000


def same_records(
    rows: Mapping[str, Fields], stored: Mapping[str, Fields], key: Sequence[str], absent: Collection[str]
) -> dict[str, str]:
    """The id of the stored record for each row that has one. `absent` are the fields that some files lack."""
    key_dates = [name for name in key if name in DATE_FIELDS]

    def spelling(fields: Fields) -> tuple[str, ...]:
        return tuple(header_key(str(fields.get(name, ""))) for name in key if name not in DATE_FIELDS)

    def agree(left: Fields, right: Fields) -> bool:
        if "source_id" in left and left["source_id"] != right.get("source_id", left["source_id"]):
            return False
        differing = [name for name in key_dates if left.get(name) != right.get(name)]
        shared = [name for name in DATE_FIELDS if name in left and left[name] == right.get(name)]
        return bool(shared) and all(name in absent and not (name in left and name in right) for name in differing)

    unmatched: dict[tuple[str, ...], list[str]] = {}
    for record, fields in stored.items():
        unmatched.setdefault(spelling(fields), []).append(record)
    found = {}
    for row, fields in rows.items():
        namesakes = unmatched.get(spelling(fields), [])
        equal_fields = {
            record: sum(stored[record].get(name) == stated for name, stated in fields.items())
            for record in namesakes[:_MAX_COMPARED]
            if agree(fields, stored[record])
        }
        if equal_fields:
            found[row] = max(equal_fields, key=equal_fields.__getitem__)
            namesakes.remove(found[row])
    return found
