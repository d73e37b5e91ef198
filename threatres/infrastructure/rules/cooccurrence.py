"""Addresses that are active together more often than their own activity explains."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threatres.infrastructure.settings import CooccurrenceSettings


class Sighting(NamedTuple):
    address: str
    seconds: float
    layer: str
    score: float | None


class Pair(NamedTuple):
    left: str
    right: str
    shared: int
    lift: float
    confidence: float


@dataclass
class Pool:
    """The addresses above the threshold, each with its windows and layers."""

    windows: dict[str, set[int]]
    layers: dict[str, set[str]]
    # Windows in which anything at all was sighted. Counting a sensor's downtime would raise every lift.
    all_windows: int
    sighted: int
    highest_score: float | None


def pool_of(sightings: Iterable[Sighting], settings: CooccurrenceSettings) -> Pool:
    """An address has the score of its worst sighting, and then all of its sightings count."""
    windows: dict[str, set[int]] = {}
    layers: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    for address, seconds, layer, score in sightings:
        windows.setdefault(address, set()).add(int(seconds // (60 * settings.window_minutes)))
        if layer:
            layers.setdefault(address, set()).add(layer)
        if score is not None:
            scores[address] = max(score, scores.get(address, score))
    kept = sorted(address for address, score in scores.items() if score > settings.threat_score_above)
    return Pool(
        windows={address: windows[address] for address in kept},
        layers={address: layers.get(address, set()) for address in kept},
        all_windows=len(set().union(*windows.values())),
        sighted=len(windows),
        highest_score=max(scores.values(), default=None),
    )


def co_occurring(pool: Pool, settings: CooccurrenceSettings) -> list[Pair]:
    """The strongest first. A pair is kept if it is among the `links_per_address` strongest of either address."""
    return sorted(set(_pairs(pool, settings)), key=lambda pair: (-pair.confidence, pair))


def _pairs(pool: Pool, settings: CooccurrenceSettings) -> Iterator[Pair]:
    # Lift is at most all windows over the busier address's, so one that is always on can be left out at once.
    most = pool.all_windows / settings.min_lift
    addresses = [one for one, active in pool.windows.items() if settings.min_shared_windows <= len(active) <= most]
    sizes = np.array([len(pool.windows[address]) for address in addresses])
    present: dict[int, list[int]] = {}
    for at, address in enumerate(addresses):
        for window in pool.windows[address]:
            present.setdefault(window, []).append(at)
    members = {window: np.array(found) for window, found in present.items()}

    for at, address in enumerate(addresses):
        counts = np.bincount(np.concatenate([members[window] for window in pool.windows[address]]))
        counts[at] = 0
        others = np.flatnonzero(counts >= settings.min_shared_windows)
        shared = counts[others]
        lift = shared * pool.all_windows / (sizes[at] * sizes[others])
        # The share of the overlap that chance does not explain, times a term that grows with the evidence.
        confidence = (1 - 1 / lift) * shared / (shared + settings.min_shared_windows)
        passing = np.flatnonzero(lift >= settings.min_lift)
        for best in passing[np.argsort(-confidence[passing], kind="stable")[: settings.links_per_address]]:
            left, right = sorted((address, addresses[others[best]]))
            yield Pair(left, right, int(shared[best]), float(lift[best]), round(float(confidence[best]), 4))
