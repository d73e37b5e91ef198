"""What a document says of itself: its title, its authors and its marking."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from threatres.library.text.bylines import split_authors
from threatres.library.text.person_names import compatible, is_person, looks_like_person, natural_name, person_name
from threatres.library.text.work_keys import text_words, title_in_text
from threatres.model.markings import TLP_RANK, Tlp

OPENING_CHARACTERS = 5000
MAX_TITLE_LENGTH = 300
_TITLE_BLOCK_LINES = 25

_LABEL = re.compile(r":?(title|author|language|publisher)(?:s|\(s\))?\s*:\s*(.*)", re.IGNORECASE)
_BYLINE = re.compile(r"(?:(?i:(?:(?:written|authored|edited) )?by)\b:?|(?:de|von|par|por|di)(?= \S+ \S))\s*(.*)")
_INLINE_BYLINE = re.compile(r"(.{3,200}?)(,?) (?i:by) (\S.{2,100})")
_OTHER_ROLE = re.compile(
    r"(?:\w{4,}ed|introduction|foreword|preface|afterword|notes|illustrations|translation|photographs)[,:]?$", re.I
)
_AFTER_BYLINE = re.compile(r"\s[|·•–—-]\s.*|,?\s(?:on )?(?:\d{1,2} )?[A-Z][a-z]{2,8}\.? (?:\d{1,2},? )?\d{4}.*")
_NO_TITLE = re.compile(
    r"^(?:untitled|unknown|unspecified|contents|(?:document|slide|chapter|part|page) ?[\divx]*)\W*$"
    r"|^(?:tlp\W|isbn\b|copyright (?:\(c\)|©|\d)|©)"
    r"|^microsoft (?:word|powerpoint) - |\.(?:docx?|pdf|indd|tex|dvi|txt|html?|rtf|odt)$|^:\w+:|^\w+:$",
    re.IGNORECASE,
)
_LIFE = re.compile(r"\b(?:biograph\w+|life|lives|portrait|tribute|obituary|memoriam|stud(?:y|ies))\b", re.IGNORECASE)
_OWN_LIFE = re.compile(r"\b(?:autobiograph\w+|memoirs?|diary|letters|works|poems)\b", re.IGNORECASE)
_MARKING = re.compile(r"TLP[\s:_*=–—-]{1,6}(red|amber|green|clear|white)([\s+_-]{1,3}strict)?(?![a-z])", re.IGNORECASE)


class TitlePage(NamedTuple):
    # "title", "author", "language" and "publisher", from lines such as `Author: Jane Doe`.
    labelled: dict[str, str]
    # The short lines above the first prose, without markup.
    block: list[str]


class Credit(NamedTuple):
    authors: Sequence[str]
    evidence: str
    # Names that are only proposed, each with what proposed it.
    proposed: dict[str, str]


def read_title_page(text: str) -> TitlePage:
    raw = [line for line in text[:OPENING_CHARACTERS].splitlines() if any(map(str.isalnum, line))]
    lines = [" ".join(re.sub(r"[*_`]|^[\s#=>]+|(?<=\])\(\S+\)|[\[\]]", "", line).split()) for line in raw]
    labelled: dict[str, str] = {}
    for at, line in enumerate(lines[:_TITLE_BLOCK_LINES]):
        if label := _LABEL.fullmatch(line):
            depth = len(raw[at]) - len(raw[at].lstrip())
            below = takewhile(lambda one: one[depth:].startswith(("  ", "- ")), raw[at + 1 : at + 12])  # noqa: B023
            parts = [part.strip(" -\"'") for part in (label[2], *below)]
            joined = ("; " if label[1].lower() == "author" else " ").join(filter(None, parts))
            labelled.setdefault(label[1].lower(), re.sub(r"[\"'],\s*[\"']", "; ", joined))
    block = takewhile(lambda line: not _is_prose(line), lines[:_TITLE_BLOCK_LINES])
    return TitlePage(labelled, [line for line in block if not _LABEL.fullmatch(line)])


def credit(text: str, page: TitlePage, title: str, stated: Sequence[str], proposed: dict[str, str]) -> Credit:
    """The authors that a document shows. `stated` are in the file's properties; `proposed` come from outside it."""
    if names := split_authors(page.labelled.get("author", "")):
        return Credit(names, "author line", {})
    if names := _byline(page.block):
        return Credit(names, "byline", {})
    # Programs fill this property with the name of an account, and people with the name of the subject.
    in_properties = [name for byline in stated for name in split_authors(byline) if _is_named(name, text)]
    subjects = [name for name in in_properties if _is_subject(name, text, page, title) and _in_title(name, title)]
    if in_properties and not subjects:
        return Credit(in_properties, "file properties", {})
    proposed = proposed | dict.fromkeys(subjects, "the file's properties")
    if names := tuple(name for name in proposed if _signed(name, text, page, title)):
        return Credit(names, "title page", {})
    inline = _INLINE_BYLINE.fullmatch(page.block[0]) if page.block else None
    in_first_line = [name for name in split_authors(inline[3]) if looks_like_person(name)] if inline else []
    return Credit((), "", dict.fromkeys(in_first_line, "the first line") | proposed)


def stated_title(*titles: str) -> str:
    """The first that is a title, and not what a program writes in place of one."""
    cleaned = (" ".join(title.split())[:MAX_TITLE_LENGTH] for title in titles)
    return next((title for title in cleaned if any(map(str.isalpha, title)) and not _NO_TITLE.search(title)), "")


def shown_title(page: TitlePage, authors: Sequence[str], proposed: str, text: str) -> tuple[str, str]:
    """A title for a document that states none, and where it was found."""
    credited = set(map(person_name, authors))
    lines = [line for line in page.block if stated_title(line) and person_name(line) not in credited]
    above = list(takewhile(lambda line: not _BYLINE.match(line), lines))
    if above and _is_heading(above[0]):
        inline = _INLINE_BYLINE.fullmatch(above[0])
        if inline and credited.intersection(map(person_name, split_authors(inline[3]))):
            return inline[1], "title page"
        # A title in capitals that is broken over lines runs down to the byline.
        broken = len(above) < min(len(lines), 5) and all(line.isupper() for line in above)
        return " ".join(above) if broken else above[0], "title page"
    return (proposed, "file name") if title_in_text(proposed, text) else ("", "")


def _level(found: re.Match[str]) -> Tlp:
    level = Tlp(found[1].lower().replace("white", "clear"))
    return Tlp.AMBER_STRICT if level is Tlp.AMBER and found[2] else level


def marking(text: str) -> Tlp | None:
    """The strictest TLP level named. A level below AMBER counts only on a line of its own, as a marking stands."""
    found = list(_MARKING.finditer(text))
    level = max(map(_level, found), key=TLP_RANK.__getitem__, default=None)
    if level in (Tlp.CLEAR, Tlp.GREEN):
        around = (
            text[max(one.start() - 80, 0) : one.start()].rpartition("\n")[2] + text[one.end() :][:80].partition("\n")[0]
            for one in found[:50]
        )
        labels = {"classification", "marking", "distribution", "sharing", "page", "of", "tlp"}
        if not any(all(word in labels or word.isdigit() for word in text_words(rest)) for rest in around):
            return None
    return level


def _is_prose(line: str) -> bool:
    found = line.split()
    return len(found) > 9 and sum(word.islower() for word in found) > 0.6 * len(found)


def _is_heading(line: str) -> bool:
    found = line.split()
    sentence = line.endswith((".", ",", ";")) and sum(word.islower() for word in found) > len(found) / 2
    worded = sum(word.strip(":,.'’\"").isalpha() for word in found) >= len(found) / 2
    return worded and not sentence and not line[0].islower()


def _byline(block: Sequence[str]) -> tuple[str, ...]:
    for at, line in enumerate(block):
        if found := _BYLINE.fullmatch(line):
            byline = found[1] or "".join(block[at + 1 : at + 2])
            # `Translated` / `by Jane Doe`; but `Paradise Regained` is a title when it is the first line.
            role = "" if at == 0 or (at == 1 and re.search(r" [A-Z]\S+$", block[0])) else block[at - 1]
        elif at == 0 and (found := _INLINE_BYLINE.fullmatch(line)) and found[2]:
            byline, role = found[3], ""
        else:
            continue
        byline = _AFTER_BYLINE.sub("", byline)
        names = split_authors(byline)
        capitalised = all(word[0].isupper() or len(word) < 5 for word in byline.split() if word[0].isalpha())
        if names and byline[:1].isupper() and capitalised and not _OTHER_ROLE.search(role):
            # `By Jane Doe, Threat Research Team` names one author and her employer.
            return tuple(filter(is_person, names)) or names
    return ()


def _is_named(name: str, text: str) -> bool:
    return (" " in name and looks_like_person(name)) or name in text[:OPENING_CHARACTERS]


def _in_title(name: str, title: str) -> bool:
    return person_name(name).surname in text_words(title)


def _is_subject(name: str, text: str, page: TitlePage, title: str) -> bool:
    """Authors seldom name themselves in running text; biographers name their subject all the time."""
    heading = " ".join([title, *page.block[:4]])
    if _OWN_LIFE.search(heading) and not _LIFE.search(heading):
        return False
    surname = re.compile(rf"\b{re.escape(natural_name(name).split()[-1])}\b")
    sentences = (line for line in text[:200_000].splitlines() if surname.search(line))
    return bool(_LIFE.search(heading)) or any(sum(map(str.islower, line.split())) > 2 for line in sentences)


def _signed(name: str, text: str, page: TitlePage, title: str) -> bool:
    """Whether a proposed name stands alone on the title page, or after a `by` in its first line."""
    inline = _INLINE_BYLINE.fullmatch(page.block[0]) if page.block else None
    # The first line alone is the title, unless another stands right below it.
    alone = page.block[:4] if len(page.block) > 1 and _is_heading(page.block[1]) else []
    lines = [line for line in alone if line != title] + ([inline[3]] if inline else [])
    shown = (person_name(line) for line in lines if looks_like_person(line))
    return any(one.given and compatible(one, person_name(name)) for one in shown) and not _is_subject(
        name, text, page, title
    )
