"""Says which spellings the matching of a few suppliers can need, so that the store reads only those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from threatres.normalize.domains import label_of
from threatres.normalize.key_index import MIN_TYPO_LENGTH
from threatres.normalize.rarity import SHORTEST_WORD
from threatres.screening.model import Supplier
from threatres.screening.rules.masks import maskable_texts
from threatres.screening.rules.readings import Reading
from threatres.screening.rules.spellings import PARTY_FRAGMENT_LENGTH, SHORTEST_CUT_KEY, SHORTEST_GLUED_START
from threatres.screening.rules.words import COMMON_WORDS, PLAIN_WORDS, glued_starts, without_neutral_ending

_SHORTEST_HALF, _SHORTEST_WORD_SEARCHED_ANYWHERE, _ELASTIC_MASK_LENGTH = 3, 5, 8


@dataclass
class Probes:
    """A spelling is needed if it meets any of these."""

    # A word of its name.
    words: set[str] = field(default_factory=set)
    # A LIKE pattern for its key, for the label of its domain, or for another name that its title gives.
    keys: set[str] = field(default_factory=set)
    domains: set[str] = field(default_factory=set)
    # The length of its title, if that is masked.
    mask_lengths: set[int] = field(default_factory=set)


def probes_for(read: Mapping[Supplier, Sequence[Reading]]) -> Probes:
    probes = Probes()
    for supplier, found in read.items():
        probes.domains.update(supplier.domains)
        probes.mask_lengths.update(map(len, maskable_texts(supplier, found)), [_ELASTIC_MASK_LENGTH])
        for domain in supplier.domains:
            probes.keys.update([label_of(domain), domain.replace(".", "").replace("-", "")[:SHORTEST_CUT_KEY] + "%"])
        for reading in found:
            _add(reading, probes)
    # A search for a long word anywhere in a key finds all that any pattern with that word would.
    long_words = {word for word in probes.words if len(word) >= _SHORTEST_WORD_SEARCHED_ANYWHERE}
    probes.keys = {key for key in probes.keys if not any(word in key for word in long_words)}
    probes.keys.update(f"%{word}%" for word in long_words)
    probes.words -= long_words
    return probes


def _add(reading: Reading, probes: Probes) -> None:
    key, words = reading.name.key, reading.words
    probes.keys.add(key if len(key) < SHORTEST_CUT_KEY else f"{key[:SHORTEST_CUT_KEY]}%")
    if len(key) >= PARTY_FRAGMENT_LENGTH:
        probes.keys.add(f"%{key}%")
    if not words:
        return
    first, core = words[0], "".join(words)
    own = [word for word in words if word not in PLAIN_WORDS]
    starts = glued_starts(first)
    probes.words.update(word for word in (*own, *starts) if len(word) >= SHORTEST_WORD or word == first)
    probes.keys.update(starts)
    # Small words are in a key and not in a core, so a pattern allows for them between two words.
    for start in range(len(words)):
        probes.keys.update("".join(words[start:end]) for end in range(start + 1, len(words) + 1))
    if len(words) > 1:
        probes.keys.add(f"{first}{words[1][0]}%")
        probes.keys.add(f"{first}%{words[1]}%")
    if first not in PLAIN_WORDS and len(first) >= SHORTEST_GLUED_START:
        probes.keys.add(f"{first}%")
    lead = key[: max(0, key.find(first))]
    for text in {core, "".join(without_neutral_ending(words)), first} - COMMON_WORDS if own else ():
        if len(text) >= MIN_TYPO_LENGTH - 1:
            # One typo leaves one half as it was.
            half = max(_SHORTEST_HALF, (len(text) - 2) // 2 - 1)
            probes.keys.update((f"{lead}{text[:half]}%", f"{lead}{text[0]}%{text[-half:]}%"))
