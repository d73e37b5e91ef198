"""One document as records: the work, its text, and the people that it credits or its file name proposes."""

import re
from pathlib import PurePosixPath

from threatres.library.model import TEXT, DocumentType
from threatres.library.sources.formats import Document, check_length
from threatres.library.sources.records import filled, work_records
from threatres.library.text import title_page
from threatres.library.text.indicators import about_security, find_indicators, list_type
from threatres.library.text.person_names import looks_like_person, natural_name, person_name
from threatres.library.text.work_keys import isbn13, passages, sketch, text_words, year_of
from threatres.model.records import Parsed, Record

BOOK_WORDS = 20_000

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_END = re.compile(r"^(?:\*\*\* ?END OF TH(?:E|IS)|End of(?: the)?) (?i:Project Gutenberg)", re.MULTILINE)
_ISBN = re.compile(r"\bISBN(?:-1[03])?:? ?([\dXx][\dXx -]{8,15}[\dXx])")


def document_records(document: Document, digest: str, location: str) -> Parsed:
    """`digest` identifies the file's bytes, and `location` is its folder and name."""
    check_length(len(document.text))
    whole = document.text.replace("\r\n", "\n").replace("\r", "\n")
    text = _without_gutenberg_licence(whole)
    path = PurePosixPath(location.removesuffix(".gz"))
    # The title page of a Gutenberg text lies below the header that has its labels.
    page = title_page.read_title_page(text)._replace(labelled=title_page.read_title_page(whole).labelled)
    title, title_from = title_page.stated_title(page.labelled.get("title", ""), document.title), "the document"

    parts = [" ".join(part.replace("_", " ").split()) for part in re.split(r"[ _][-–—][ _]| by ", path.stem)]
    credit = title_page.credit(text, page, title, document.bylines, _proposed_authors(path.parent.name, parts, title))
    if not title:
        authors = set(map(person_name, credit.authors))
        unclaimed = [part for part in parts if person_name(part) not in authors]
        proposed = (unclaimed or [""])[-1].replace("-", " ")
        title, title_from = title_page.shown_title(page, credit.authors, proposed, text)

    properties = [*document.properties, *page.labelled.items()]
    stated = dict(reversed(properties))
    isbns = _isbns([value for name, value in properties if name == "isbn"], text)
    words = text_words(text)
    indicators = find_indicators(text)
    published = bool(isbns) or document.format == "epub" or text != whole
    kind = document.type or list_type(text, indicators, path.name) or _prose_type(words, published)
    # A list is the same list in any order and any wrapping.
    listed = document.type or kind in (DocumentType.INDICATOR_LIST, DocumentType.BULK_LIST)
    entries = [*indicators.addresses, *indicators.domains, *indicators.hashes]
    marking = title_page.marking(whole)
    fields = filled(
        title=title,
        title_from=title_from,
        authors=list(credit.authors),
        authors_from=credit.evidence,
        proposed_authors=list(credit.proposed),
        proposed_by=list(credit.proposed.values()),
        isbn=isbns,
        year=year_of(stated.get("year", "")),
        language=stated.get("language", "").strip()[:40],
        publisher=stated.get("publisher", "").strip()[:200],
        pages=int(stated.get("pages", 0)),
        words=len(words),
        file=location,
        format=document.format,
        document_type=kind.value,
        sketch=sketch(entries if listed else passages(words)),
        tlp=marking and marking.value,
    )
    parsed = Parsed(list(work_records(digest, digest, fields)))
    if words and kind is not DocumentType.BULK_LIST:
        held = filled(text=text, work_key=digest, tlp=fields.get("tlp"))
        parsed.records.append(Record(f"{TEXT}:{digest}", held, TEXT))
    return parsed


def _prose_type(words: list[str], published: bool) -> DocumentType:
    if not published and about_security(words):
        return DocumentType.THREAT_REPORT
    return DocumentType.BOOK if published or len(words) >= BOOK_WORDS else DocumentType.OTHER


def _without_gutenberg_licence(text: str) -> str:
    """Every such book has the same header and licence, which say nothing of the work."""
    start = _GUTENBERG_START.search(text, 0, title_page.OPENING_CHARACTERS)
    end = start and _GUTENBERG_END.search(text, start.end())
    return text[start.end() : end.start() if end else None] if start else text


def _proposed_authors(folder: str, parts: list[str], title: str) -> dict[str, str]:
    proposed = {folder.replace("_", " "): "its folder"} | dict.fromkeys(parts if parts[1:] else (), "its file name")
    return {
        natural_name(name): origin
        for name, origin in proposed.items()
        if looks_like_person(name) and (origin == "its folder" or text_words(name) != text_words(title))
    }


def _isbns(identifiers: list[str], text: str) -> list[str]:
    """An ISBN in the text is the work's own only on a copyright page; anywhere else it is a citation."""
    opening = text[: title_page.OPENING_CHARACTERS]
    own_lines = (line for line in map(str.strip, opening.splitlines()) if line.startswith("ISBN"))
    printed = [found[1] for line in own_lines if (found := _ISBN.match(line))]
    return sorted(set(filter(None, map(isbn13, [*identifiers, *(printed if len(printed) <= 3 else ())]))))
