"""The source for a user's own files. It recognises each file's format, and passes it to the right reader."""

import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import PurePosixPath

from threatres.library.sources import formats
from threatres.library.sources.catalogues import HEADERS, catalogue_records
from threatres.library.sources.documents import document_records
from threatres.library.sources.formats import MAX_FILE_BYTES, Document
from threatres.library.text.indicators import find_indicators
from threatres.library.text.tlp import stated_tlp
from threatres.model.errors import BadPayload
from threatres.model.groups import LIBRARY
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Parsed
from threatres.sources.declaration import Source
from threatres.tables.headers import header_key
from threatres.tables.reader import Table, read_table
from threatres.tables.unpack import archive_members, decode, is_archive, read_json, unpack

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx", ".xlsm", ".xls", ".ods")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*){0,3}<(?:!doctype html|html|head|body)\b", re.I | re.S)
_NOT_A_CATALOGUE = (
    "a table without the columns of a catalogue (title or isbn, with author), "
    "a list of authors (author) or a vocabulary (term)"
)
_UNREADABLE = "not text, Markdown, HTML, PDF, EPUB or a table"
_PDF_SIGNATURE = b"%PDF-"
# An EPUB is a zip whose first member is an uncompressed `mimetype`, so these bytes follow the zip's header.
_EPUB_SIGNATURE, _ZIP_HEADER_BYTES = b"mimetypeapplication/epub+zip", 30
# How much of a text is examined for control characters, and for a table's header.
_BINARY_CHECK_CHARACTERS, _MAX_HEADER_LENGTH = 5000, 1000
# A table is a list of indicators if it has more than one in this many rows.
_ROWS_PER_INDICATOR = 10
_COLUMNS_QUOTED = 12


def parse_file(data: bytes, location: str = "") -> Parsed:
    suffix = PurePosixPath(location.lower().removesuffix(".gz")).suffix
    data = unpack(data, MAX_FILE_BYTES)
    content = _read(data, suffix)
    if isinstance(content, Parsed):
        return _with_markings(content, [stated_tlp(location)])
    parsed = document_records(content, sha256(data).hexdigest(), location)
    return _with_markings(parsed, [stated_tlp(location), stated_tlp(content.title), *content.markings])


def _with_markings(parsed: Parsed, levels: Iterable[Tlp | None]) -> Parsed:
    """Apply the TLP levels found outside the text, such as in the file's name. Only AMBER and above count."""
    if strict := [level for level in levels if level and TLP_RANK[level] >= TLP_RANK[Tlp.AMBER]]:
        for record in parsed.records:
            record.fields["tlp"] = strictest([Tlp(record.fields.get("tlp", "clear")), *strict]).value
    return parsed


def _read(data: bytes, suffix: str) -> Document | Parsed:
    if data.lstrip().startswith(_PDF_SIGNATURE) or suffix == ".pdf":
        return formats.read_pdf(data)
    if data.startswith(_EPUB_SIGNATURE, _ZIP_HEADER_BYTES) or suffix == ".epub":
        return formats.read_epub(data)
    if suffix in _TABLE_SUFFIXES:
        return _read_table(data)
    if is_archive(data):
        raise BadPayload(_UNREADABLE)
    text = decode(data)
    if re.search("[\x00-\x08]", text[:_BINARY_CHECK_CHARACTERS]):
        raise BadPayload(_UNREADABLE)
    if not text.strip():
        raise BadPayload("it is empty")
    if suffix in (".html", ".htm", ".xhtml") or _HTML.match(text):
        return formats.read_html(text)
    if suffix in (".md", ".markdown", ".adoc"):
        return formats.read_markdown(text)
    if suffix == ".json":
        return formats.read_structured(read_json(text)) or _read_table(data)
    return (_starts_with_header(text) and _read_catalogue(data)) or Document("text", text)


def _starts_with_header(text: str) -> bool:
    cells = re.split(r"[,;\t|]", text.lstrip()[:_MAX_HEADER_LENGTH].partition("\n")[0])
    return len(set(map(header_key, HEADERS)).intersection(map(header_key, cells))) > 1


def _read_table(data: bytes) -> Document | Parsed:
    """Read a table as a catalogue, or else as a document if it lists indicators."""
    table = read_table(data, HEADERS, tolerant=True)
    levels = _table_markings(table, data)
    if parsed := catalogue_records(table):
        return _with_markings(parsed, levels)
    text = "\n".join(map("\t".join, [table.header, *table.rows]))
    indicators = find_indicators(text)
    if indicators.host_count + len(indicators.hashes) <= len(table.rows) / _ROWS_PER_INDICATOR:
        columns = f"its columns are {table.header[:_COLUMNS_QUOTED]}" if table.headed else "it has no header"
        raise BadPayload(f"{_NOT_A_CATALOGUE}; {columns}")
    return Document("table", text, markings=levels)


def _read_catalogue(data: bytes) -> Parsed | None:
    table = read_table(data, HEADERS, tolerant=True)
    parsed = catalogue_records(table)
    return parsed and _with_markings(parsed, _table_markings(table, data))


def _table_markings(table: Table, data: bytes) -> list[Tlp | None]:
    """The levels in a column called TLP, and anywhere else in the file, such as in another sheet or a footer."""
    columns = [index for index, heading in enumerate(table.header) if header_key(heading) == "tlp"]
    cells = {f"TLP:{row[index]}" for row in table.rows for index in columns}
    parts = (archive_members(data, limit=MAX_FILE_BYTES) or {"": data}).values()
    # Without its zero bytes, UTF-16 reads as ASCII, which is all that a marking needs.
    return [
        stated_tlp(text) for text in (*cells, *(part.replace(b"\0", b"").decode(errors="ignore") for part in parts))
    ]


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
