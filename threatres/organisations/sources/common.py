"""What the reference lists share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from threatres.model.errors import BadPayload
from threatres.model.groups import ORGANISATIONS
from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Rejected
from threatres.organisations.model.listings import Listing
from threatres.sources import cells
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.headers import header_key
from threatres.tables.reader import Table, read_table, row_faults

_HOURS_IN_A_WEEK = 7 * 24
_HEADERS_SHOWN = 12

reference_list = partial(Source, kind="reference", group=ORGANISATIONS, key_fields=("name",))
weekly = partial(Endpoint, refresh_hours=_HOURS_IN_A_WEEK)

# The cells of one row, by the headers that the parser asked for.
Row = Mapping[str, str]


def read_grouped_rows(
    data: bytes,
    headers: Sequence[str],
    key_of: Callable[[Row], str],
    listing_of: Callable[[Sequence[Row]], Listing],
) -> Parsed:
    """Read a table in which several rows describe one organisation. `key_of` gives a row's key, or an empty one."""
    table, parsed = read_table(data, headers, tolerant=True), Parsed()
    faults, groups, first_rows = row_faults(table), dict[str, list[Row]](), dict[str, int]()
    for position, row in enumerate(_rows(table, headers)):
        if position not in faults and (key := key_of(row)):
            groups.setdefault(key, []).append(row)
            first_rows.setdefault(key, position)
        else:
            faults.setdefault(position, "no name or id")
    for key, rows in groups.items():
        try:
            parsed.records.append(listing_of(rows).as_record(key))
        except ValueError as error:
            faults[first_rows[key]] = str(error)
    for position, fault in sorted(faults.items()):
        parsed.rejected.append(Rejected(position + 1, fault, " | ".join(table.rows[position])[:MAX_EXCERPT_LENGTH]))
    return parsed


def _rows(table: Table, headers: Sequence[str]) -> Iterator[Row]:
    present = list(map(header_key, table.header))
    for header in headers:
        if header_key(header) not in present:
            raise BadPayload(f"no column {header!r}; the columns are {table.header[:_HEADERS_SHOWN]}")
    positions = {header: present.index(header_key(header)) for header in headers}
    for row in table.rows:
        yield {header: cells.text(cells.tidy(row[position])) for header, position in positions.items()}
