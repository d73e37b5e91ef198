import pytest

from threatres.model.markings import Tlp
from threatres.model.sources import StoredSource
from threatres.threats.model.unification import UnificationRule
from threatres.threats.rules.descriptions import describe_threat
from threatres_tests.threats.helpers import stated, unified

SOURCES = {
    name: StoredSource(name, name, "reference", "actors", "", "", name[0].upper(), True, Tlp.CLEAR, [])
    for name in ("a", "b", "b2", "f")
}


def concluded(*records, rule=None, **criterion):
    unification = unified(*records)
    (members,) = unification.groupings["threat-actor"].clusters
    return describe_threat(unification, members, UnificationRule(criteria=[criterion], **rule or {}), SOURCES)


def test_single_values_come_from_the_preferred_then_the_most_reliable_then_the_latest():
    a, f = stated("a", "MOTH", country="AA", modified="2020"), stated("f", "moth", country="FF", modified="2025")
    b, b2 = stated("b", "Moth", country="BB", modified="2021"), stated("b2", "MoTH", country="B2", modified="2022")
    for records, criterion, winner in [
        ((a, b, f), {"preferred_source": "f"}, f),
        ((a, b, f), {}, a),
        ((b, b2, f), {}, b2),
    ]:
        shown, _ = concluded(*records, **criterion)
        assert (shown.title, shown.golden["country"]) == (winner.fields["name"], winner.fields["country"])
        assert shown.provenance["country"] == winner.seq


def test_sets_are_unions_and_times_the_widest():
    sets = ("tags", "motivations", "capabilities")
    early = {"start_time": "2019-05-01", "end_time": "2020-01-01", "observed_time": "2024-01-01"}
    late = {"start_time": "2021-01-01", "end_time": "2023-01-01", "observed_time": "2022-01-01"}
    first = stated("f", "Moth", "Owl", **early, **{name: ["x", "y"] for name in sets})
    golden = concluded(first, stated("a", "Moth", "Kite", **late, **{name: ["y", "z"] for name in sets}))[0].golden
    assert [golden[name] for name in (*sets, "aliases")] == [("x", "y", "z")] * 3 + [("Kite", "Owl")]
    assert [golden[name] for name in early] == ["2019-05-01", "2023-01-01", "2024-01-01"]


@pytest.mark.parametrize(("preferred", "expected"), [(None, 20), ("b", 90), ("a", 20)])
def test_confidence_is_the_preferred_sources_or_else_the_lowest(preferred, expected):
    records = stated("a", "Moth"), stated("b", "Moth", confidence=90), stated("f", "Moth", confidence=20)
    assert concluded(*records, preferred_source=preferred)[0].golden["confidence"] == expected


@pytest.mark.parametrize(
    ("mode", "preferred", "tlp", "half_life"),
    [
        (None, None, "red", 300),
        ("highest", None, "red", 300),
        ("lowest", None, "green", 10),
        ("preferred", "b", "amber", 50),
        ("preferred", "b2", "red", 300),
        ("custom", None, "amber+strict", 7),
    ],
)
def test_tlp_and_half_life_follow_their_modes(mode, preferred, tlp, half_life):
    marked = {"a": ("green", 300), "b": ("amber", 50), "f": ("red", 10)}
    records = [stated(source, "Moth", tlp=level, half_life=days) for source, (level, days) in marked.items()]
    modes = {"tlp_mode": mode, "half_life_mode": mode} if mode else {}
    shown, terms = concluded(
        *records, **modes, preferred_source=preferred, custom_tlp="amber+strict", custom_half_life=7
    )
    assert (shown.tlp, terms.half_life) == (tlp, half_life)


def test_a_unified_entity_is_the_owning_groups_and_a_standalone_one_its_sources():
    rule = {"owning_group": "intel", "reliability": "D"}
    shown, terms = concluded(stated("a", "Moth"), stated("b", "Moth"), rule=rule)
    assert (*terms[:3], shown.owning_group) == ("unified", "intel", "D", "intel")
    shown, terms = concluded(stated("a", "Moth", tlp="red"), rule=rule, tlp_mode="custom", custom_tlp="clear")
    assert (*terms[:3], shown.owning_group, shown.tlp) == ("standalone", "a", "A", None, "red")
