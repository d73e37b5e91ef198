"""Turns one document into records: the work, its text, and its credited or proposed authors."""

import re
from pathlib import PurePosixPath

from threatres.library.model.entity_types import TEXT, DocumentType
from threatres.library.sources.formats import Document, check_length
from threatres.library.sources.records import non_empty, work_records
from threatres.library.text import title_page
from threatres.library.text.indicators import about_security, find_indicators, list_type
from threatres.library.text.person_names import looks_like_person, natural_name, person_name
from threatres.library.text.tlp import stated_tlp
from threatres.library.text.work_keys import isbn13, passages, sketch, text_words, year_of
from threatres.model.records import Parsed, Record

BOOK_WORDS = 20_000
_MAX_LANGUAGE_LENGTH, _MAX_PUBLISHER_LENGTH = 40, 200
# More ISBNs than this on the first pages are a list of other books.
_MAX_OWN_ISBNS = 3

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_END = re.compile(r"^(?:\*\*\* ?END OF TH(?:E|IS)|End of(?: the)?) (?i:Project Gutenberg)", re.MULTILINE)
_ISBN = re.compile(r"\bISBN(?:-1[03])?:? ?([\dXx][\dXx -]{8,15}[\dXx])")


def document_records(document: Document, digest: str, location: str) -> Parsed:
    """`digest` identifies the file's bytes, and `location` is its folder and name."""
    check_length(len(document.text))
    whole = document.text.replace("\r\n", "\n").replace("\r", "\n")
    text = _without_gutenberg_licence(whole)
    path = PurePosixPath(location.removesuffix(".gz"))
    # In a Gutenberg text, the `Title:` and `Author:` lines are in the header, and the title page is below it.
    page = title_page.read_title_page(text)._replace(labelled=title_page.read_title_page(whole).labelled)
    title, title_from = title_page.stated_title(page.labelled.get("title", ""), document.title), "the document"

    name_parts = [" ".join(part.replace("_", " ").split()) for part in re.split(r"[ _][-–—][ _]| by ", path.stem)]
    proposed_authors = _proposed_authors(path.parent.name, name_parts, title)
    credit = title_page.find_authors(text, page, title, document.bylines, proposed_authors)
    if not title:
        authors = set(map(person_name, credit.authors))
        other_parts = [part for part in name_parts if person_name(part) not in authors]
        from_file_name = other_parts[-1].replace("-", " ") if other_parts else ""
        title, title_from = title_page.infer_title(page, credit.authors, from_file_name, text)

    properties = [*document.properties, *page.labelled.items()]
    stated = dict(reversed(properties))
    isbns = _isbns([value for name, value in properties if name == "isbn"], text)
    words = text_words(text)
    indicators = find_indicators(text)
    is_published = bool(isbns) or document.format == "epub" or text != whole
    document_type = document.type or list_type(text, indicators, path.name) or _prose_type(words, is_published)
    # Lists and structured reports are compared by their indicators, so that order and format do not matter.
    is_list = document.type or document_type in (DocumentType.INDICATOR_LIST, DocumentType.BULK_LIST)
    entries = [*indicators.addresses, *indicators.domains, *indicators.hashes]
    marking = stated_tlp(whole)
    fields = non_empty(
        title=title,
        title_from=title_from,
        authors=list(credit.authors),
        authors_from=credit.evidence,
        proposed_authors=list(credit.proposed),
        proposed_by=list(credit.proposed.values()),
        isbn=isbns,
        year=year_of(stated.get("year", "")),
        language=stated.get("language", "").strip()[:_MAX_LANGUAGE_LENGTH],
        publisher=stated.get("publisher", "").strip()[:_MAX_PUBLISHER_LENGTH],
        pages=int(stated.get("pages", 0)),
        words=len(words),
        file=location,
        format=document.format,
        document_type=document_type.value,
        sketch=sketch(entries if is_list else passages(words)),
        tlp=marking and marking.value,
    )
    parsed = Parsed(list(work_records(digest, digest, fields)))
    if words and document_type is not DocumentType.BULK_LIST:
        text_fields = non_empty(text=text, work_key=digest, tlp=fields.get("tlp"))
        parsed.records.append(Record(f"{TEXT}:{digest}", text_fields, TEXT))
    return parsed


def _prose_type(words: list[str], is_published: bool) -> DocumentType:
    if not is_published and about_security(words):
        return DocumentType.THREAT_REPORT
    return DocumentType.BOOK if is_published or len(words) >= BOOK_WORDS else DocumentType.OTHER


def _without_gutenberg_licence(text: str) -> str:
    """Remove the header and licence that all Project Gutenberg books share."""
    start = _GUTENBERG_START.search(text, 0, title_page.OPENING_CHARACTERS)
    end = start and _GUTENBERG_END.search(text, start.end())
    return text[start.end() : end.start() if end else None] if start else text


def _proposed_authors(folder: str, name_parts: list[str], title: str) -> dict[str, str]:
    """The names in a path such as `Ada Quill/a.txt` or `Ada Quill - Salt.txt`, each with where it was found."""
    proposed = {folder.replace("_", " "): "its folder"}
    if len(name_parts) > 1:
        proposed |= dict.fromkeys(name_parts, "its file name")
    return {
        natural_name(name): origin
        for name, origin in proposed.items()
        if looks_like_person(name) and (origin == "its folder" or text_words(name) != text_words(title))
    }


def _isbns(identifiers: list[str], text: str) -> list[str]:
    """The ISBNs in the file's properties and on its copyright page. Those elsewhere in the text are citations."""
    opening = text[: title_page.OPENING_CHARACTERS]
    own_lines = (line for line in map(str.strip, opening.splitlines()) if line.startswith("ISBN"))
    printed = [found[1] for line in own_lines if (found := _ISBN.match(line))]
    return sorted(set(filter(None, map(isbn13, [*identifiers, *(printed if len(printed) <= _MAX_OWN_ISBNS else ())]))))
