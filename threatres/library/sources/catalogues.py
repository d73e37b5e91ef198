"""Reads a user's tables: catalogues of works, lists of authors, and vocabularies."""

import html
import re
from collections.abc import Callable, Iterator

from threatres.library.model.entity_types import CONCEPT, PERSON, PLACE
from threatres.library.sources.records import non_empty, work_records
from threatres.library.text.bylines import MAX_BYLINE_LENGTH, split_authors
from threatres.library.text.person_names import natural_name
from threatres.library.text.work_keys import isbn13, title_key, year_of
from threatres.model.errors import BadPayload
from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Record, Rejected
from threatres.normalize.vocabulary import spellings
from threatres.tables.headers import header_key
from threatres.tables.reader import Table, row_faults

# Each heading, in order of preference, to the column that it stands for.
COLUMN_OF_HEADING = spellings("catalogue_headings")
HEADERS = list(COLUMN_OF_HEADING)
# Sellers' claims can come as these three columns, without a header.
_CLAIM_HEADER = ["isbn", "property id", "property value"]
_QUOTED_CELL_LENGTH = 40

Cells = dict[str, str]
RowReader = Callable[[Cells], Iterator[Record]]


def catalogue_records(table: Table) -> Parsed | None:
    """The records of a catalogue, a list of authors or a vocabulary. None for any other table."""
    if not table.headed and len(table.header) == len(_CLAIM_HEADER) and isbn13(table.rows[0][0]):
        table = table._replace(header=_CLAIM_HEADER)
    present = [header_key(heading) for heading in table.header]
    positions: dict[str, int] = {}
    for heading, column in COLUMN_OF_HEADING.items():
        if (key := header_key(heading)) in present:
            positions.setdefault(column, present.index(key))
    if not (read := _row_reader(set(positions))):
        return None
    parsed, faults = Parsed(), row_faults(table)
    empty_cells = dict.fromkeys(COLUMN_OF_HEADING.values(), "")
    for position, row in enumerate(table.rows, 1):
        cells = empty_cells | {column: row[index].strip() for column, index in positions.items()}
        try:
            if position - 1 in faults:
                raise BadPayload(faults[position - 1])
            if max(map(len, cells.values())) > MAX_BYLINE_LENGTH:
                raise BadPayload(f"a cell of more than {MAX_BYLINE_LENGTH:,} characters")
            parsed.records += list(read(cells))
        except BadPayload as fault:
            parsed.rejected.append(Rejected(position, str(fault), " | ".join(row)[:MAX_EXCERPT_LENGTH]))
    return parsed


def _row_reader(columns: set[str]) -> RowReader | None:
    if "term" in columns or ({"name", "type"} <= columns and "authors" not in columns):
        return _read_term
    if columns & {"title", "isbn"} and len(columns & {"title", "isbn", "authors", "year", "publisher"}) > 1:
        return _read_work
    if "authors" in columns or ("name" in columns and columns & {"born", "died"}):
        return _read_author
    return None


def _read_work(cells: Cells) -> Iterator[Record]:
    if cells["property"] and "author" not in cells["property"].lower():
        raise BadPayload(f"a claim about {cells['property'][:_QUOTED_CELL_LENGTH]!r}, and only authors are read")
    title = " ".join(html.unescape(cells["title"]).split())
    isbn, authors = isbn13(cells["isbn"]), split_authors(cells["authors"])
    if not title and not isbn:
        raise BadPayload("no title, and an ISBN that is not valid" if cells["isbn"] else "no title and no ISBN")
    work_key = isbn or f"{title_key(title) or title}|{'; '.join(authors)}"
    fields = non_empty(
        title=title,
        isbn=isbn and [isbn],
        invalid_isbn=not isbn and cells["isbn"],
        authors=list(authors),
        byline=cells["authors"],
        claimant=cells["claimant"],
        year=year_of(cells["year"]),
        publisher=cells["publisher"],
        language=cells["language"],
    )
    return work_records(f"{work_key}|{cells['claimant']}", work_key, fields)


def _read_author(cells: Cells) -> Iterator[Record]:
    if not (name := natural_name(cells["authors"] or cells["name"])):
        raise BadPayload("no name")
    fields = non_empty(
        name=name,
        aliases=list(dict.fromkeys(map(natural_name, _split_list(cells["aliases"])))),
        born=_year(cells["born"]),
        died=_year(cells["died"]),
        gutenberg_id=cells["gutenberg_id"],
    )
    key = cells["gutenberg_id"] or f"{name}|{fields.get('born', '')}"
    yield Record(f"{PERSON}:{key}", fields, PERSON)


def _read_term(cells: Cells) -> Iterator[Record]:
    name, kind = " ".join((cells["term"] or cells["name"]).split()), cells["type"].lower() or CONCEPT
    if not name:
        raise BadPayload("no term")
    if kind not in (CONCEPT, PERSON, PLACE):
        raise BadPayload(f"the type {kind[:_QUOTED_CELL_LENGTH]!r} is not concept, person or place")
    aliases = _split_list(cells["aliases"], "[;|]" if kind == PERSON else "[;|,]")
    yield Record(f"{kind}:{name.casefold()}", non_empty(name=name, aliases=aliases), kind)


def _split_list(text: str, separators: str = "[;|/]") -> list[str]:
    return [" ".join(part.split()) for part in re.split(separators, text) if part.strip()]


def _year(text: str) -> int | None:
    """Unlike `year_of`, this also reads a year before 1000, or a negative one."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,4}", text) else year_of(text)
