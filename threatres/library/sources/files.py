"""A user's own files: reports, books and tables."""

import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import PurePosixPath

from threatres.library.sources import formats
from threatres.library.sources.catalogues import HEADERS, catalogue_records
from threatres.library.sources.documents import document_records
from threatres.library.sources.formats import MAX_FILE_BYTES, Document
from threatres.library.text.indicators import find_indicators
from threatres.library.text.title_page import marking
from threatres.model.errors import BadPayload
from threatres.model.groups import LIBRARY
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Parsed
from threatres.sources.declaration import Source
from threatres.tables.reader import Table, header_key, read_table
from threatres.tables.unpack import archive_members, decode, is_archive, read_json, unpack

_TABLES = (".csv", ".tsv", ".jsonl", ".xlsx", ".xlsm", ".xls", ".ods")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*){0,3}<(?:!doctype html|html|head|body)\b", re.I | re.S)
_NOT_A_CATALOGUE = (
    "a table without the columns of a catalogue (title or isbn, with author), "
    "a list of authors (author) or a vocabulary (term)"
)
_UNREADABLE = "not text, Markdown, HTML, PDF, EPUB or a table"


def parse_file(data: bytes, location: str = "") -> Parsed:
    suffix = PurePosixPath(location.lower().removesuffix(".gz")).suffix
    data = unpack(data, MAX_FILE_BYTES)
    found = _read(data, suffix)
    if isinstance(found, Parsed):
        return _restricted(found, [marking(location)])
    parsed = document_records(found, sha256(data).hexdigest(), location)
    return _restricted(parsed, [marking(location), marking(found.title), *found.markings])


def _restricted(parsed: Parsed, levels: Iterable[Tlp | None]) -> Parsed:
    """A level in a file's name, title or wrapping can restrict its records, and never releases them."""
    if strict := [level for level in levels if level and TLP_RANK[level] >= TLP_RANK[Tlp.AMBER]]:
        for record in parsed.records:
            record.fields["tlp"] = strictest([Tlp(record.fields.get("tlp", "clear")), *strict]).value
    return parsed


def _read(data: bytes, suffix: str) -> Document | Parsed:
    if data.lstrip()[:5] == b"%PDF-" or suffix == ".pdf":
        return formats.read_pdf(data)
    if data[30:58] == b"mimetypeapplication/epub+zip" or suffix == ".epub":
        return formats.read_epub(data)
    if suffix in _TABLES:
        return _table(data)
    if is_archive(data):
        raise BadPayload(_UNREADABLE)
    text = decode(data)
    if re.search("[\x00-\x08]", text[:5000]):
        raise BadPayload(_UNREADABLE)
    if not text.strip():
        raise BadPayload("it is empty")
    if suffix in (".html", ".htm", ".xhtml") or _HTML.match(text):
        return formats.read_html(text)
    if suffix in (".md", ".markdown", ".adoc"):
        return formats.read_markdown(text)
    if suffix == ".json":
        return formats.read_structured(read_json(text)) or _table(data)
    return (_starts_with_header(text) and _catalogue(data)) or Document("text", text)


def _starts_with_header(text: str) -> bool:
    cells = re.split(r"[,;\t|]", text.lstrip()[:1000].partition("\n")[0])
    return len(set(map(header_key, HEADERS)).intersection(map(header_key, cells))) > 1


def _table(data: bytes) -> Document | Parsed:
    """A table that is no catalogue is a document if it lists indicators, as the appendix of a report does."""
    table = read_table(data, HEADERS, tolerant=True)
    levels = _table_markings(table, data)
    if parsed := catalogue_records(table):
        return _restricted(parsed, levels)
    text = "\n".join(map("\t".join, [table.header, *table.rows]))
    found = find_indicators(text)
    if found.hosts + len(found.hashes) <= len(table.rows) / 10:
        columns = f"its columns are {table.header[:12]}" if table.headed else "it has no header"
        raise BadPayload(f"{_NOT_A_CATALOGUE}; {columns}")
    return Document("table", text, markings=levels)


def _catalogue(data: bytes) -> Parsed | None:
    table = read_table(data, HEADERS, tolerant=True)
    parsed = catalogue_records(table)
    return parsed and _restricted(parsed, _table_markings(table, data))


def _table_markings(table: Table, data: bytes) -> list[Tlp | None]:
    """In a column called TLP, or anywhere in the file: above the header, in another sheet, or in a page's footer."""
    columns = [at for at, heading in enumerate(table.header) if header_key(heading) == "tlp"]
    cells = {f"TLP:{row[at]}" for row in table.rows for at in columns}
    parts = (archive_members(data, limit=MAX_FILE_BYTES) or {"": data}).values()
    # Without its zero bytes, UTF-16 reads as ASCII, which is all that a marking needs.
    return [marking(text) for text in (*cells, *(part.replace(b"\0", b"").decode(errors="ignore") for part in parts))]


SOURCE = Source(
    name=LIBRARY,
    title="Your own documents and catalogues",
    kind="reference",
    licence="That of each document",
    credit="The authors of each document",
    reliability="B",
    redistributable=False,
    tlp=Tlp.AMBER,
    group=LIBRARY,
    parse=parse_file,
    parse_file=parse_file,
    max_bytes=MAX_FILE_BYTES,
)
