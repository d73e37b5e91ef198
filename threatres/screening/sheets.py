"""Reads a supplier sheet as it is: finds its header, if it has one, and the columns of names and of addresses."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from threatres.model.errors import BadPayload
from threatres.normalize.domains import is_shared
from threatres.normalize.names import fold
from threatres.normalize.vocabulary import spellings
from threatres.screening.model import Supplier, domains_in, is_address, read_supplier
from threatres.tables.headers import header_key, known_names
from threatres.tables.reader import Table, is_filled, read_tables, row_faults

MAX_SHEET_BYTES = 64 * 2**20
MAX_SUPPLIERS = 200_000
_SAMPLE_ROWS = 300
_HEADER_WORD = re.compile(r"[^\W\d_]+|#")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CODE = re.compile(r"\S*\d\d\S?|[\d\W_]+")

Rows = list[list[str]]


class Columns(NamedTuple):
    """Columns that the user chose, by heading or by number from 1. Those not given are found."""

    names: Sequence[str] = ()
    domains: Sequence[str] = ()


class SupplierSheet(NamedTuple):
    header: list[str]
    rows: Rows
    # One for each row.
    suppliers: list[Supplier]
    # How it was read, for the user to check.
    notes: list[str]


class _NoSuppliers(BadPayload):
    pass


def read_supplier_sheet(data: bytes, chosen: Columns, added: Sequence[str] = ()) -> SupplierSheet:
    """Every worksheet with a header that it knows counts. When there is none, each is tried as a bare list.

    `added` are the columns that screening adds, which are left out of a sheet that is an earlier result.
    """
    if len(data) > MAX_SHEET_BYTES:
        raise BadPayload(f"larger than the limit of {MAX_SHEET_BYTES >> 20} MB")
    headings = [one for one in (*chosen.names, *chosen.domains) if not one.isdecimal()]
    tables = read_tables(data, [*_usual_headings(), *headings], blanks=True)
    if sum(sum(map(is_filled, table.rows)) for table in tables.values()) > MAX_SUPPLIERS:
        raise BadPayload(f"longer than the limit of {MAX_SUPPLIERS:,} rows")
    if not headings and any(table.headed and len(table.header) == 1 for table in tables.values()):
        tables = {name: _whole_list(tables[name], bare) for name, bare in read_tables(data, blanks=True).items()}
    tables = {name: _without(table, added) for name, table in tables.items()}
    known = [name for name, table in tables.items() if _has_known_header(table, headings)]
    read, faults = {}, []
    for name in known or tables:
        try:
            read[name] = _read(tables[name], chosen) if known else _read_bare(tables[name], chosen)
        except _NoSuppliers as fault:
            faults.append(fault)
    if not read:
        raise faults[0]
    sheet = _stacked(read) if len(read) > 1 else next(iter(read.values()))
    sheet.notes.extend(f"Worksheet {name!r} was NOT read: no suppliers found" for name in tables if name not in read)
    return sheet


def beside(header: list[str], added: Sequence[str]) -> list[str]:
    """The user's headings, with any that an added column takes renamed to one that is free."""

    def renamed(heading: str) -> str:
        return renamed(f"original_{heading}") if heading in header else heading

    return [renamed(heading) if heading in added else heading for heading in header]


@cache
def _usual_headings() -> list[str]:
    def having(*roles: str) -> list[str]:
        return [word for word, role in spellings("supplier_headings").items() if role in roles]

    pairs = product(having("organisation"), ("name", "website", "domain", "email"))
    return [*having("organisation", "name", "address"), *map("".join, pairs)]


def _whole_list(table: Table, bare: Table) -> Table:
    """In a bare list, a line that reads "Company" is no header, and the lines above it are no title."""
    above = [row[0] for row in bare.rows[: len(bare.rows) - len(table.rows) - 1]]
    is_list = table.headed and len(table.header) == 1 and [table.header[0]] != bare.rows[0]
    return bare if is_list and above and "title" not in set().union(*map(_roles, above)) else table


def _has_known_header(table: Table, headings: Sequence[str]) -> bool:
    named = known_names(table.header, set(map(header_key, headings)))
    return table.headed and bool(named or any(_names_rank(one) or _is_address_heading(one) for one in table.header))


def _roles(heading: str) -> set[str]:
    known = spellings("supplier_headings")
    words = _HEADER_WORD.findall(fold(_CAMEL_CASE.sub(" ", re.sub(r"\(.*\)", "", heading[:80]) or heading[:80])))
    whole = known.get("".join(words))
    return {whole} if whole else {known.get(word, "unknown") for word in words} - {"filler"}


def _names_rank(heading: str) -> int:
    """How surely a heading stands over organisations' names. A bare "Name" may be a contact's."""
    roles = _roles(heading)
    if not roles or not roles <= {"organisation", "name", "alias", "unknown"} or is_address(heading):
        return 0
    if "unknown" in roles:
        return int({"organisation", "name"} <= roles)
    return 2 if roles == {"name"} else 3


def _is_address_heading(heading: str) -> bool:
    roles = _roles(heading)
    return "address" in roles and not roles & {"ours", "unknown"} and not domains_in(heading)


def _read(table: Table, chosen: Columns) -> SupplierSheet:
    for at, fault in row_faults(table).items():
        raise BadPayload(f"row {at + 1} ({_shown(table.rows[at][:3])}) has {fault}")
    header, rows = table.header, [row[: len(table.header)] for row in table.rows]
    if not (filled := list(filter(is_filled, rows))):
        raise _NoSuppliers("it has a header and no rows")
    names = [_position(header, one) for one in chosen.names] or _name_columns(header, filled)
    addresses = [_position(header, one) for one in chosen.domains] or _address_columns(header, filled, names)
    if not names and (not addresses or (not chosen.domains and _text_columns(filled, addresses))):
        raise _ask(header)
    suppliers = [read_supplier((row[at] for at in names), (row[at] for at in addresses)) for row in rows]

    def listed(columns: list[int]) -> str:
        return ", ".join(repr(header[at].strip() or at + 1) for at in columns) or "no column"

    notes = [f"Names were read from {listed(names)}, and domains from {listed(addresses)}"]
    return SupplierSheet(header, rows, suppliers, notes)


def _without(table: Table, added: Sequence[str]) -> Table:
    """The victims' names and domains in an earlier result are no supplier's. A workbook lacks the column of notes."""
    dropped = {at for at, heading in enumerate(table.header) if heading in added}
    if not dropped or len(dropped) < len(added) - 1:
        return table
    header, *rows = ([cell for at, cell in enumerate(row) if at not in dropped] for row in (table.header, *table.rows))
    return Table(header, rows)


def _read_bare(table: Table, chosen: Columns) -> SupplierSheet:
    """A first row that may or may not be a header is screened, so that no supplier is lost."""
    rows = [table.header, *table.rows] if table.headed else table.rows
    width = max(map(len, rows))
    header, rows = [f"column {at + 1}" for at in range(width)], [row + [""] * (width - len(row)) for row in rows]
    for one in (*chosen.names, *chosen.domains):
        _position(header if one.isdecimal() else rows[0], one)
    if not chosen.names:
        addresses = _address_columns(header, rows, [])
        texts = [0] if width == 1 else _text_columns(rows, addresses) or addresses[:1]
        if len(texts) != 1:
            raise _ask(rows[0])
        chosen = chosen._replace(names=[str(texts[0] + 1)])
    header[_position(header, chosen.names[0])] = "name"
    return _read(Table(header, rows), chosen)


def _position(header: list[str], wanted: str) -> int:
    keys = list(map(header_key, header))
    if header_key(wanted) in keys and not wanted.isdigit():
        return keys.index(header_key(wanted))
    if wanted.isdecimal() and 0 < int(wanted) <= len(header):
        return int(wanted) - 1
    raise _NoSuppliers(f"it has no column {wanted!r}; its first row is {_shown(header)}")


def _sample(rows: Rows, at: int) -> list[str]:
    cells = [cell for row in rows if (cell := row[at].strip())]
    return cells[:: len(cells) // _SAMPLE_ROWS + 1]


def _text_columns(rows: Rows, addresses: list[int]) -> list[int]:
    samples = {at: _sample(rows, at) for at in range(len(rows[0])) if at not in addresses}
    return [at for at, cells in samples.items() if sum(not _CODE.fullmatch(cell) for cell in cells) > len(cells) / 2]


def _name_columns(header: list[str], rows: Rows) -> list[int]:
    ranks = {at: rank for at, heading in enumerate(header) if (rank := _names_rank(heading))}
    # "Supplier" can stand over supplier numbers.
    texts = _text_columns(rows, [])
    ranks = {at: rank for at, rank in ranks.items() if at in texts} or ranks
    aliases = [at for at in ranks if _roles(header[at]) - {"name", "organisation"} == {"alias"}]
    best = max((rank for at, rank in ranks.items() if at not in aliases), default=0)
    found = [at for at, rank in ranks.items() if rank == best and at not in aliases]
    # Beside "Vendor", a "Company" with few different values is the buyer's own.
    variety = {at: len({row[at] for row in rows}) for at in found}
    return [at for at in found if variety[at] * 3 > max(variety.values()) or not _is_full(rows, at)] + aliases


def _is_full(rows: Rows, at: int) -> bool:
    return sum(bool(row[at].strip()) for row in rows) > len(rows) / 2


def _address_columns(header: list[str], rows: Rows, names: list[int]) -> list[int]:
    found = []
    for at, heading in enumerate(header):
        if at in names or "ours" in _roles(heading):
            continue
        cells, headed = _sample(rows, at), _is_address_heading(heading)
        if not headed and sum(map(is_address, cells)) <= len(cells) / 2:
            continue
        # One domain all the way down is that of the buyer's own staff, or of links into its own systems.
        domains = [domain for cell in cells if "@" in cell or not headed for domain in domains_in(cell)[:1]]
        ours = (
            names and _repeats([one for one in domains if not is_shared(one)]) and not _repeats(_sample(rows, names[0]))
        )
        if not ours:
            found.append(at)
    return found


def _repeats(values: list[str]) -> bool:
    return len(values) >= 4 and Counter(values).most_common(1)[0][1] > 0.6 * len(values)


def _stacked(sheets: dict[str, SupplierSheet]) -> SupplierSheet:
    def labels(header: list[str]) -> list[tuple[str, int]]:
        return [(heading, header[:at].count(heading)) for at, heading in enumerate(header)]

    columns = list(dict.fromkeys(label for sheet in sheets.values() for label in labels(sheet.header)))
    whole = SupplierSheet([*beside([heading for heading, _ in columns], ["worksheet"]), "worksheet"], [], [], [])
    for name, sheet in sheets.items():
        position = {label: at for at, label in enumerate(labels(sheet.header))}
        whole.rows.extend(
            [*(row[position[one]] if one in position else "" for one in columns), name] for row in sheet.rows
        )
        whole.suppliers.extend(sheet.suppliers)
        whole.notes.extend(f"Worksheet {name!r}: {note}" for note in sheet.notes)
    return whole


def _ask(header: list[str]) -> _NoSuppliers:
    return _NoSuppliers(
        f"cannot tell which column holds the suppliers' names; its first row is {_shown(header)}. "
        "Give --name-column, and --domain-column if it has one"
    )


def _shown(row: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in row[:12])
