"""The spellings of victims in the catalogues, and the keys under which each is filed.

A core is a name's main words, joined. Raise `RULES_VERSION` when keys change, since the store keeps them.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from threatres.normalize.domains import label_of
from threatres.screening.rules.masks import key_of_title
from threatres.screening.rules.words import COMMON_WORDS, Words, main_words

# Keys that are not cores start with one of these. No core has a space.
CUT_TITLE, PARTY, LISTED_DOMAIN = " cut ", " party ", " domain "
# A name must be this long to be searched for inside a list of parties.
PARTY_FRAGMENT_LENGTH = 9
SHORTEST_CUT_KEY = 10


class Spelling(NamedTuple):
    """One normalised name and domain, and the records that have it."""

    key: str
    # Joined by spaces.
    tokens: str
    domain: str | None
    aliases: Sequence[str] | None
    remarks: Sequence[str] | None
    parties: Sequence[str] | None
    # The other organisations and domains that its title lists.
    listed: Sequence[str] | None
    is_address: bool
    cut: bool
    descriptive: bool
    has_umlaut: bool
    # The title, when it is masked.
    mask: str | None
    # Their observations, joined by spaces.
    observations: str
    # Whether a person gave it to the record, as another name.
    is_given: bool = False


class Part(IntEnum):
    """Which part of a record a key comes from."""

    # The name, or the label of the domain when the title is an address.
    NAME = 0
    ALIAS = 1
    # The label of the domain that a named record gives.
    LABEL = 2
    # Something in brackets, one of a list, or a party that the record is filed for.
    MENTION = 3


Entry = tuple[Part, Spelling]


class FiledSpellings:
    def __init__(self, spellings: Iterable[Spelling] = ()) -> None:
        self.by_core: dict[str, list[Entry]] = {}
        # Only for the cores of names. Other parts are stored without their spaces.
        self.words_of: dict[str, Words] = {}
        # The keys that differ from their cores, as `bankofnorvale` does.
        self.cores_of_key: dict[str, set[str]] = {}
        self.by_domain: dict[str, list[Spelling]] = {}
        self.by_mask: dict[str, list[Spelling]] = {}
        # By the start of a cut-off title, by each fragment of a party's name, and by each domain that a title lists.
        self.by_fragment: dict[str, list[Spelling]] = {}
        for spelling in spellings:
            self.add(spelling)

    def add(self, spelling: Spelling) -> None:
        key, label = spelling.key, ""
        if spelling.domain:
            self.by_domain.setdefault(spelling.domain, []).append(spelling)
            label = label_of(spelling.domain)
        if spelling.mask:
            self.by_mask.setdefault(spelling.mask, []).append(spelling)
            words: Words = ()
        elif spelling.is_address:
            # A page on a shared host has no domain, and says nothing about the host.
            words = (label or key,)
        else:
            words = main_words(spelling.tokens.split())
        if core := "".join(words):
            self.add_core(core, words).append((Part.NAME, spelling))
            if key != core:
                self.cores_of_key.setdefault(key, set()).add(core)
        if label and label != core:
            self.add_core(label).append((Part.LABEL, spelling))
        if spelling.cut and len(key) >= SHORTEST_CUT_KEY:
            self.by_fragment.setdefault(CUT_TITLE + key[:SHORTEST_CUT_KEY], []).append(spelling)
        if spelling.aliases or spelling.remarks or spelling.parties or spelling.listed:
            self._add_other_names(spelling)

    def add_core(self, core: str, words: Words = ()) -> list[Entry]:
        """Returns its entries."""
        if words and has_more_words(words, self.words_of.get(core, ())):
            self.words_of[core] = words
        return self.by_core.setdefault(core, [])

    def by_stored_key(self) -> Iterator[tuple[str, Iterable[Spelling]]]:
        """The keys that the store must keep. It finds domains and the keys of names through the records themselves."""
        for core, entries in self.by_core.items():
            yield core, [spelling for _, spelling in entries]
        yield from self.by_fragment.items()
        for title, spellings in self.by_mask.items():
            if key := key_of_title(title):
                yield key, spellings

    def _add_other_names(self, spelling: Spelling) -> None:
        for alias in spelling.aliases or ():
            self.add_core(alias).append((Part.ALIAS, spelling))
        for remark in spelling.remarks or ():
            part = Part.ALIAS if _is_contraction(remark, spelling.key) else Part.MENTION
            self.add_core(remark).append((part, spelling))
        fragments = set()
        for key in spelling.listed or ():
            if "." in key:
                fragments.add(LISTED_DOMAIN + key)
            elif key not in COMMON_WORDS:
                self.add_core(key).append((Part.MENTION, spelling))
        for party in spelling.parties or ():
            self.add_core(party).append((Part.MENTION, spelling))
            for start in range(len(party) - PARTY_FRAGMENT_LENGTH + 1):
                fragments.add(PARTY + party[start : start + PARTY_FRAGMENT_LENGTH])
        for fragment in fragments:
            self.by_fragment.setdefault(fragment, []).append(spelling)


def has_more_words(words: Words, other: Words) -> bool:
    """Of two ways to split one core, whether the first is the one to keep."""
    return (len(words), words) > (len(other), other)


def _is_contraction(remark: str, key: str) -> bool:
    """As `norfreight` is of `norvalefreight`."""
    return remark[:2] == key[:2] and LCSseq.similarity(remark, key) == len(remark)
