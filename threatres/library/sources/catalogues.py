"""A user's tables: catalogues of works, lists of authors, and vocabularies."""

import html
import re
from collections.abc import Callable, Iterator

from threatres.library.model import CONCEPT, PERSON, PLACE
from threatres.library.sources.records import filled, work_records
from threatres.library.text.bylines import MAX_BYLINE, split_authors
from threatres.library.text.person_names import natural_name
from threatres.library.text.work_keys import isbn13, title_key, year_of
from threatres.model.errors import BadPayload
from threatres.model.records import Parsed, Record, Rejected
from threatres.tables.reader import Table, header_key, row_faults

# Field to the headers that it goes by, in order of preference. The last ones are those of a table of claims.
COLUMNS = {
    "title": ("title", "book title", "work title", "work", "book"),
    "authors": ("authors", "author", "author(s)", "author name", "author names", "creator", "by", "property value"),
    "isbn": ("isbn13", "isbn", "isbn10", "ean", "object id"),
    "claimant": ("seller", "bookseller", "source", "claimant", "source id"),
    "property": ("property id",),
    "year": ("year", "year published", "publication year", "published", "publication date", "date"),
    "publisher": ("publisher",),
    "language": ("language",),
    "term": ("concept", "term", "keyword"),
    "name": ("name", "person"),
    "type": ("type", "kind"),
    "aliases": ("aliases", "synonyms", "alias", "other names"),
    "born": ("born", "birth year", "birth date"),
    "died": ("died", "death year", "death date"),
    "gutenberg_id": ("gutenberg author id",),
}
HEADERS = [header for headers in COLUMNS.values() for header in headers]

Cells = dict[str, str]
RowReader = Callable[[Cells], Iterator[Record]]


def catalogue_records(table: Table) -> Parsed | None:
    """None for a table of anything else."""
    if not table.headed and len(table.header) == 3 and isbn13(table.rows[0][0]):
        # Claims as bare triples.
        table = table._replace(header=["isbn", "property id", "property value"])
    present = {header_key(text): at for at, text in reversed(list(enumerate(table.header)))}
    located = {
        field: found[0]
        for field, headers in COLUMNS.items()
        if (found := [present[key] for key in map(header_key, headers) if key in present])
    }
    if not (read := _row_reader(set(located))):
        return None
    parsed, faults = Parsed(), row_faults(table)
    for position, row in enumerate(table.rows, 1):
        cells = dict.fromkeys(COLUMNS, "") | {field: row[at].strip() for field, at in located.items()}
        try:
            if position - 1 in faults:
                raise BadPayload(faults[position - 1])
            if max(map(len, cells.values())) > MAX_BYLINE:
                raise BadPayload(f"a cell of more than {MAX_BYLINE:,} characters")
            parsed.records += list(read(cells))
        except BadPayload as fault:
            parsed.rejected.append(Rejected(position, str(fault), " | ".join(row)[:300]))
    return parsed


def _row_reader(fields: set[str]) -> RowReader | None:
    if "term" in fields or ({"name", "type"} <= fields and "authors" not in fields):
        return _term
    if fields & {"title", "isbn"} and len(fields & {"title", "isbn", "authors", "year", "publisher"}) > 1:
        return _work
    if "authors" in fields or ("name" in fields and fields & {"born", "died"}):
        return _author
    return None


def _work(cells: Cells) -> Iterator[Record]:
    if cells["property"] and "author" not in cells["property"].lower():
        raise BadPayload(f"a claim about {cells['property'][:40]!r}, and only authors are read")
    title = " ".join(html.unescape(cells["title"]).split())
    isbn, authors = isbn13(cells["isbn"]), split_authors(cells["authors"])
    if not title and not isbn:
        raise BadPayload("no title, and an ISBN that is not valid" if cells["isbn"] else "no title and no ISBN")
    work_key = isbn or f"{title_key(title) or title}|{'; '.join(authors)}"
    fields = filled(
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


def _author(cells: Cells) -> Iterator[Record]:
    if not (name := natural_name(cells["authors"] or cells["name"])):
        raise BadPayload("no name")
    fields = filled(
        name=name,
        aliases=list(dict.fromkeys(map(natural_name, _listed(cells["aliases"])))),
        born=_year(cells["born"]),
        died=_year(cells["died"]),
        gutenberg_id=cells["gutenberg_id"],
    )
    key = cells["gutenberg_id"] or f"{name}|{fields.get('born', '')}"
    yield Record(f"{PERSON}:{key}", fields, PERSON)


def _term(cells: Cells) -> Iterator[Record]:
    name, kind = " ".join((cells["term"] or cells["name"]).split()), cells["type"].lower() or CONCEPT
    if not name:
        raise BadPayload("no term")
    if kind not in (CONCEPT, PERSON, PLACE):
        raise BadPayload(f"the type {kind[:40]!r} is not concept, person or place")
    aliases = _listed(cells["aliases"], "[;|]" if kind == PERSON else "[;|,]")
    yield Record(f"{kind}:{name.casefold()}", filled(name=name, aliases=aliases), kind)


def _listed(text: str, separators: str = "[;|/]") -> list[str]:
    return [" ".join(part.split()) for part in re.split(separators, text) if part.strip()]


def _year(text: str) -> int | None:
    """Also a year before 1000, or before the common era."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,4}", text) else year_of(text)
