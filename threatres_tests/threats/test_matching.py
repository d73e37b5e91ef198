import random

import pytest

from threatres.model.decisions import Decision, Verdict
from threatres.model.errors import Refusal
from threatres.model.validation import validated
from threatres.resolution.rules.preview import compare
from threatres.threats.model.entity_types import ALIASED_TYPES
from threatres.threats.model.unification import UnificationRule
from threatres_tests.threats.helpers import groups, stated, unified


def count(*records, **rule):
    return len(groups(unified(*records, **rule)))


def reasons(unification):
    return [declined.reason for declined in unification.groupings["threat-actor"].declined]


@pytest.mark.parametrize("spelling", ["apt 29", "APT-29", "APT:29", "a.p.t_29", " APT\t29 "])
@pytest.mark.parametrize("type", ["threat-actor", "campaign"])
def test_case_whitespace_and_four_marks_do_not_count(spelling, type):
    assert count(stated("a", "APT29", type=type), stated("b", spelling, type=type)) == 1


@pytest.mark.parametrize(
    ("name", "other"), [("APT29", "APT/29"), ("Tool-X", "X"), ("--", ".."), ("1.11.1.1", "11.1.1.1")]
)
def test_other_differences_keep_names_apart(name, other):
    assert count(stated("a", name), stated("b", other)) == 2


@pytest.mark.parametrize("type", ALIASED_TYPES)
def test_four_types_match_on_titles_and_aliases_without_a_prefix(type):
    for prefix in ("", "Threat Actor: ", "Malware - ", "intrusion set: ", "Tool:"):
        assert count(stated("a", f"{prefix}Moth", type=type), stated("b", "Moth", type=type)) == 1
    assert count(stated("a", "Moth", type=type), stated("b", "Wren", "Moth", type=type)) == 1
    assert count(stated("a", "Moth", "Owl", type=type), stated("b", "Wren", "Malware: Owl", type=type)) == 1


def test_other_types_match_on_the_whole_title_only():
    assert count(stated("a", "Moth", "Owl", type="campaign"), stated("b", "Owl", "Moth", type="campaign")) == 2
    assert count(stated("a", "Malware: Moth", type="campaign"), stated("b", "Moth", type="campaign")) == 2


def test_matching_is_within_one_type():
    assert count(*(stated(type, "Moth", type=type) for type in ALIASED_TYPES)) == 4


def test_families_merge_only_with_families():
    kinds = {"a": {"is_family": True}, "b": {}, "c": {"is_family": False}, "d": {"is_family": False}}
    records = [stated(source, "Moth", "Owl", type="malware", **kind) for source, kind in kinds.items()]
    assert groups(unified(*records)) == [["a:Moth", "b:Moth"], ["c:Moth", "d:Moth"]]


def test_an_alias_does_not_join_what_one_source_keeps_apart_even_through_a_chain():
    found = unified(stated("a", "Moth", "M1", "M2"), stated("a", "Wren", "W1"), stated("b", "Owl", "M1", "M2", "W1"))
    assert groups(found) == [["a:Moth", "b:Owl"], ["a:Wren"]]
    assert reasons(found) == ["a keeps them apart"]


def test_an_alias_shared_within_a_source_identifies_neither():
    found = unified(stated("a", "Moth", "Dusk"), stated("a", "Wren", "Dusk"), stated("b", "Dusk"))
    assert len(groups(found)) == 3
    assert len(reasons(found)) == 3
    assert all("identifies neither" in reason for reason in reasons(found))


def test_an_alias_that_its_source_also_lists_as_ransomware_identifies_neither():
    records = stated("a", "Moth", "Dusk", type="malware"), stated("b", "Wren", "Dusk", type="malware")
    assert count(*records) == 1
    found = unified(*records, stated("a", "Dusk Ransomware", type="malware"))
    assert len(groups(found)) == 3
    assert ["identifies neither" in pair.reason for pair in found.groupings["malware"].declined] == [True]


def test_equal_titles_go_before_any_number_of_aliases():
    found = unified(stated("a", "Moth"), stated("a", "Wren", "W1", "W2"), stated("b", "Moth", "W1", "W2"))
    assert groups(found) == [["a:Moth", "b:Moth"], ["a:Wren"]]


def test_a_tie_goes_to_review_and_no_weaker_match_takes_its_place():
    rivals = stated("a", "Moth", "M1", "M2"), stated("a", "Wren", "W1", "W2"), stated("a", "Kite", "K1")
    found = unified(*rivals, stated("b", "Owl", "M1", "M2", "W1", "W2", "K1"))
    assert len(groups(found)) == 4
    assert sum(reason.startswith("ties with") for reason in reasons(found)) == 2


def test_a_tie_through_two_records_of_one_entity_is_a_tie_too():
    found = unified(
        *(stated("a", "Moth", "M1"), stated("a", "Wren", "W1")),
        *(stated("b", "Owl", "O1", "O2", "M1"), stated("c", "Kite", "O1", "O2", "W1")),
    )
    assert groups(found) == [["a:Moth"], ["a:Wren"], ["b:Owl", "c:Kite"]]


def test_a_judged_alias_pins_a_shared_name_to_one_entity():
    records = stated("a", "Moth", "Dusk"), stated("a", "Wren", "Dusk"), stated("b", "Dusk"), stated("c", "Owl", "Dusk")
    pin = Decision("threat-actor", Verdict.ALIAS, records[1].record_id, value="dusk")
    assert groups(unified(*records, decisions=[pin])) == [["a:Moth"], ["a:Wren", "b:Dusk"], ["c:Owl"]]


def test_no_random_feed_joins_two_titles_of_one_source_or_depends_on_order():
    for seed in range(150):
        chance = random.Random(seed)
        names = [f"n{number}" for number in range(25)]
        records = [
            stated(source, title, *chance.sample(names, chance.randint(0, 3)))
            for source in "abc"
            for title in chance.sample(names, 5)
        ]
        found = groups(unified(*records))
        assert all(len({label[0] for label in labels}) == len(labels) for labels in found), seed
        # The records also get new ids, because ids break ties.
        again = [
            stated(record.source, record.fields["name"], *record.fields["aliases"]) for record in reversed(records)
        ]
        assert groups(unified(*again)) == found, seed


def test_a_criterion_merges_only_its_types_and_sources():
    records = [stated(source, "Moth", type=type) for source in "abc" for type in ("tool", "malware")]
    found = groups(unified(*records, criteria=[{"types": ["tool"], "sources": ["a", "b"]}]))
    assert [labels for labels in found if len(labels) > 1] == [["a:Moth", "b:Moth"]]
    assert count(*records) == 2


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        ([{"types": ["tool"]}, {"types": ["malware", "tool"]}], "one criterion only: tool"),
        ([{}, {}], "one criterion only"),
        ([{"types": ["gadget"]}], "no such type: gadget"),
        ([{"tlp_mode": "custom"}], "custom_tlp is needed"),
        ([{"half_life_mode": "preferred"}], "preferred_source is needed"),
        ([{"sources": ["a"], "preferred_source": "b"}], "not one of"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(criteria, message):
    with pytest.raises(Refusal, match=message):
        validated(UnificationRule, {"criteria": criteria})


@pytest.mark.parametrize(("typed", "group"), [(" Everyone", "everyone"), ("Intel ", "Intel")])
def test_an_owning_group_is_read_as_it_was_meant(typed, group):
    assert validated(UnificationRule, {"owning_group": typed}).owning_group == group


def test_the_sample_starts_with_the_merges_on_the_fewest_names():
    strong = [stated(source, f"{source}{n}", f"a{n}", f"b{n}") for n in range(40) for source in ("x", "y")]
    found = unified(*strong, stated("x", "Moth", "Owl"), stated("y", "Wren", "Owl"))
    assert compare(found.observations, found.groupings["threat-actor"], []).sample[0].evidence == "owl"


@pytest.mark.parametrize("names", [("Gorgon",), ("Wren", "Gorgon")])
@pytest.mark.parametrize(
    ("description", "entities"), [("A Linux rootkit.", 2), ("It drops a ransom note.", 1), ("", 1)]
)
def test_ransomware_does_not_merge_with_other_malware_of_its_name(names, description, entities):
    ransomware = stated("a", "Gorgon", type="malware", tags=["ransomware"])
    assert count(ransomware, stated("b", *names, type="malware", description=description)) == entities


def test_a_loader_stays_whole_though_only_one_feed_says_that_it_delivers_ransomware():
    texts = {"a": "A banking trojan.", "b": "It delivers ransomware."}
    assert count(*(stated(feed, "Wren", type="malware", description=text) for feed, text in texts.items())) == 1
