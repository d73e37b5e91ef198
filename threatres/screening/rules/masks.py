"""Which names a masked title fits. With no other evidence, the fit must be exact and the mask must show enough."""

from collections.abc import Iterable, Iterator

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


def fitting_masks(titles: Iterable[str], texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a masked title and a folded text that it can hide."""
    by_length_and_initial: dict[tuple[int, str], list[str]] = {}
    for text in filter(None, texts):
        for block in {(len(text), text[0]), (len(text), BLANK), (_ANY_LENGTH, text[0])}:
            by_length_and_initial.setdefault(block, []).append(text)
    for title in titles:
        mask = Mask(title)
        if mask.revealed_bits() >= _LEAST_BITS:
            block = _ANY_LENGTH if mask.is_elastic else len(mask.text), mask.text[0]
            yield from ((title, text) for text in mask.fitting(by_length_and_initial.get(block, [])))
