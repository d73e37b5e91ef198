"""Finds which column of any table holds each field of a record, by its values as well as its heading."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from threatres.model.errors import BadPayload
from threatres.model.records import COUNT_FIELDS, DATE_FIELDS
from threatres.normalize.dates import parse_date
from threatres.normalize.domains import registrable_domain
from threatres.normalize.vocabulary import spellings
from threatres.sources.cells import count, tidy
from threatres.tables.headers import header_key, heading_roles
from threatres.tables.name_columns import Cells, HeadingRank, TwoNameColumns, name_columns, sample_of

FIELD_OF_HEADER = spellings("column_names")
_COLUMNS_SHOWN = 30
# A column is passed over when another for its field has more than twice as many usable values.
_LEAST_SHARE_OF_FULLEST = 0.5
# How well a heading fits its field. The best has the lowest number.
_LISTED, _BY_WORDS, _BARE_DATE, _COLLECTED, _YEAR = range(5)
_NAMING_ROLES = frozenset({"victim", "organisation", "name"})
_FIELD_OF_ROLE = {
    **{role: role for role in ("occurred", "reported", "actor", "domain", "country")},
    **{"collected": "reported", "count": "affected"},
}
_PLACE_IN_LIST = {key: place for place, key in enumerate(FIELD_OF_HEADER)}


def choose_columns(header: Sequence[str], column: Callable[[int], Cells], stated: Mapping[str, str]) -> dict[str, int]:
    """The position of each field's column. `stated` maps fields to the headers that the user named."""
    shown, keys = ", ".join(header[:_COLUMNS_SHOWN]), list(map(header_key, header))
    fields = dict.fromkeys(FIELD_OF_HEADER.values())
    chosen = {}
    for field, name in stated.items():
        if field not in fields:
            raise BadPayload(f"there is no field {field!r}; the fields are {', '.join(fields)}")
        if name and header_key(name) not in keys:
            raise BadPayload(f"it has no column {name!r}; its columns are {shown}")
        if name:
            chosen[field] = keys.index(header_key(name))
    sample = cache(lambda position: sample_of(column(position)))
    for field in (field for field in fields if field not in stated):
        free = [position for position in range(len(header)) if position not in chosen.values()]
        found = _name_column(header, free, sample) if field == "name" else _field_column(field, header, free, sample)
        if found is not None:
            chosen[field] = found
    if "name" not in chosen:
        raise BadPayload(f"no column of names among {shown}; say which with --column name=HEADER")
    return chosen


def _name_column(header: Sequence[str], free: Sequence[int], sample: Callable[[int], Cells]) -> int | None:
    ranks = {position: rank for position in free if (rank := _name_rank(header[position]))}
    samples = {position: sample(position) for position in ranks}
    if not any(map(any, samples.values())):
        return max(ranks, key=ranks.__getitem__, default=None)
    try:
        return next(iter(name_columns(header, ranks, samples)), None)
    except TwoNameColumns as doubt:
        raise BadPayload(f"{doubt}; say which with --column name=HEADER") from None


def _name_rank(heading: str) -> HeadingRank | None:
    roles = heading_roles(heading, "incident_headings")
    if "victim" in roles and roles <= _NAMING_ROLES:
        return HeadingRank.SUBJECT
    if "organisation" in roles and roles <= _NAMING_ROLES | {"count"}:
        return HeadingRank.ORGANISATION
    if roles == {"name"}:
        return HeadingRank.BARE_NAME
    is_likely = bool(roles & {"victim", "organisation"}) and roles <= _NAMING_ROLES | {"unknown"}
    return HeadingRank.LAST_RESORT if is_likely or FIELD_OF_HEADER.get(header_key(heading)) == "name" else None


def _field_column(field: str, header: Sequence[str], free: Sequence[int], sample: Callable[[int], Cells]) -> int | None:
    fits = {position: fit for position in free if (fit := _fit(field, header[position])) is not None}
    usable = {position: _usable_values(field, sample(position)) for position in fits}
    fullest = max(usable.values(), default=0)
    found = [
        position
        for position, fit in fits.items()
        if usable[position] >= fullest * _LEAST_SHARE_OF_FULLEST and (usable[position] or fit != _BY_WORDS)
    ]
    found.sort(key=lambda position: (fits[position], _PLACE_IN_LIST.get(header_key(header[position]), 0)))
    if field in DATE_FIELDS and len(found) > 1:
        # One date all the way down is the day of an export.
        found = [position for position in found if len(set(sample(position)) - {""}) > 1] or found
        first, *others = found
        if others and fits[first] == fits[others[0]] == _BY_WORDS and sample(first) != sample(others[0]):
            both = f"both {header[first]!r} and {header[others[0]]!r}"
            raise BadPayload(f"{both} may hold the date {field}; say which with --column {field}=HEADER")
    return next(iter(found), None)


def _fit(field: str, heading: str) -> int | None:
    key, roles = header_key(heading), heading_roles(heading, "incident_headings")
    if key in FIELD_OF_HEADER:
        if FIELD_OF_HEADER[key] != field:
            return None
        if "collected" in roles:
            return _COLLECTED
        return _YEAR if key == "year" else _BARE_DATE if roles == {"date"} else _LISTED
    meant = roles - _NAMING_ROLES - {"date"}
    if "date" in roles or "reported" in meant:
        meant -= {"unknown"}
    if "reported" in meant or "collected" in meant:
        # As in `Breach notification date`.
        meant -= {"occurred"}
    if len(meant) != 1 or _FIELD_OF_ROLE.get(role := meant.pop()) != field:
        return None
    return _COLLECTED if role == "collected" else _BY_WORDS


def _usable_values(field: str, cells: Cells) -> int:
    return sum(map(bool, map(_READERS.get(field, str), map(tidy, cells))))


def _date(cell: str) -> str:
    return parse_date(cell) or parse_date(cell, dayfirst=True)


_READERS: dict[str, Callable[[str], object]] = {
    "domain": registrable_domain,
    **dict.fromkeys(DATE_FIELDS, _date),
    **dict.fromkeys(COUNT_FIELDS, count),
}
