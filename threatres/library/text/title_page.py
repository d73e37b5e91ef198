"""Reads a document's title and authors from its opening lines."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from threatres.library.text.bylines import split_authors
from threatres.library.text.person_names import compatible, is_person, looks_like_person, natural_name, person_name
from threatres.library.text.work_keys import text_words, title_in_text
from threatres.normalize.vocabulary import any_pattern, any_word

OPENING_CHARACTERS = 5000
MAX_TITLE_LENGTH = 300
_TITLE_BLOCK_LINES = 25
# The lines at the top of the title block, where the title and an author's name stand.
_HEADING_LINES = 4
# How many indented lines can continue a line such as `Author:`.
_MAX_CONTINUATION_LINES = 11
# A line is prose if it has this many words, and more than this share of them are in lower case.
_MIN_PROSE_WORDS = 10
_PROSE_LOWER_CASE_SHARE = 0.6
# A line with this many lower-case words is running text, and not a running head.
_MIN_SENTENCE_WORDS = 3
# A byline may have lower-case words up to this length, such as `and` or `van`.
_MAX_PARTICLE_LENGTH = 4
# How much of the text is searched for sentences about a person.
_SUBJECT_SEARCH_CHARACTERS = 200_000

_LABEL = re.compile(r":?(title|author|language|publisher)(?:s|\(s\))?\s*:\s*(.*)", re.IGNORECASE)
_BYLINE = re.compile(r"(?:(?i:(?:(?:written|authored|edited) )?by)\b:?|(?:de|von|par|por|di)(?= \S+ \S))\s*(.*)")
_INLINE_BYLINE = re.compile(r"(?P<title>.{3,200}?)(?P<comma>,?) (?i:by) (?P<names>\S.{2,100})")
_OTHER_ROLE = re.compile(rf"(?:\w{{4,}}ed|{any_word('contributor_roles')})[,:]?$", re.IGNORECASE)
_AFTER_BYLINE = re.compile(r"\s[|·•–—-]\s.*|,?\s(?:on )?(?:\d{1,2} )?[A-Z][a-z]{2,8}\.? (?:\d{1,2},? )?\d{4}.*")
_NOT_A_TITLE = re.compile(any_pattern("not_titles"), re.IGNORECASE)
_BIOGRAPHY = re.compile(rf"\b(?:{any_pattern('biography_words')})\b", re.IGNORECASE)
_AUTOBIOGRAPHY = re.compile(rf"\b(?:{any_pattern('autobiography_words')})\b", re.IGNORECASE)


class TitlePage(NamedTuple):
    # "title", "author", "language" and "publisher", from lines such as `Author: Jane Doe`.
    labelled: dict[str, str]
    # The short lines above the first prose, without markup.
    block: list[str]

    @property
    def inline_byline(self) -> re.Match[str] | None:
        """The parts of a first line such as `The Salt Road, by Ada Quill`."""
        return _INLINE_BYLINE.fullmatch(self.block[0]) if self.block else None


class DocumentAuthors(NamedTuple):
    authors: Sequence[str]
    # Where in the document the authors were found.
    evidence: str
    # Names that the document does not confirm, each with where it came from.
    proposed: dict[str, str]


def read_title_page(text: str) -> TitlePage:
    raw_lines = [line for line in text[:OPENING_CHARACTERS].splitlines() if any(map(str.isalnum, line))]
    lines = [" ".join(re.sub(r"[*_`]|^[\s#=>]+|(?<=\])\(\S+\)|[\[\]]", "", line).split()) for line in raw_lines]
    labelled: dict[str, str] = {}
    for index, line in enumerate(lines[:_TITLE_BLOCK_LINES]):
        if label := _LABEL.fullmatch(line):
            parts = [part.strip(" -\"'") for part in (label[2], *_continuation_lines(raw_lines, index))]
            joined = ("; " if label[1].lower() == "author" else " ").join(filter(None, parts))
            labelled.setdefault(label[1].lower(), re.sub(r"[\"'],\s*[\"']", "; ", joined))
    block = takewhile(lambda line: not _is_prose(line), lines[:_TITLE_BLOCK_LINES])
    return TitlePage(labelled, [line for line in block if not _LABEL.fullmatch(line)])


def find_authors(
    text: str, page: TitlePage, title: str, property_bylines: Sequence[str], proposed: dict[str, str]
) -> DocumentAuthors:
    """The authors, from the best evidence that the document has.

    `property_bylines` come from the file's properties, and `proposed` from its name or folder.
    """
    if names := split_authors(page.labelled.get("author", "")):
        return DocumentAuthors(names, "author line", {})
    if names := _byline_authors(page):
        return DocumentAuthors(names, "byline", {})
    # The author property often holds the name of a user account, or of the person that the document is about.
    in_properties = [name for byline in property_bylines for name in split_authors(byline) if _is_real_name(name, text)]
    subjects = [name for name in in_properties if _is_subject(name, text, page, title) and _in_title(name, title)]
    if in_properties and not subjects:
        return DocumentAuthors(in_properties, "file properties", {})
    proposed = proposed | dict.fromkeys(subjects, "the file's properties")
    on_title_page = (name for name in proposed if _is_on_title_page(name, page, title))
    if names := tuple(name for name in on_title_page if not _is_subject(name, text, page, title)):
        return DocumentAuthors(names, "title page", {})
    inline = page.inline_byline
    in_first_line = filter(looks_like_person, split_authors(inline["names"])) if inline else ()
    return DocumentAuthors((), "", dict.fromkeys(in_first_line, "the first line") | proposed)


def stated_title(*titles: str) -> str:
    """The first of these that is a real title, and not a placeholder such as `Untitled`."""
    cleaned = (" ".join(title.split())[:MAX_TITLE_LENGTH] for title in titles)
    return next((title for title in cleaned if any(map(str.isalpha, title)) and not _NOT_A_TITLE.search(title)), "")


def infer_title(page: TitlePage, authors: Sequence[str], from_file_name: str, text: str) -> tuple[str, str]:
    """A title for a document that states none, and where it was found."""
    credited = set(map(person_name, authors))
    lines = [line for line in page.block if stated_title(line) and person_name(line) not in credited]
    above_byline = list(takewhile(lambda line: not _BYLINE.match(line), lines))
    if above_byline and _is_heading(above_byline[0]):
        inline = _INLINE_BYLINE.fullmatch(above_byline[0])
        if inline and credited.intersection(map(person_name, split_authors(inline["names"]))):
            return inline["title"], "title page"
        # A few lines in capitals that end at a byline are one title.
        ends_at_byline = len(above_byline) < len(lines) and len(above_byline) <= _HEADING_LINES
        is_wrapped = ends_at_byline and all(line.isupper() for line in above_byline)
        return " ".join(above_byline) if is_wrapped else above_byline[0], "title page"
    return (from_file_name, "file name") if title_in_text(from_file_name, text) else ("", "")


def _continuation_lines(lines: Sequence[str], index: int) -> list[str]:
    """The indented lines or list items right below a line."""
    indent = len(lines[index]) - len(lines[index].lstrip())
    below = lines[index + 1 : index + 1 + _MAX_CONTINUATION_LINES]
    return list(takewhile(lambda line: line[indent:].startswith(("  ", "- ")), below))


def _is_prose(line: str) -> bool:
    tokens = line.split()
    return len(tokens) >= _MIN_PROSE_WORDS and sum(map(str.islower, tokens)) > _PROSE_LOWER_CASE_SHARE * len(tokens)


def _is_heading(line: str) -> bool:
    tokens = line.split()
    is_sentence = line.endswith((".", ",", ";")) and sum(map(str.islower, tokens)) > len(tokens) / 2
    is_mostly_words = sum(token.strip(":,.'’\"").isalpha() for token in tokens) >= len(tokens) / 2
    return is_mostly_words and not is_sentence and not line[0].islower()


def _byline_authors(page: TitlePage) -> tuple[str, ...]:
    block = page.block
    for index, line in enumerate(block):
        if match := _BYLINE.fullmatch(line):
            byline = match[1] or "".join(block[index + 1 : index + 2])
            # The line above can give a role, such as `Translated`. A first line like `Paradise Regained` is a title.
            follows_title = index == 1 and re.search(r" [A-Z]\S+$", block[0])
            role = "" if index == 0 or follows_title else block[index - 1]
        elif index == 0 and (match := page.inline_byline) and match["comma"]:
            byline, role = match["names"], ""
        else:
            continue
        byline = _AFTER_BYLINE.sub("", byline)
        names = split_authors(byline)
        is_capitalised = all(
            word[0].isupper() or len(word) <= _MAX_PARTICLE_LENGTH for word in byline.split() if word[0].isalpha()
        )
        if names and byline[:1].isupper() and is_capitalised and not _OTHER_ROLE.search(role):
            # `By Jane Doe, Threat Research Team` names one author and her employer.
            return tuple(filter(is_person, names)) or names
    return ()


def _is_real_name(name: str, text: str) -> bool:
    """Whether a name from the file's properties is more than the name of a user account."""
    return (" " in name and looks_like_person(name)) or name in text[:OPENING_CHARACTERS]


def _in_title(name: str, title: str) -> bool:
    return person_name(name).surname in text_words(title)


def _is_subject(name: str, text: str, page: TitlePage, title: str) -> bool:
    """Whether the document is about this person: its title suggests a biography, or its sentences use the surname."""
    heading = " ".join([title, *page.block[:_HEADING_LINES]])
    if _BIOGRAPHY.search(heading):
        return True
    if _AUTOBIOGRAPHY.search(heading):
        return False
    surname = re.compile(rf"\b{re.escape(natural_name(name).split()[-1])}\b")
    lines = filter(surname.search, text[:_SUBJECT_SEARCH_CHARACTERS].splitlines())
    return any(sum(map(str.islower, line.split())) >= _MIN_SENTENCE_WORDS for line in lines)


def _is_on_title_page(name: str, page: TitlePage, title: str) -> bool:
    """Whether the name has a line of its own on the title page, or follows `by` in the first line."""
    # Without a second heading, the first line is the title even if it looks like a name.
    has_second_heading = len(page.block) > 1 and _is_heading(page.block[1])
    lines = [line for line in page.block[:_HEADING_LINES] if line != title] if has_second_heading else []
    if inline := page.inline_byline:
        lines.append(inline["names"])
    shown_names = (person_name(line) for line in lines if looks_like_person(line))
    return any(shown.given and compatible(shown, person_name(name)) for shown in shown_names)
