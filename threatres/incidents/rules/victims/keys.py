"""The keys under which a record or a name is indexed. Only those that share a key, or have similar ones, are compared.

Each function looks at one record or name, and at most at the corpus statistics.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from threatres.incidents.rules.counts import is_distinctive
from threatres.incidents.rules.victims.name_words import HEADLINE_CUES, HEADLINE_WORDS, LONGEST_INITIALS
from threatres.model.records import Report
from threatres.normalize.domains import label_of
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.names import GENERIC_WORDS, MIN_KEY_LENGTH, Name, is_headline, split_words
from threatres.normalize.places import MIN_COUNTRY_NAME_LENGTH, country_names
from threatres.normalize.rarity import SHORTEST_WORD, Rarity
from threatres.normalize.reports import Normalized
from threatres.normalize.vocabulary import any_word, spellings, words

_LABEL_ENDINGS = tuple(words("domain_legal_forms"))
_LABEL_ENDING = re.compile(rf"(?<=....){any_word('domain_legal_forms')}$")
MOST_NAMES_WITH_KEY_WORD = 6
_NAME_START_LENGTH = 4
_LONGEST_PLACE = 3
# Words that the name of a public body is given with and without.
OPTIONAL_WORDS = frozenset({"national", "affairs"})
_LONGEST_HEADLINE, _LONGEST_INNER_NAME = 16, 6
_HEADLINE_SEPARATOR = re.compile(r" - |[:|/!]|\.[a-z]{2,3}\b.")

SHORTEST_WORD_IN_DOMAIN = 3


def core_key(core: Sequence[str]) -> str:
    """The same for names that differ only in small words, an ending, plurals or spacing, and for a few others."""
    return "".join(core).replace("ies", "y").replace("s", "")


def sorted_words_key(core: Sequence[str]) -> str:
    return " ".join(sorted(core))


class PlacedName(NamedTuple):
    """A name that starts or ends with a country, a nationality or a state."""

    country: str
    state: str
    # Its other core words.
    rest: Sequence[str]


def placed_name(core: Sequence[str]) -> PlacedName | None:
    places, edge_words = _places()
    if len(core) > 1 and (core[0] in edge_words or core[-1] in edge_words):
        for length in range(min(_LONGEST_PLACE, len(core) - 1), 0, -1):
            if place := places.get(" ".join(core[:length])):
                return PlacedName(*place, core[length:])
            ending = " ".join(core[-length:])
            if place := places.get(ending) or places.get(ending.upper()):
                return PlacedName(*place, core[:-length])
    return None


def is_place(words: Sequence[str]) -> bool:
    return " ".join(words) in _places()[0]


def placed_words_key(words: Sequence[str]) -> str:
    """The same for `Foreign Ministry` and `Ministry of Foreign Affairs`."""
    return sorted_words_key([word for word in words if word not in OPTIONAL_WORDS])


@cache
def _places() -> tuple[dict[str, tuple[str, str]], set[str]]:
    """The country and state of each place, and the words that places start or end with. Postal codes are upper."""
    countries = {name: code for name, code in country_names().items() if len(name) >= MIN_COUNTRY_NAME_LENGTH}
    countries |= {f"{name}s": code for name, code in countries.items()} | spellings("demonyms") | {"uk": "GB"}
    states = spellings("states") | {code: code for code in spellings("states").values()}
    places = {name: (code, "") for name, code in countries.items()}
    places |= {name: ("US", code) for name, code in states.items()}
    return places, {name.lower().split()[end] for name in places for end in (0, -1)}


def key_words(rarity: Rarity, words: Iterable[str]) -> set[str]:
    """Those of the words that serve as keys, because only a few names share each."""
    shared_by_few = (word for word in words if 1 < rarity.names_with.get(word, 0) <= MOST_NAMES_WITH_KEY_WORD)
    return {word for word in shared_by_few if len(word) > LONGEST_INITIALS} - GENERIC_WORDS


def name_starts(tokens: Sequence[str]) -> Iterator[str]:
    """The keys of a name's first word, of its first two words, and so on, short of the whole name."""
    return accumulate(tokens[:-1])


def name_ends(tokens: Sequence[str]) -> Iterator[str]:
    """As `name_starts`, from the last word backwards."""
    end = ""
    for token in tokens[:0:-1]:
        yield (end := token + end)


def is_read_as_headline(name: Name, kind: str) -> bool:
    """Whether a title has a word such as `leak`. A claim's may also go on in sentence case, or after a separator."""
    if len(name.tokens) == 1 or kind not in ("claim", "press"):
        return False
    if not HEADLINE_CUES.isdisjoint(name.tokens):
        return True
    return kind == "claim" and (bool(_HEADLINE_SEPARATOR.search(name.display)) or is_headline(name))


def inner_names(tokens: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the key of each run of a title's words, short of all of them."""
    for start in range(min(len(tokens), _LONGEST_HEADLINE)):
        for end in range(min(len(tokens) - (not start), start + _LONGEST_INNER_NAME), start, -1):
            yield start, end, "".join(tokens[start:end])


def can_be_a_name(words: Sequence[str]) -> bool:
    """Whether some words of a headline can name its victim."""
    own_words = set(words) - GENERIC_WORDS - HEADLINE_WORDS
    return any(len(word) >= SHORTEST_WORD and not word.isdigit() for word in own_words) and not is_place(words)


def label_starts(label: str, rarity: Rarity) -> list[str]:
    """What a domain's label has in front of a last word that some name holds."""
    return [label[:cut] for cut in label_cuts(label) if label[cut:] in rarity.names_with]


def label_cuts(label: str) -> range:
    """Where the last word of a domain's label can start."""
    return range(MIN_KEY_LENGTH, len(label) - SHORTEST_WORD_IN_DOMAIN + 1)


def domain_labels(domain: str) -> tuple[str, ...]:
    """`norvale-llc.com` gives `norvalellc` and `norvale`."""
    label = label_of(domain)
    if label.endswith(_LABEL_ENDINGS) and (bare := _LABEL_ENDING.sub("", label)) != label:
        return label, bare
    return (label,)


def name_labels(name: Name, core: Sequence[str]) -> tuple[str, str, str]:
    """The ways in which a domain may spell a name: its key, its core, and all its words as written."""
    return name.key, "".join(core), written_label(name)


def written_label(name: Name) -> str:
    return "".join(split_words(name.display))


def other_name_keys(name: Name) -> Iterator[str]:
    """The keys of a title's aliases, and of those bracketed remarks that are the organisation's own brand."""
    yield from name.aliases
    own_words = [word for word in name.tokens if len(word) > LONGEST_INITIALS and word not in GENERIC_WORDS]
    yield from (
        remark
        for remark in name.remarks
        if name.is_address or len(name.key) < MIN_KEY_LENGTH or any(word in remark for word in own_words)
    )


def weak_title_key(name: Name) -> str:
    """The same for masked, cut-off, short or descriptive titles that read the same."""
    if name.masked:
        return name.display.lower()
    return f"{name.key}..." if name.cut else name.key


def post_keys(report: Report) -> list[str | int]:
    """What a masked title can share with its clear copy: a time of day, and a distinctive count."""
    time: list[str | int] = [report.reported] if len(report.reported) > DAY_LENGTH else []
    return [*time, report.affected] if report.affected and is_distinctive(report.affected) else time


def fact_keys(report: Report, record: Normalized) -> list[tuple[str, str, int]]:
    """The first letters of the name, together with the breach day, and together with a distinctive count."""
    start = record.name.key[:_NAME_START_LENGTH]
    keys = [(start, "breach day", record.breach.first)] if record.breach else []
    if report.affected and is_distinctive(report.affected):
        keys.append((start, "count", report.affected))
    return keys
