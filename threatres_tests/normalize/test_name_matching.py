import pytest

from threatres.normalize.key_index import KeyIndex
from threatres.normalize.masks import Mask
from threatres.normalize.rarity import measure_rarity
from threatres.normalize.shared_domains import SharedDomainTest

KEYS = ["norvalefreight", "morvalefreight", "norvalefreihgt", "norvale", "bignorvale"]
INDEX = KeyIndex([*KEYS, *(f"n{number:06}x{number * 7919}" for number in range(50))])


def test_a_typo_is_found_at_either_end_of_a_key():
    assert {("morvalefreight", "norvalefreight"), ("norvalefreight", "norvalefreihgt")} <= INDEX.typo_pairs(3)
    assert INDEX.typos_of("norvalefreight") == ["morvalefreight", "norvalefreihgt"]


def test_keys_that_start_or_end_another():
    assert set(INDEX.same_start_pairs(2)) == {("norvale", "norvalefreight"), ("norvale", "norvalefreihgt")}
    assert not list(INDEX.same_start_pairs(1))
    assert list(INDEX.same_end_pairs(2, among=KEYS)) == [("norvale", "bignorvale")]
    assert INDEX.starting_with("norvalef", 1) == ["norvalefreight"]


@pytest.mark.parametrize(
    ("keeps_length", "fitting"), [(True, ["norvale freight"]), (False, ["norvale freight", "nix foundry"])]
)
def test_a_mask_fits_what_it_can_hide(keeps_length, fitting):
    texts = ["norvale freight", "nix foundry", "norvale dentals", "n f"]
    assert Mask("N****** F??????").fitting(texts, keeps_length) == fitting


def test_a_small_corpus_has_the_rarities_of_a_larger_one():
    rarity = measure_rarity([("norvale", "freight"), ("tarn", "freight")], fewest_names=1024)
    assert [rarity.bits(word) for word in ("norvale", "freight", "unseen")] == [10, 9, 10]


def test_a_domain_is_shared_when_enough_of_its_names_are_unrelated_to_it():
    test = SharedDomainTest(unrelated_names=2, skips_generic_words=True, searches_suffix=False)
    names = [("hostwell",), ("medical", "tarn"), ("tarn", "dental")]
    assert not test.is_shared("hostwell.net", names)
    assert test.is_shared("hostwell.net", [*names, ("brisk",)])
    assert test._replace(skips_generic_words=False).is_shared("hostwell.net", names)
