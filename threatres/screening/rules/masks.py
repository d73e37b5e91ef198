"""Which names a masked title fits. With no other evidence, the fit must be exact and the mask must show enough."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from threatres.normalize.domains import label_of
from threatres.normalize.masks import BLANK, Mask
from threatres.normalize.names import fold
from threatres.screening.model import Supplier
from threatres.screening.rules.readings import Certainty, Reading

_LEAST_BITS = 11
_ANY_LENGTH = 0


def maskable_texts(supplier: Supplier, readings: Iterable[Reading]) -> set[str]:
    """The ways in which a leak site may have written a supplier before it masked the title."""
    names = (reading.name for reading in readings if reading.certainty is Certainty.SURE)
    written = (text for name in names for text in (fold(name.display), " ".join(name.tokens)))
    return {*written, *supplier.domains, *map(label_of, supplier.domains)}


def blocks_of_text(text: str) -> set[str]:
    """The blocks of the masked titles that may hide a folded text."""
    return {_block(len(text), text[0]), _block(len(text), BLANK), _block(_ANY_LENGTH, text[0])} if text else set()


@lru_cache(maxsize=1 << 16)
def block_of_title(title: str) -> str | None:
    """None for a mask that shows too little."""
    mask = Mask(title)
    if mask.revealed_bits() < _LEAST_BITS:
        return None
    return _block(_ANY_LENGTH if mask.is_elastic else len(mask.text), mask.text[0])


def key_of_title(title: str) -> str | None:
    """What the store files a masked title under: its block, and then the title."""
    return (block := block_of_title(title)) and block + title


def fitting_masks(titles: Iterable[str], texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a masked title and a folded text that it can hide."""
    by_block: dict[str | None, list[str]] = {}
    for text in texts:
        for block in blocks_of_text(text):
            by_block.setdefault(block, []).append(text)
    for title in titles:
        if candidates := by_block.get(block_of_title(title)):
            yield from ((title, text) for text in Mask(title).fitting(candidates))


def _block(length: int, initial: str) -> str:
    """The start of a masked title's key. It starts with a space, as every key of a spelling does that is not a core."""
    return f" mask {length} {ord(initial)} "
