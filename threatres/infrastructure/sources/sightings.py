"""What your own sensors saw: Cowrie logs, or any table of address, time, layer and threat score."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from threatres.infrastructure.model.addresses import address_key
from threatres.infrastructure.model.entity_types import ADDRESS
from threatres.infrastructure.sources import cowrie
from threatres.infrastructure.sources.common import has_day, keyed_record, reject
from threatres.model.errors import BadPayload
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.markings import Tlp
from threatres.model.records import Parsed
from threatres.normalize.dates import parse_date, read_dates
from threatres.normalize.vocabulary import spelling_lists
from threatres.sources.declaration import Source
from threatres.tables.headers import header_key
from threatres.tables.reader import read_table, row_faults
from threatres.tables.unpack import MAX_BYTES, archive_members, decode, unpack
from threatres.tables.workbook_reader import XLS, is_workbook

# No other column is read, because logs also hold passwords and commands.
_HEADINGS = spelling_lists("sighting_headings")
_REQUIRED_COLUMNS = ("address", "time", "threat score")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_ZONED_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d[T ]00:00(:00(\.0+)?)?[+-][01]\d(:?[0-5]\d)?")
_SCORE = re.compile(r"\+?((?:\d{1,9}(?:[.,]\d+)?|[.,]\d+)(?:[eE][+-]?0*\d)?) ?%?")


def parse(data: bytes) -> Parsed:
    data = unpack(data)
    members = archive_members(data)
    if members is None:
        return _parse_file(data)
    if is_workbook(members):
        return _parse_table(data)
    parsed, bytes_left = Parsed(), MAX_BYTES
    for name, packed in members.items():
        try:
            # Rotated logs are often gzipped one by one. The size limit applies to their total.
            member = unpack(packed, bytes_left)
            bytes_left -= len(member)
            part = _parse_file(member) if member.strip() else Parsed()
        except BadPayload as error:
            raise BadPayload(f"{name}: {error}") from None
        parsed.records += part.records
        parsed.rejected += [row._replace(excerpt=name) for row in part.rejected]
    return parsed


def _parse_file(data: bytes) -> Parsed:
    if not data.startswith((XLS, b"PK")) and cowrie.is_log(text := decode(data)):
        return cowrie.parse_log(text)
    return _parse_table(data)


def _parse_table(data: bytes) -> Parsed:
    table = read_table(data, [name for names in _HEADINGS.values() for name in names], tolerant=True)
    present = {header_key(name): index for index, name in reversed(list(enumerate(table.header)))}
    cells: dict[str, list[str]] = {}
    for column, names in _HEADINGS.items():
        index = next((present[key] for key in map(header_key, names) if key in present), None)
        if index is None and column in _REQUIRED_COLUMNS:
            raise BadPayload(f"neither a Cowrie log nor a table with a column for the {column} ({', '.join(names)})")
        cells[column] = [" ".join(row[index].split()) if index is not None else "" for row in table.rows]

    parsed, faults = Parsed(), row_faults(table)
    columns = map(address_key, cells["address"]), _times(cells["date"], cells["time"]), _scores(cells["threat score"])
    for index, (address, occurred, score) in enumerate(zip(*columns, strict=True)):
        layer = cells["layer"][index].lower()
        if index in faults or not address:
            reject(parsed, index + 1, faults.get(index, "no IP address"), "")
        elif not has_day(occurred):
            reject(parsed, index + 1, "no readable time", address)
        elif score is None and cells["threat score"][index]:
            reject(parsed, index + 1, "a threat score that is not a number from 0 up", address)
        else:
            variant = f"{occurred} {layer} {score}"
            parsed.records.append(keyed_record(ADDRESS, address, variant, occurred=occurred, layer=layer, score=score))
    return parsed


def _times(dates: Sequence[str], times: Sequence[str]) -> list[str]:
    cells = [
        f"{date} {time}" if date and _TIME_OF_DAY.match(time) else time for date, time in zip(dates, times, strict=True)
    ]
    read = read_dates(cells, "time")
    # `read_dates` takes midnight for a date without a time. In a log it is a real time, so its offset must be applied.
    for cell in filter(_ZONED_MIDNIGHT.fullmatch, read):
        if read[cell]:
            read[cell] = parse_date(datetime.fromisoformat(cell).astimezone(UTC).isoformat())
    return [read[cell] for cell in cells]


def _scores(cells: Sequence[str]) -> list[float | None]:
    """Scores from 0 to 100. A column of fractions, which is how a spreadsheet stores percentages, is scaled up."""
    read = {cell: float(found[1].replace(",", ".")) for cell in set(cells) if (found := _SCORE.fullmatch(cell))}
    are_fractions = max(read.values(), default=0) <= 1 and any(score % 1 for score in read.values())
    scaled = {cell: round(score * (100 if are_fractions else 1), 2) for cell, score in read.items()}
    return [None if (score := scaled.get(cell)) is None else score if score % 1 else int(score) for cell in cells]


SOURCE = Source(
    name="sightings",
    title="Sightings by your own sensors",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="Your own data",
    credit="Your own sensors",
    reliability="A",
    redistributable=False,
    tlp=Tlp.AMBER,
    parse=parse,
)
