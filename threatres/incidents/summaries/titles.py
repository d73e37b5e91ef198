"""Chooses a title: the short, common and correctly spelled name among those that records give."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter

from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.domains import label_of
from threatres.normalize.names import LEGAL_FORMS, SMALL_WORDS, SOFT_FORMS, Name, core_tokens, parse_name, split_words
from threatres.normalize.titles import restore_spaces, take_apart
from threatres.normalize.vocabulary import words

# A longer title loses its asides, even if every record has them.
_LONGEST_WHOLE = 60
_LONGEST_TITLE = 90
# A longer word is probably several that have lost their spaces.
_LONGEST_WORD = 14
# Only a title with one of these can have more in it than the name.
_ASIDE = re.compile(r"[(\[;/]|[,.] .{6}| (?:and|dba|fka|aka|behalf|obo|doing|formerly|through) ", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r";|:| - |, (?!(?:inc|llc|ltd|llp|l\.?p|p\.?c)\b)", re.IGNORECASE)
_WEB_PREFIX = re.compile(r"^(?:\w+://)*(?:www\d?\.)?", re.IGNORECASE)
_LINK = re.compile(r"\w+://\S*")
_LOWER_CASE_WORD = re.compile(r" ([^\W\d_A-Z]{4,})\b")
# From best to worst.
_NAME, _ADDRESS, _SENTENCE, _CUT, _UNNAMED = range(5)
_FORM, _KEY, _SOURCE, _IS_RESPACED = map(attrgetter, ("form", "key", "source", "is_respaced"))
_FAULTS = attrgetter("is_respaced", "has_flaw", "typography")


class NameUse(Value, frozen=True):
    """One record's name."""

    name: Name
    source: str
    # Whether its spaces are a guess.
    is_respaced: bool = False


def name_use(report: Report, name: Name) -> NameUse:
    """Filings are often copied from PDF files, which loses their spaces. Elsewhere `MyNorvaleApp` is a brand."""
    if report.kind == "notice" and " " not in report.name and " " in (spaced := restore_spaces(name.display)):
        return NameUse(name._replace(display=spaced), report.source, is_respaced=True)
    return NameUse(name, report.source)


class _Wording(Value, frozen=True):
    """A name as a title."""

    text: str
    form: int
    # It is foreign, has a word in lower case, or has lost its spaces.
    has_flaw: bool
    # Its words, folded.
    spelled: Sequence[str] = ()


class _Spelling(Value, frozen=True):
    """One name, as all the records that give it use it."""

    text: str
    form: int
    has_flaw: bool
    key: str
    # What is wrong with this way of writing it. Lower is better.
    typography: tuple[int, ...]
    uses: list[NameUse]
    # Whether its spaces are a guess in every record.
    is_respaced: bool


def choose_title(uses: Iterable[NameUse]) -> str:
    """`uses` come most trusted first."""
    by_name: dict[Name, list[NameUse]] = {}
    for use in uses:
        by_name.setdefault(use.name, []).append(use)
    if len(by_name) == 1:
        return title_of(*by_name)
    wordings = list(map(_wording, by_name))
    best_form = min(map(_FORM, wordings))
    if len(texts := {wording.text for wording in wordings if wording.form == best_form}) == 1:
        return texts.pop()
    spellings = list(map(_spelling, wordings, by_name.values()))
    best = [spelling for spelling in spellings if spelling.form == best_form]

    def votes(key: str) -> int:
        """Two for each source that gives this name, and one for each that gives a longer form of it."""
        same = {use.source for other in spellings if other.key == key for use in other.uses}
        longer = {use.source for other in spellings if other.key.startswith(key) for use in other.uses}
        return len(same) + len(longer)

    if len(keys := set(map(_KEY, best))) > 1:
        counts = {key: votes(key) for key in keys}
        winner = min(best, key=lambda spelling: (spelling.has_flaw, -counts[spelling.key]))
        best = [spelling for spelling in best if spelling.key == winner.key]
    least = min(map(_FAULTS, best))
    sources_by_text: dict[str, set[str]] = {spelling.text: set() for spelling in best if _FAULTS(spelling) == least}
    for spelling in best:
        if spelling.text in sources_by_text:
            sources_by_text[spelling.text].update(map(_SOURCE, spelling.uses))
    return max(sources_by_text, key=lambda text: len(sources_by_text[text]))


def title_of(name: Name) -> str:
    """The title when every record gives this one name."""
    if len(name.display) <= _LONGEST_WHOLE and not (name.is_address or '"' in name.display or "://" in name.display):
        return name.display
    return _wording(name).text


# A name's records nearly always have one victim, so it is asked for again only for that victim's incidents.
@lru_cache(maxsize=1 << 10)
def _wording(name: Name) -> _Wording:
    text = name.display
    if name.is_address:
        text = _WEB_PREFIX.sub("", text).rstrip("/")
        return _Wording(text, _UNNAMED if name.masked else _ADDRESS, "/" in text)
    if "://" in text:
        # The words beside an address are the name. Without any, the first address is.
        words_beside = " ".join(_LINK.sub("", text).split()).strip(",;& ")
        text = (
            words_beside if any(map(str.isalpha, words_beside)) else _WEB_PREFIX.sub("", text.split()[0]).rstrip("/,")
        )
    if not (name.masked or name.cut) and _ASIDE.search(text):
        text = " ".join(take_apart(text).name.split()) or text
    if len(text) > _LONGEST_WHOLE and " " in (first := _LIST_SEPARATOR.split(text)[0].strip()):
        text = first
    if len(text) > _LONGEST_TITLE:
        text = f"{text[:_LONGEST_TITLE].rsplit(' ', 1)[0]}…"
    spelled = split_words(text)
    lower_case = 0 if text.islower() else sum(word not in SMALL_WORDS for word in _LOWER_CASE_WORD.findall(text))
    is_foreign = len(spelled) > 1 and not words("foreign_words").isdisjoint(spelled)
    form = _NAME
    if name.masked or name.placeholder or name.descriptive:
        form = _UNNAMED
    elif name.cut:
        form = _CUT
    elif len(text) > _LONGEST_WHOLE or (lower_case > 1 and not is_foreign):
        form = _SENTENCE
    has_flaw = is_foreign or lower_case > 0 or (" " not in text and len(text) > _LONGEST_WORD)
    return _Wording(text, form, has_flaw, spelled)


def _spelling(wording: _Wording, uses: list[NameUse]) -> _Spelling:
    name, text = uses[0].name, wording.text
    typography: tuple[int, ...]
    if name.is_address:
        # Its key is that of the name which it spells, so that `norvale.com` votes for `Norvale`.
        key, typography = label_of(name.host), (text.count("."), text.isupper(), text.islower())
    else:
        key = "".join(core_tokens((name if text == name.display else parse_name(text)).tokens))
        ending = wording.spelled[-1] if len(wording.spelled) > 1 else ""
        is_shouted = text.isupper() and len(wording.spelled) > 1
        typography = text.islower(), is_shouted, ending in LEGAL_FORMS, ending in SOFT_FORMS
    return _Spelling(text, wording.form, wording.has_flaw, key, typography, uses, all(map(_IS_RESPACED, uses)))
