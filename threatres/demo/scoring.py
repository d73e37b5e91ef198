"""Scores a resolution against the known truth."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

_DECIMALS = 4


@dataclass(frozen=True)
class PairAccuracy:
    precision: float
    recall: float


def pair_accuracy(placed: Sequence[tuple[int, str]]) -> PairAccuracy:
    """Precision and recall over all pairs of records. Each record is given as its true incident and its event."""
    right = _count_pairs(placed)
    true, found = _count_pairs(incident for incident, _ in placed), _count_pairs(event for _, event in placed)
    return PairAccuracy(
        precision=round(right / found, _DECIMALS) if found else 1, recall=round(right / true, _DECIMALS) if true else 1
    )


def _count_pairs(groups: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(groups).values())
