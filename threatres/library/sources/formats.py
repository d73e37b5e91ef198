"""Reads each document format as plain text, together with the file's properties. No link is followed."""

import io
import logging
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from threatres.library.model.entity_types import DocumentType
from threatres.model.errors import BadPayload
from threatres.model.markings import Tlp
from threatres.model.stix_markings import LEVEL_OF_ID
from threatres.sources.json_values import texts
from threatres.tables.markup import parse_html
from threatres.tables.unpack import archive_members, decode, read_xml

MAX_FILE_BYTES = 64 * 2**20
MAX_TEXT_CHARACTERS = 20_000_000
MAX_PAGES = 3000
MAX_HTML_TAGS = 500_000
# A heading later in a Markdown file is not its title.
_TITLE_SEARCH_CHARACTERS = 3000

_BLOCK_TAGS = "p,div,br,hr,li,tr,dt,dd,h1,h2,h3,h4,h5,h6,pre,blockquote,section,article,header,address,figcaption"
_LINE_BREAK = "\u2029"
_EPUB_TEXT = (".xml", ".opf", "html", ".htm")
_PACKAGE = "{http://www.idpf.org/2007/opf}"
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
# The keys that hold the text of a MISP event or a STIX bundle. Others hold metadata, or text about other incidents.
_REPORT_KEYS = frozenset({"info", "name", "value", "comment", "pattern"})

# pypdf logs each flaw that it works around, quoting the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class Document(NamedTuple):
    format: str
    text: str
    title: str = ""
    bylines: Sequence[str] = ()
    # Other fields of the work: isbn, language, publisher, year and pages, as the file spells them.
    properties: Sequence[tuple[str, str]] = ()
    # Set when the format alone decides the type.
    type: DocumentType | None = None
    # TLP levels that the file states outside its text.
    markings: Sequence[Tlp | None] = ()


def check_length(characters: int) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        raise BadPayload(f"more than the limit of {MAX_TEXT_CHARACTERS:,} characters of text")


def read_markdown(text: str) -> Document:
    """Also AsciiDoc, whose title is marked with `=`."""
    heading = re.search(r"^[#=] +(\S.{0,300})$|^(\S.{0,300})\n={3,} *$", text[:_TITLE_SEARCH_CHARACTERS], re.MULTILINE)
    return Document("markdown", text, (heading[1] or heading[2]).strip("#*_ ") if heading else "")


def read_html(markup: str) -> Document:
    page = parse_html(markup, MAX_HTML_TAGS)
    meta = [
        ((tag.attributes.get("name") or tag.attributes.get("property") or "").lower(), content)
        for tag in page.css("meta")
        if (content := tag.attributes.get("content"))
    ]
    tab, heading = (" ".join(node.text().split()) if (node := page.css_first(tag)) else "" for tag in ("title", "h1"))
    titles = [content for name, content in meta if name in ("citation_title", "dc.title", "og:title")]
    # A tab's title often adds the name of the site to the heading.
    titles.append(heading if heading and (not tab or tab.startswith(heading)) else tab)
    bylines = [content for name, content in meta if name in ("author", "citation_author", "dc.creator")]

    page.strip_tags(["head", "script", "style", "template", "noscript", "nav", "svg"])
    for node in page.css("pre"):
        node.replace_with(_LINE_BREAK + node.text().replace("\n", _LINE_BREAK) + _LINE_BREAK)
    for selector, gap in ((_BLOCK_TAGS, _LINE_BREAK), ("td,th", " ")):
        for node in page.css(selector):
            node.insert_before(gap)
            node.insert_after("" if node.tag == "br" else gap)
    lines = (page.body.text() if page.body else "").split(_LINE_BREAK)
    return Document("html", "\n".join(" ".join(line.split()) for line in lines), titles[0], bylines)


def read_pdf(data: bytes) -> Document:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, PyPdfError

    try:
        reader = PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise BadPayload(f"more than the limit of {MAX_PAGES:,} pages")
        pages, length = [], 0
        for page in reader.pages:
            pages.append(page.extract_text())
            check_length(length := length + len(pages[-1]))
        properties = reader.metadata
        title, author = (str(properties.title or ""), str(properties.author or "")) if properties else ("", "")
    except (FileNotDecryptedError, DependencyError):
        raise BadPayload("an encrypted PDF; add a copy that is saved without a password") from None
    except PyPdfError as error:
        raise BadPayload(f"not a readable PDF: {error}") from None
    return Document("pdf", "\n\n".join(pages), title, [author], [("pages", str(len(pages)))])


def read_epub(data: bytes) -> Document:
    members = archive_members(data, lambda name: name.lower().endswith(_EPUB_TEXT), MAX_FILE_BYTES) or {}
    rootfile = _xml(members, "META-INF/container.xml").find(".//{*}rootfile")
    path = rootfile.get("full-path", "") if rootfile is not None else ""
    package = _xml(members, path)
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(item.get("href", ""))))
        for item in package.iterfind(".//{*}item")
    }
    spine = dict.fromkeys(files.get(item.get("idref"), "") for item in package.iterfind(".//{*}itemref"))
    encryption_list = members.get("META-INF/encryption.xml", b"")
    if any(name and name.encode() in encryption_list for name in spine):
        raise BadPayload("an EPUB whose text is encrypted")
    chapters = [members[name] for name in spine if name in members]
    check_length(sum(map(len, chapters)))

    def stated(name: str) -> list[str]:
        return [element.text for element in package.iter(_DUBLIN_CORE + name) if element.text]

    roles = {meta.get("refines"): meta.text for meta in package.iterfind(".//{*}meta[@property='role']")}
    bylines = [
        creator.text
        for creator in package.iter(f"{_DUBLIN_CORE}creator")
        if creator.text
        and (creator.get(f"{_PACKAGE}role") or roles.get(f"#{creator.get('id')}") or "aut") in ("aut", "edt")
    ]
    fields = {"isbn": "identifier", "language": "language", "publisher": "publisher", "year": "date"}
    return Document(
        "epub",
        "\n\n".join(read_html(decode(chapter)).text for chapter in chapters),
        next(iter(stated("title")), ""),
        bylines,
        [(field, value) for field, name in fields.items() for value in stated(name)],
    )


def _xml(members: dict[str, bytes], name: str) -> Element:
    if name not in members:
        raise BadPayload(f"not a readable EPUB: it has no {name or 'package file'}")
    return read_xml(decode(members[name]))


def read_structured(content: Any) -> Document | None:
    """A MISP event, a MISP warning list or a STIX bundle; None for any other JSON."""
    match content:
        case {"response": [{"Event": dict(event)}]} | {"Event": dict(event)}:
            own = {key: item for key, item in event.items() if key not in ("Galaxy", "RelatedEvent")}
            publisher = event.get("Orgc", {}).get("name", "")
            return _report("misp", own, event.get("info", ""), publisher, event.get("date", ""))
        case {"type": "bundle", "objects": list(objects)}:
            report: dict[str, Any] = next((item for item in objects if item.get("type") == "report"), {})
            names = {item.get("id"): item.get("name", "") for item in objects}
            publisher = names.get(report.get("created_by_ref", ""), "")
            document = _report("stix", objects, report.get("name", ""), publisher, report.get("published", ""))
            return document._replace(markings=_stix_levels(objects))
        case {"name": str(name), "list": list(entries), "type": _}:
            return Document("warning list", "\n".join(map(str, entries)), name, type=DocumentType.BULK_LIST)
    return None


def _stix_levels(objects: list[dict[str, Any]]) -> list[Tlp | None]:
    granular = [part.get("marking_ref") for item in objects for part in item.get("granular_markings", ())]
    return list(map(LEVEL_OF_ID.get, texts(granular, *(item.get("object_marking_refs") for item in objects))))


def _report(format: str, content: Any, title: str, publisher: str, day: str) -> Document:
    properties = [("publisher", publisher), ("year", day)]
    return Document(format, "\n".join(_strings(content)), title, (), properties, DocumentType.THREAT_REPORT)


def _strings(content: Any) -> Iterator[str]:
    for key, item in content.items() if isinstance(content, dict) else enumerate(content):
        if isinstance(item, dict | list):
            yield from _strings(item)
        elif key in _REPORT_KEYS and item and isinstance(item, str):
            yield item
