"""The keys under which a record or a name is indexed. Only those that share a key, or have similar ones, are compared.

Each function looks at one record or name, and at most at the corpus statistics.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from threatres.incidents.rules.evidence import is_distinctive
from threatres.incidents.rules.victims.name_words import LONGEST_INITIALS
from threatres.model.records import Report
from threatres.normalize.domains import label_of
from threatres.normalize.names import GENERIC_WORDS, MIN_KEY_LENGTH, Name, split_words
from threatres.normalize.rarity import Rarity
from threatres.normalize.reports import Normalized
from threatres.normalize.vocabulary import any_word, words

_LABEL_ENDINGS = tuple(words("domain_legal_forms"))
_LABEL_ENDING = re.compile(rf"(?<=....){any_word('domain_legal_forms')}$")
_MOST_NAMES_WITH_KEY_WORD = 6
_NAME_START_LENGTH = 4
_SHORTEST_WORD_IN_DOMAIN = 3


def core_key(core: Sequence[str]) -> str:
    """The same for names that differ only in small words, an ending or a plural."""
    return "".join(core).removesuffix("s")


def sorted_words_key(core: Sequence[str]) -> str:
    return " ".join(sorted(core))


def key_words(rarity: Rarity) -> set[str]:
    """The words that serve as keys, because only a few names share each."""
    shared_by_few = (word for word, names in rarity.names_with.items() if 1 < names <= _MOST_NAMES_WITH_KEY_WORD)
    return {word for word in shared_by_few if len(word) > LONGEST_INITIALS} - GENERIC_WORDS


def name_starts(tokens: Sequence[str]) -> Iterator[str]:
    """The keys of a name's first word, of its first two words, and so on, short of the whole name."""
    return accumulate(tokens[:-1])


def name_ends(tokens: Sequence[str]) -> Iterator[str]:
    """As `name_starts`, from the last word backwards."""
    end = ""
    for token in tokens[:0:-1]:
        yield (end := token + end)


def label_starts(label: str, rarity: Rarity) -> list[str]:
    """What a domain's label has in front of a last word that some name holds."""
    cuts = range(MIN_KEY_LENGTH, len(label) - _SHORTEST_WORD_IN_DOMAIN + 1)
    return [label[:cut] for cut in cuts if label[cut:] in rarity.names_with]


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
    yield from (remark for remark in name.remarks if name.is_address or any(word in remark for word in own_words))


def weak_title_key(name: Name) -> str:
    """The same for masked, cut-off, short or descriptive titles that read the same."""
    if name.masked:
        return name.display.lower()
    return f"{name.key}..." if name.cut else name.key


def fact_keys(report: Report, record: Normalized) -> list[tuple[str, str, int]]:
    """The first letters of the name, together with the breach day, and together with a distinctive count."""
    start = record.name.key[:_NAME_START_LENGTH]
    keys = [(start, "breach day", record.breach.first)] if record.breach else []
    if report.affected and is_distinctive(report.affected):
        keys.append((start, "count", report.affected))
    return keys
