"""Finds the TLP marking that a text states."""

import re

from threatres.library.text.work_keys import text_words
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.vocabulary import words

_LEVEL = re.compile(r"(red|amber|green|clear|white)([\s+_-]{1,3}strict)?(?![a-z])", re.IGNORECASE)
_GAP = r"[\s:：_*=–—()\[-]{1,6}"
_LABEL = rf"(?:TLP|Traffic[ -]Light[ -]Protocol)(?:{_GAP}(?:TLP|level|marking|classification|label|[12]\.0)){{0,2}}"
_MARKING = re.compile(rf"{_LABEL}{_GAP}{_LEVEL.pattern}(?:/{_LEVEL.pattern})*", re.IGNORECASE)
# How many markings are examined for a line of their own, and how far to each side of one.
_MARKINGS_EXAMINED = 50
_CONTEXT_CHARACTERS = 80


def stated_tlp(text: str) -> Tlp | None:
    """The strictest level that the text names.

    CLEAR and GREEN count only on a line of their own, so that `This is not TLP:CLEAR` releases nothing.
    """
    markings = list(_MARKING.finditer(text))
    levels = (_level(found) for marking in markings for found in _LEVEL.finditer(marking[0]))
    level = max(levels, key=TLP_RANK.__getitem__, default=None)
    if level in (Tlp.CLEAR, Tlp.GREEN) and not any(map(_has_own_line, markings[:_MARKINGS_EXAMINED])):
        return None
    return level


def _level(marking: re.Match[str]) -> Tlp:
    level = Tlp(marking[1].lower().replace("white", "clear"))
    return Tlp.AMBER_STRICT if level is Tlp.AMBER and marking[2] else level


def _has_own_line(marking: re.Match[str]) -> bool:
    text, (start, end) = marking.string, marking.span()
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT_CHARACTERS].partition("\n")[0]
    return all(word in words("marking_labels") or word.isdigit() for word in text_words(before + after))
