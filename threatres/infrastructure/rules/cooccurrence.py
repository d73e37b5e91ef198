"""Addresses that are active together more often than their own activity explains."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threatres.infrastructure.model.cooccurrence import Sighting
from threatres.infrastructure.settings import CooccurrenceSettings


class AddressPair(NamedTuple):
    left: str
    right: str
    shared: int
    lift: float
    confidence: float


@dataclass
class SightingPool:
    """The addresses above the threshold, each with its windows and layers."""

    windows: dict[str, set[int]]
    layers: dict[str, set[str]]
    # Windows in which anything index all was sighted. Counting a sensor's downtime would raise every lift.
    window_count: int
    addresses_sighted: int
    highest_score: float | None


def pool_of(sightings: Iterable[Sighting], settings: CooccurrenceSettings) -> SightingPool:
    """An address has the score of its worst sighting, and then all of its sightings count."""
    windows: dict[str, set[int]] = {}
    layers: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    for address, seconds, layer, score, _ in sightings:
        windows.setdefault(address, set()).add(int(seconds // (60 * settings.window_minutes)))
        if layer:
            layers.setdefault(address, set()).add(layer)
        if score is not None:
            scores[address] = max(score, scores.get(address, score))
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


def _pairs(pool: SightingPool, settings: CooccurrenceSettings) -> Iterator[AddressPair]:
    # An address that is active in more windows than this cannot reach the minimum lift.
    max_windows = pool.window_count / settings.min_lift
    addresses = [
        address for address, active in pool.windows.items() if settings.min_shared_windows <= len(active) <= max_windows
    ]
    sizes = np.array([len(pool.windows[address]) for address in addresses])
    present: dict[int, list[int]] = {}
    for index, address in enumerate(addresses):
        for window in pool.windows[address]:
            present.setdefault(window, []).append(index)
    members = {window: np.array(found) for window, found in present.items()}

    for index, address in enumerate(addresses):
        counts = np.bincount(np.concatenate([members[window] for window in pool.windows[address]]))
        counts[index] = 0
        others = np.flatnonzero(counts >= settings.min_shared_windows)
        shared = counts[others]
        lift = shared * pool.window_count / (sizes[index] * sizes[others])
        # The share of the overlap that chance does not explain, times a term that grows with the evidence.
        confidence = (1 - 1 / lift) * shared / (shared + settings.min_shared_windows)
        passing = np.flatnonzero(lift >= settings.min_lift)
        for best in passing[np.argsort(-confidence[passing], kind="stable")[: settings.links_per_address]]:
            left, right = sorted((address, addresses[others[best]]))
            yield AddressPair(left, right, int(shared[best]), float(lift[best]), round(float(confidence[best]), 4))
