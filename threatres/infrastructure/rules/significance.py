"""Tests of significance, on whole arrays of counts. Probabilities are upper bounds, and close ones when small."""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Probabilities = NDArray[np.float64]


def log_factorials(highest: int) -> NDArray[np.float64]:
    """The logarithm of the factorial of each number from 0 to `highest`."""
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, highest + 1)))])


def overlap_probability(shared: Counts, left: int, right: Counts, log_factorial: NDArray[np.float64]) -> Probabilities:
    """The chance that random sets of `left` and `right` windows have at least `shared` in common.

    This is Fisher's exact test, one-sided. `log_factorial` must end at the number of windows to choose from.
    """
    total = len(log_factorial) - 1
    only_left, only_right = left - shared, right - shared
    neither = total - left - only_right
    margins = log_factorial[left] + log_factorial[total - left] + log_factorial[right] + log_factorial[total - right]
    cells = log_factorial[shared] + log_factorial[only_left] + log_factorial[only_right] + log_factorial[neither]
    exactly = np.exp(margins - cells - log_factorial[total])
    return _tail(exactly, only_left * only_right / ((shared + 1) * (neither + 1)))


def count_probability(counts: Counts, mean: float) -> Probabilities:
    """The chance of at least these counts, in a Poisson distribution with this mean."""
    exactly = np.exp(counts * np.log(mean) - mean - log_factorials(int(counts.max()))[counts])
    return _tail(exactly, mean / (counts + 1))


def discoveries(probabilities: Probabilities, tests: int, significance: float) -> NDArray[np.bool_]:
    """Which results are significant among so many tests, by the Benjamini-Hochberg procedure."""
    ordered = np.sort(probabilities)
    passing = ordered[ordered <= significance * np.arange(1, len(ordered) + 1) / tests]
    return probabilities <= float(passing.max(initial=-1))


def _tail(first_term: Probabilities, next_ratio: NDArray[np.float64]) -> Probabilities:
    """Bound a tail by a geometric series, since each term falls faster than the one before it."""
    bound = np.divide(first_term, 1 - next_ratio, out=np.ones_like(first_term), where=next_ratio < 1)
    return np.minimum(bound, 1)
