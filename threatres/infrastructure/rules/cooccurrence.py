"""Finds the addresses that are active together more often than chance explains.

A pair must have a high lift, and an overlap that is significant among all pairs. That is not enough, because scanners
work in runs and on timers: two unrelated runs that happen to coincide share many windows. So the pair must also start
runs together significantly often, or be part of a surge in which far more addresses than usual are active.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threatres.infrastructure.model.cooccurrence import Sighting
from threatres.infrastructure.rules.significance import (
    Counts,
    count_probability,
    discoveries,
    log_factorials,
    overlap_probability,
)
from threatres.infrastructure.settings import CooccurrenceSettings

# Activity that repeats at a steady interval of up to this long is one run. It allows for a daily job that starts late.
_LONGEST_TIMER_MINUTES = 25 * 60
# A steady interval can vary by this many windows, depending on where their edges fall.
_TIMER_JITTER = 1


class AddressPair(NamedTuple):
    left: str
    right: str
    shared: int
    lift: float
    confidence: float
    # Whether they start runs together. If not, they are linked because they were active in a surge.
    start_together: bool


@dataclass
class SightingPool:
    """The addresses above the threshold, each with its windows and layers."""

    windows: dict[str, set[int]]
    layers: dict[str, set[str]]
    # The number of windows in which anything was sighted. Counting a sensor's downtime would raise every lift.
    window_count: int
    addresses_sighted: int
    highest_score: float | None


class _Overlaps:
    """Counts the windows that one address shares with each of the others. Addresses are given by position."""

    def __init__(self, windows: Sequence[set[int]]) -> None:
        self._windows = windows
        self.sizes = np.array([len(active) for active in windows])
        by_window: dict[int, list[int]] = {}
        for address, active in enumerate(windows):
            for window in active:
                by_window.setdefault(window, []).append(address)
        self.addresses_in = {window: np.array(addresses) for window, addresses in by_window.items()}

    def shared_with(self, address: int, among: set[int] | None = None) -> Counts:
        """`among` limits the count to those windows."""
        windows = self._windows[address] if among is None else self._windows[address] & among
        active = np.concatenate([[address], *(self.addresses_in[window] for window in windows)])
        counts = np.bincount(active, minlength=len(self._windows))
        counts[address] = 0
        return counts


def pool_of(sightings: Iterable[Sighting], settings: CooccurrenceSettings) -> SightingPool:
    """An address is in the pool if its worst sighting is above the threshold. All of its sightings then count."""
    windows: dict[str, set[int]] = {}
    layers: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    window_seconds = 60 * settings.window_minutes
    for sighting in sightings:
        address = sighting.address
        windows.setdefault(address, set()).add(int(sighting.seconds // window_seconds))
        if sighting.layer:
            layers.setdefault(address, set()).add(sighting.layer)
        if sighting.score is not None:
            scores[address] = max(sighting.score, scores.get(address, sighting.score))
    kept = sorted(address for address, score in scores.items() if score > settings.threat_score_above)
    return SightingPool(
        windows={address: windows[address] for address in kept},
        layers={address: layers.get(address, set()) for address in kept},
        window_count=len(set().union(*windows.values())),
        addresses_sighted=len(windows),
        highest_score=max(scores.values(), default=None),
    )


def co_occurring(pool: SightingPool, settings: CooccurrenceSettings) -> list[AddressPair]:
    """The strongest first. A pair is kept if it is among the `links_per_address` strongest of either address."""
    return sorted(set(_pairs(pool, settings)), key=lambda pair: (-pair.confidence, pair))


def run_starts(windows: set[int], window_minutes: int) -> set[int]:
    """The windows that start a run. Any other directly follows the one before, or keeps up a steady interval."""
    visit_starts = {window for window in windows if window - 1 not in windows}
    # A timer shows in the windows if its interval is short, and in the starts of visits if they last several windows.
    return visit_starts - _on_a_timer(windows, window_minutes) - _on_a_timer(visit_starts, window_minutes)


def _on_a_timer(windows: set[int], window_minutes: int) -> set[int]:
    """The second and third of any three successive windows that are evenly spaced."""
    ordered = sorted(windows)
    on_a_timer = set()
    for first, second, third in zip(ordered, ordered[1:], ordered[2:], strict=False):
        shorter, longer = sorted((second - first, third - second))
        if longer - shorter <= _TIMER_JITTER and longer * window_minutes <= _LONGEST_TIMER_MINUTES:
            on_a_timer |= {second, third}
    return on_a_timer


def _pairs(pool: SightingPool, settings: CooccurrenceSettings) -> Iterator[AddressPair]:
    # An address that is active in more windows than this cannot reach the minimum lift.
    max_windows = pool.window_count / settings.min_lift
    addresses = [
        address for address, active in pool.windows.items() if settings.min_shared_windows <= len(active) <= max_windows
    ]
    if not (pair_count := comb(len(addresses), 2)):
        return
    # The Bonferroni correction: every pair is tested, so each gets an equal part of the significance level.
    max_probability = settings.significance / pair_count
    log_factorial = log_factorials(pool.window_count)
    activity = _Overlaps([pool.windows[address] for address in addresses])
    starts = _Overlaps([run_starts(pool.windows[address], settings.window_minutes) for address in addresses])
    surges = _surge_windows(activity, pool.window_count, settings)

    def is_significant(overlaps: _Overlaps, address: int, others: Counts, shared: Counts) -> NDArray[np.bool_]:
        sizes = overlaps.sizes
        return overlap_probability(shared, sizes[address], sizes[others], log_factorial) <= max_probability

    for address in range(len(addresses)):
        counts = activity.shared_with(address)
        others = np.flatnonzero(counts >= settings.min_shared_windows)
        shared = counts[others]
        lift = shared * pool.window_count / (activity.sizes[address] * activity.sizes[others])
        passes = (lift >= settings.min_lift) & is_significant(activity, address, others, shared)
        if not passes.any():
            continue
        start_together = is_significant(starts, address, others, starts.shared_with(address)[others])
        in_surge = activity.shared_with(address, among=surges)[others] >= settings.min_shared_windows
        passing = np.flatnonzero(passes & (start_together | in_surge))
        # The share of the overlap that chance does not explain, times a term that grows with the evidence.
        confidence = (1 - 1 / lift) * shared / (shared + settings.min_shared_windows)
        for best in passing[np.argsort(-confidence[passing], kind="stable")[: settings.links_per_address]]:
            left, right = sorted((addresses[address], addresses[others[best]]))
            yield AddressPair(
                left,
                right,
                shared=int(shared[best]),
                lift=float(lift[best]),
                confidence=round(float(confidence[best]), 4),
                start_together=bool(start_together[best]),
            )


def _surge_windows(activity: _Overlaps, window_count: int, settings: CooccurrenceSettings) -> set[int]:
    """The windows with at least `min_lift` times the usual number of active addresses, and too many for chance."""
    windows = np.array(list(activity.addresses_in))
    counts = np.array([len(addresses) for addresses in activity.addresses_in.values()])
    usual = counts.sum() / window_count
    is_unlikely = discoveries(count_probability(counts, usual), window_count, settings.significance)
    return set(windows[is_unlikely & (counts >= settings.min_lift * usual)].tolist())
