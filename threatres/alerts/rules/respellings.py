"""Recognises a supplier whose name the user has edited, so that its dismissals and past alerts stay with it."""

from collections.abc import Iterator, Mapping

from threatres.normalize.key_index import MIN_TYPO_LENGTH, KeyIndex
from threatres.normalize.names import core_tokens, is_generic, parse_name
from threatres.screening.model import Supplier

# Names that start with this many of the same words are taken for one, whatever follows.
_SAME_START_WORDS = 2


def respellings(gone: Mapping[str, Supplier], added: Mapping[str, Supplier]) -> dict[str, str]:
    """For suppliers that have left a list, the key of the added supplier that each has become. Both are by key."""
    by_key: dict[str, str] = {}
    by_start: dict[str, str] = {}
    for key, supplier in added.items():
        by_key |= dict.fromkeys([*supplier.keys, *(starts[-1] for starts in _starts(supplier))], key)
        by_start |= {start: key for starts in _starts(supplier) for start in starts}
    index = KeyIndex(by_key)

    def candidates(supplier: Supplier) -> Iterator[str | None]:
        """Likeliest first."""
        yield from map(by_key.get, supplier.keys)
        for starts in _starts(supplier):
            # The new name is a longer form, a shorter form, a misspelling, or starts alike.
            yield by_start.get(starts[-1])
            yield from map(by_key.get, reversed(starts))
            yield from map(by_key.get, index.typos_of(starts[-1]) if len(starts[-1]) >= MIN_TYPO_LENGTH else ())
            yield from (by_start.get(start) for start in reversed(starts) if start.count(" ") >= _SAME_START_WORDS - 1)

    found = {key: next(filter(None, candidates(supplier)), None) for key, supplier in gone.items()}
    return {key: successor for key, successor in found.items() if successor}


def _starts(supplier: Supplier) -> Iterator[list[str]]:
    """For each of its names, the starts that are not generic: `norvale`, `norvale freight`. The last is the whole."""
    for name in supplier.names:
        if words := core_tokens(parse_name(name).tokens):
            starts = (words[:end] for end in range(1, len(words)))
            yield [*(" ".join(start) for start in starts if not is_generic(start)), " ".join(words)]
