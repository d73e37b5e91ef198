from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threatres.infrastructure.model.cooccurrence import Sighting
from threatres.infrastructure.rules.cooccurrence import co_occurring, pool_of
from threatres.infrastructure.settings import CooccurrenceSettings


def pairs(hours_by_address, scores=None, **options):
    settings = CooccurrenceSettings(**options)
    sightings = [
        Sighting(address, 3600 * hour + second, "ssh", (scores or {}).get(address, 80), entity_id=address)
        for address, hours in hours_by_address.items()
        for hour in hours
        for second in (0, 3599)
    ]
    return {(pair.left, pair.right): pair for pair in co_occurring(pool_of(sightings, settings), settings)}


def test_lift_and_confidence():
    (pair,) = pairs({"a": [0, 1, 2, 3], "b": [0, 1, 2, 4, 5], "noise": range(40)}).values()
    assert pair[:4] == ("a", "b", 3, 3 / (4 * 5 / 40))
    assert pair.confidence == pytest.approx((1 - 1 / 6) * 3 / 6, abs=1e-4)


def test_both_thresholds_are_inclusive():
    assert pairs({"a": range(3), "b": range(3), "noise": range(6)})
    assert not pairs({"a": range(3), "b": range(3), "noise": range(5)})
    assert not pairs({"a": range(2), "b": range(2), "noise": range(100)})


def test_always_on_addresses_never_link_even_across_downtime():
    hours = [*range(20), *range(5000, 5020)]
    assert not pairs({"a": hours, "b": hours, "c": hours[:5]})


def test_a_score_must_be_above_the_threshold():
    activity = {"a": range(3), "b": range(3), "noise": range(40)}
    assert pairs(activity, {"a": 31, "noise": 0})
    assert not pairs(activity, {"a": 30})
    assert not pairs(activity, {"a": None})


def test_a_swarm_keeps_each_address_linked_without_every_pair():
    found = pairs({f"bot{number}": range(4) for number in range(60)} | {"noise": range(40)}, links_per_address=2)
    assert len(found) <= 120
    assert len({address for pair in found for address in pair}) == 60


@given(st.dictionaries(st.sampled_from("abcdef"), st.sets(st.integers(0, 9)), min_size=2), st.integers(0, 30))
def test_against_the_definition(activity, quiet):
    activity = activity | {"noise": set(range(quiet))}
    everything = len(set().union(*activity.values()))
    assert set(pairs(activity)) == {
        (left, right)
        for (left, hours), (right, other_hours) in combinations(sorted(activity.items()), 2)
        if len(hours & other_hours) >= 3 and len(hours & other_hours) * everything >= 2 * len(hours) * len(other_hours)
    }
