"""What particular words in a name say about the organisation."""

from collections.abc import Sequence

from threatres.normalize.names import GENERIC_WORDS, SMALL_WORDS
from threatres.normalize.places import MIN_COUNTRY_NAME_LENGTH, country_code
from threatres.normalize.vocabulary import words

DISTINGUISHING_ENDINGS = words("family_endings") | words("distinguishing_endings")
PUBLIC_BODIES = words("public_bodies")
GOVERNMENT_WORDS = words("government_words")
TRADE_WORDS = words("trade_words") | GENERIC_WORDS
HEADLINE_CUES = words("headline_cues")
HEADLINE_WORDS = HEADLINE_CUES | words("headline_words") | SMALL_WORDS
# A word of this many letters or fewer is probably initials.
LONGEST_INITIALS = 3
_UNIT_WORDS = words("unit_words")
_ROMAN_NUMERALS = words("roman_numerals")


def marks_another_body(added: Sequence[str]) -> bool:
    """Whether these words, added to a name, number it or make it a national branch, a staff plan or the like."""
    is_numbered = any(word.isdigit() or len(word) == 1 or word in _ROMAN_NUMERALS for word in added)
    place = " ".join(added)
    is_abroad = (len(place) >= MIN_COUNTRY_NAME_LENGTH or place == "uk") and country_code(place)
    return bool(is_numbered or is_abroad) or not _UNIT_WORDS.isdisjoint(added)
