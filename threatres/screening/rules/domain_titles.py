"""Records whose title is only a domain, which shortens the supplier's name or adds to it. Leak sites post many."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from threatres.normalize import vocabulary
from threatres.normalize.names import SMALL_WORDS, initials_of
from threatres.normalize.places import is_state, region_code
from threatres.screening.rules.index import SpellingIndex
from threatres.screening.rules.spellings import Part, Spelling
from threatres.screening.rules.words import FORMS, NEUTRAL_WORDS, PLAIN_WORDS, Words, is_plain, is_shortening

_ENDINGS = vocabulary.words("domain_legal_forms") | {"co"}
# Fewer initials, alone or before whole words, fit too many unrelated domains.
_INITIALS_ALONE, _INITIALS_BEFORE_WORDS = 5, 3
# A shorter part of a label is too often there by chance.
_SHORTEST_PART, _SHORTEST_PLACE = 3, 4
_MOST_WORDS = 8
_STATE_CODES = "|".join(sorted(set(vocabulary.spellings("states").values()))).lower()


class _LocalBody:
    """A kind of body in `local_body_domains.txt`."""

    def __init__(self, kind: str) -> None:
        lists = vocabulary.spelling_lists("local_body_domains")
        self.names, self.suffixes = frozenset(lists[f"{kind} names"]), frozenset(lists[f"{kind} suffixes"])
        self.words_beside_place = self.names.union(lists[f"{kind} others"], SMALL_WORDS)
        self.before = lists.get(f"{kind} before", [])
        after = "|".join(lists[f"{kind} after"])
        self.ending = re.compile(f"(?P<body>{after})?(?P<state>{_STATE_CODES})?(?P<government>gov)?")


_SCHOOL = _LocalBody("school")
# A name is of the first kind that fits, so `Tarn County Schools` is no county.
_LOCAL_BODIES = (_SCHOOL, *map(_LocalBody, ("county", "town", "commune")))


def domain_titles(tokens: Words, index: SpellingIndex) -> Iterator[Spelling]:
    """`Norvale Manufacturing` finds `norvalemfg.com`, and `City of Tarnbury` finds `tarnburypa.gov`."""
    if len(tokens := tokens[:_MOST_WORDS]) < 2:
        return
    for label in (*_with_article_or_initials(tokens), *_with_short_ending(tokens, index)):
        yield from _titled(label, index)
    if body := next((body for body in _LOCAL_BODIES if not body.names.isdisjoint(tokens)), None):
        yield from _of_local_body(body, tokens, index)


def _titled(label: str, index: SpellingIndex) -> list[Spelling]:
    return [spelling for part, spelling in index.with_core(label) if part is Part.NAME and spelling.is_address]


def _with_article_or_initials(tokens: Words) -> Iterator[str]:
    """`North Tarn Valley Clinic` gives `thenorthtarnvalleyclinic` and `ntvclinic`."""
    if not is_plain(tokens):
        yield "the" + "".join(tokens)
    if len(tokens) >= _INITIALS_ALONE:
        yield from (initials for initials in initials_of(tokens) if len(initials) >= _INITIALS_ALONE)
    for end in range(_INITIALS_BEFORE_WORDS, len(tokens)):
        if len(rest := "".join(tokens[end:])) >= _SHORTEST_PART and not NEUTRAL_WORDS.issuperset(tokens[end:]):
            yield from (initials + rest for initials in initials_of(tokens[:end]))


def _with_short_ending(tokens: Words, index: SpellingIndex) -> Iterator[str]:
    """The labels that spell the name as far as its first own word, and then each further word whole or shortened."""
    end = next((position + 1 for position, word in enumerate(tokens) if word not in PLAIN_WORDS), len(tokens))
    start, rest = "".join(tokens[:end]), tokens[end:]
    if len(start) < _SHORTEST_PART:
        return
    next_words = (*rest[:1], *[word for word in rest if word not in SMALL_WORDS][:1])
    for letter in {word[0] for word in next_words}:
        for label in index.starting_with(start + letter):
            if len(letters := label[len(start) :]) >= _SHORTEST_PART and _shortens(letters, rest):
                yield label


@lru_cache(maxsize=1 << 12)
def _shortens(letters: str, words: Words) -> bool:
    """As `frtsvcs` and `fsinc` shorten `freight services`. Legal forms and plain last words may be left out."""
    if not letters:
        return is_plain(words)
    if not words:
        return letters in _ENDINGS
    word, rest = words[0], words[1:]
    if word in FORMS and _shortens(letters, rest):
        return True
    ends = range(1, min(len(letters), len(word)) + 1) if letters[0] == word[0] else ()
    return any(_stands_for(letters[:end], word) and _shortens(letters[end:], rest) for end in ends)


def _stands_for(part: str, word: str) -> bool:
    return part in (word, word[0]) or (len(part) >= _SHORTEST_PART and is_shortening(part, word))


def _of_local_body(body: _LocalBody, tokens: Words, index: SpellingIndex) -> Iterator[Spelling]:
    place, state = _place_and_state(body, tokens)
    if len(place) < _SHORTEST_PLACE:
        return
    for spelled, before in product({place, place.replace("saint", "st")}, ("", *body.before)):
        start = before + spelled
        for label in index.starting_with(start):
            if ending := body.ending.fullmatch(label[len(start) :]):
                names_the_body = before or ending["body"] or ending["government"]
                for title in _titled(label, index):
                    domain = title.domain or ""
                    is_elsewhere = state and (ending["state"] or _state_of(domain)) not in ("", state)
                    if not is_elsewhere and (names_the_body or _may_hold(body, domain)):
                        yield title


def _place_and_state(body: _LocalBody, tokens: Words) -> tuple[str, str]:
    """`Tarn Falls School District 7, Ohio` gives `tarnfalls` and `oh`."""
    words = [word for word in tokens if word not in body.words_beside_place and not word[0].isdigit()]
    for end in range(1, len(words)):
        if is_state(state := " ".join(words[end:])):
            return "".join(words[:end]), region_code(state).lower()
    return "".join(words), ""


def _state_of(domain: str) -> str:
    """`tarn.k12.oh.us` gives `oh`."""
    _, *suffixes = domain.split(".")
    return suffixes[-2] if len(suffixes) > 1 and suffixes[-1] == "us" else ""


def _may_hold(body: _LocalBody, domain: str) -> bool:
    """Whether a domain that spells only the place may be this body's, and not that of its schools or of a state."""
    place, *suffixes = domain.split(".")
    is_of_state = suffixes == ["gov"] and is_state(place)
    return not (is_of_state or body.suffixes.isdisjoint(_SCHOOL.suffixes.intersection(suffixes) or suffixes))
