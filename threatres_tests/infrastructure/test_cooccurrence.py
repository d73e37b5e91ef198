from itertools import combinations
from math import comb, exp, factorial
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.shuffles import SHUFFLES, sightings_in
from threatres.infrastructure.model.cooccurrence import Sighting
from threatres.infrastructure.rules.cooccurrence import co_occurring, pool_of, run_starts
from threatres.infrastructure.rules.significance import count_probability, log_factorials, overlap_probability
from threatres.infrastructure.settings import CooccurrenceSettings

MONTH = 720
IRREGULAR = [3, 40, 102, 300]


def sightings_of(hours_by_address, scores=None):
    return [
        Sighting(address, 3600 * hour + second, "ssh", (scores or {}).get(address, 80), entity_id=address)
        for address, hours in hours_by_address.items()
        for hour in hours
        for second in (0, 3599)
    ]


def links(sightings, **options):
    settings = CooccurrenceSettings(**options)
    return {(pair.left, pair.right): pair for pair in co_occurring(pool_of(sightings, settings), settings)}


def pairs(hours_by_address, scores=None, **options):
    return links(sightings_of(hours_by_address, scores), **options)


def scanners(count=120, seed=1):
    """A month of unrelated addresses, each with one run on a timer, and one address that is always on."""
    random, activity = Random(seed), {"noise": range(MONTH)}
    for number in range(count):
        start, interval = random.uniform(0, MONTH), random.choice([0.6, 0.9, 1.9, 2.0, 4.4, 24])
        activity[f"scanner{number}"] = {int(start + interval * attempt) % MONTH for attempt in range(10)}
    return activity


def test_lift_and_confidence():
    (pair,) = pairs({"a": [0, 5, 17, 30], "b": [0, 5, 17, 24, 38], "noise": range(40)}).values()
    assert (pair.left, pair.right, pair.shared, pair.lift) == ("a", "b", 3, 3 / (4 * 5 / 40))
    assert pair.confidence == pytest.approx((1 - 1 / 6) * 3 / 6, abs=1e-4)


def test_both_thresholds_are_inclusive():
    half = Random(1).sample(range(100), 50)
    assert pairs({"a": half, "b": half, "noise": range(100)})
    assert not pairs({"a": half, "b": half, "noise": range(100)}, min_lift=2.01)
    assert pairs({"a": IRREGULAR[:3], "b": IRREGULAR[:3], "noise": range(MONTH)})
    assert not pairs({"a": IRREGULAR[:2], "b": IRREGULAR[:2], "noise": range(MONTH)})


def test_always_on_addresses_never_link_even_across_downtime():
    hours = [*range(20), *range(5000, 5020)]
    assert not pairs({"a": hours, "b": hours, "c": hours[:5]})


def test_a_score_must_be_above_the_threshold():
    activity = {"a": IRREGULAR, "b": IRREGULAR, "noise": range(MONTH)}
    assert pairs(activity, {"a": 31, "noise": 0})
    assert not pairs(activity, {"a": 30})
    assert not pairs(activity, {"a": None})


def test_a_swarm_keeps_each_address_linked_without_every_pair():
    found = pairs({f"bot{number}": range(4) for number in range(60)} | {"noise": range(MONTH)}, links_per_address=2)
    assert len(found) <= 120
    assert len({address for pair in found for address in pair}) == 60


@pytest.mark.parametrize(
    ("hours", "starts"),
    [
        ([5, 6, 7, 8], [5]),
        ([0, 2, 4, 7, 9], [0]),
        ([0, 24, 49, 73, 200, 201], [0, 200]),
        ([0, 1, 2, 24, 25, 48, 49, 50], [0]),
        ([0, 100, 200, 300], [0, 100, 200, 300]),
        ([3, 9, 20], [3, 9, 20]),
    ],
)
def test_a_run_is_consecutive_or_on_a_timer_of_up_to_a_day(hours, starts):
    assert run_starts(set(hours), 60) == set(starts)


@pytest.mark.parametrize("run", [range(100, 110), range(100, 120, 2), range(100, 340, 24)])
def test_one_run_that_coincides_is_not_a_link_among_many_addresses(run):
    assert not pairs(scanners() | {"a": run, "b": run})


def test_addresses_that_start_together_again_and_again_are_linked_among_many():
    found = pairs(scanners() | {"a": IRREGULAR, "b": [*IRREGULAR, 500]})
    assert {pair: link.start_together for pair, link in found.items()} == {("a", "b"): True}


def test_the_same_overlap_stops_being_significant_when_more_pairs_are_tested():
    activity = {"a": [3, 40, 102, 250, 420, 610], "b": [3, 40, 102, 180, 333, 550]}
    assert pairs(activity | {"noise": range(MONTH)})
    assert not pairs(activity | scanners(count=200))


def test_a_surge_links_its_addresses_and_shuffling_their_times_does_not():
    bots = {f"bot{number}": range(300, 306) for number in range(15)}
    sightings = sightings_of(scanners() | bots)
    real = links(sightings)
    assert set(real) >= set(combinations(sorted(bots), 2))
    assert not any(link.start_together for link in real.values())
    for shuffle in SHUFFLES.values():
        assert len(links(shuffle(sightings, Random(1)))) < 0.05 * len(real)


def test_shuffled_times_in_the_real_log_give_under_a_twentieth_as_many_links(shared):
    sightings = sightings_in((shared / "data/infrastructure/sightings/cowrie-2018-05.tar.gz").read_bytes())
    real, random, runs = len(links(sightings)), Random(1), 5
    assert real >= 20
    for shuffle in SHUFFLES.values():
        assert sum(len(links(shuffle(sightings, random))) for _ in range(runs)) / runs < 0.05 * real


@given(st.dictionaries(st.sampled_from("abcdef"), st.sets(st.integers(0, 9)), min_size=2), st.integers(0, 300))
def test_every_link_has_the_lift_and_is_significant_by_the_exact_test(activity, quiet):
    activity = activity | {"noise": set(range(quiet))}
    total = len(set().union(*activity.values()))
    tested = sum(3 <= len(hours) <= total / 2 for hours in activity.values())
    for left, right in pairs(activity):
        shared, sizes = len(activity[left] & activity[right]), (len(activity[left]), len(activity[right]))
        assert shared >= 3 and shared * total >= 2 * sizes[0] * sizes[1]
        assert exact_overlap_probability(shared, *sizes, total) <= 0.05 / comb(tested, 2) + 1e-12


def exact_overlap_probability(shared, left, right, total):
    ways = sum(comb(left, count) * comb(total - left, right - count) for count in range(shared, min(left, right) + 1))
    return ways / comb(total, right)


@pytest.mark.parametrize(("left", "right", "total"), [(4, 4, 8), (10, 12, 600), (200, 150, 600)])
def test_the_probability_of_an_overlap_is_never_too_low_and_is_close_when_small(left, right, total):
    counts = np.arange(min(left, right) + 1)
    bounds = overlap_probability(counts, left, np.full_like(counts, right), log_factorials(total))
    for shared, bound in enumerate(bounds):
        exact = exact_overlap_probability(shared, left, right, total)
        assert exact * (1 - 1e-9) <= bound <= (1.1 * exact if exact < 0.001 else 1)


def test_the_probability_of_a_count_is_never_too_low_and_is_close_when_small():
    for count, bound in enumerate(count_probability(np.arange(20), 2.5)):
        exact = sum(exp(-2.5) * 2.5**higher / factorial(higher) for higher in range(count, 60))
        assert exact * (1 - 1e-9) <= bound <= (1.1 * exact if exact < 0.001 else 1)
