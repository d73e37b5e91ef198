from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from threatres.normalize.key_index import MIN_TYPO_LENGTH, KeyIndex
from threatres.normalize.masks import Mask
from threatres.normalize.rarity import measure_rarity
from threatres.normalize.shared_domains import unrelated_names

KEYS = ["norvalefreight", "morvalefreight", "norvalefreihgt", "norvale", "bignorvale"]
INDEX = KeyIndex([*KEYS, *(f"n{number:06}x{number * 7919}" for number in range(50))])


def test_a_typo_is_found_at_either_end_of_a_key():
    assert {("morvalefreight", "norvalefreight"), ("norvalefreight", "norvalefreihgt")} <= INDEX.typo_pairs()
    assert INDEX.typos_of("norvalefreight") == ["morvalefreight", "norvalefreihgt"]


@settings(max_examples=40, deadline=None)
@given(st.text("abcdefgh", min_size=MIN_TYPO_LENGTH + 1, max_size=45))
def test_every_single_edit_is_found_however_many_keys_lie_between(key):
    cuts = [(key[:position], key[position:]) for position in range(len(key))]
    keys = {key} | {
        edited
        for start, end in cuts
        for edited in (start + end[1:], f"{start}x{end}", f"{start}x{end[1:]}", start + end[1::-1] + end[2:])
    }
    one_edit_apart = {pair for pair in combinations(sorted(keys), 2) if OSA.distance(*pair) == 1}
    assert one_edit_apart <= KeyIndex(keys).typo_pairs()
    assert set(KeyIndex(keys).typos_of(key)) == keys - {key}


def test_a_half_that_very_many_keys_share_finds_nothing():
    index = KeyIndex([f"customer{number:04}" for number in range(600)] + ["kustomer0001"])
    assert index.typo_pairs() == {("customer0001", "kustomer0001")}


def test_keys_that_start_with_a_text():
    assert INDEX.starting_with("norvalef", 1) == ["norvalefreight"]


@pytest.mark.parametrize(
    ("mask", "fitting"),
    [("N****** F??????", ["norvale freight"]), ("No****le", ["norvale", "nottingdale"]), ("Norvale", [])],
)
def test_a_mask_fits_what_it_can_hide(mask, fitting):
    assert Mask(mask).fitting(["norvale freight", "nix foundry", "norvale", "nottingdale", "no sale"]) == fitting


def test_generic_words_and_a_lone_letter_reveal_nothing():
    assert Mask("N****** School").revealed_bits() == 0 < Mask("N****** F******").revealed_bits()


def test_the_rarity_of_a_word_depends_on_its_own_count_alone():
    few = measure_rarity([("norvale", "quay"), ("tarn", "quay")])
    many = measure_rarity([("norvale", "quay"), ("tarn", "quay"), *((f"name{number}",) for number in range(99))])
    assert few.bits("norvale") == many.bits("norvale") == few.bits("unseen") == pytest.approx(few.bits("quay") + 1)
    assert few.bits("freight") < few.bits("qx") < few.bits("quay")


def test_the_unrelated_names_on_a_domain_are_counted_by_their_own_words():
    names = [("hostwell",), ("medical", "tarn"), ("tarn", "dental"), ("brisk",)]
    assert unrelated_names("host-well.net", names) == 2
