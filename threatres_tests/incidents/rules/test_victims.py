import pytest

from threatres_tests.incidents.rules.helpers import Resolved, claim, invented_names, notice, one_victim, press


def far_apart(left, right):
    return claim(left), claim(right, on=500, actor="moorhen")


def same_group_and_week(left, right):
    return claim(left), claim(right, on=3)


@pytest.mark.parametrize(
    ("right", "rule"),
    [
        ("norvalefreight.com", "name_in_domain"),
        ("Tarn Holdings d/b/a Norvale Freight", "alias"),
        ("Norvale Freight, P.C.", "name_variant"),
        ("Norvale Frieght", "typo"),
        ("Norvale Freight, Inc. and Tarn Haulage LLC", "same_name"),
        ("LEAKED: Norvale Freight", "same_name"),
        ("Norvale Freight database for sale", "same_name"),
        ("Norvale Freight 1200 Quay Blvd Suite 4", "same_name"),
        ("Norvale Freight LLC, Tarn Haulage LLC, et al", "same_name"),
    ],
)
def test_some_likenesses_need_no_evidence(right, rule):
    assert Resolved(*far_apart("Norvale Freight", right)).victim_rules == {rule}


@pytest.mark.parametrize(
    ("left", "right", "rule"),
    [
        ("Norvale Freight", "Norvalle Freight", "typo"),
        ("Norvale Freight", "Freight Norvale", "word_order"),
        ("Norvale", "Norvale Freight", "longer_name"),
        ("Norvale Clinic", "Norvale Memorial Clinic", "longer_name"),
        ("Norvale Group", "Norvale", "name_variant"),
        ("Norvale County", "Comté de Norvale", "word_order"),
        ("norvalefrei...", "norvalefreight.com", "cut_off"),
        ("Norvale Freight Lines (NFL)", "NFL", "alias"),
        ("Orbit", "orbit.com", "name_in_domain"),
        ("Norvale Tech", "Norvale Technology", "name_variant"),
        ("Norvale School District", "Norvale Public Schools", "name_variant"),
        ("Norvale School District", "norvaleschools.org", "name_in_domain"),
        ("Norvale Mutual Insurance Comp", "Norvale Mutual Insurance Company of America", "cut_off"),
        ("www.norvalefr...", "norvalefreigh...", "cut_off"),
    ],
)
def test_a_weaker_match_needs_independent_evidence(left, right, rule):
    assert not one_victim(*far_apart(left, right))
    assert Resolved(*same_group_and_week(left, right)).victim_rules == {rule}


def test_one_group_is_evidence_for_a_month():
    assert one_victim(claim(), claim("Freight Norvale", on=30))
    assert not one_victim(claim(), claim("Freight Norvale", on=31))


def test_a_groups_headlines_about_one_victim_are_not_its_branches():
    assert one_victim(claim(), claim("Norvale Freight ignores us", 2), claim("Norvale Freight hides losses", 4))
    assert not one_victim(claim(), claim("Norvale Freight North", 2), claim("Norvale Freight Coastal", 4))


def test_a_practice_is_one_with_or_without_its_title():
    assert one_victim(*far_apart("Dr. Ilsa Orrin", "Ilsa Orrin, M.D."))


def test_a_longer_surname_is_another_person():
    assert not one_victim(
        notice("Orrin Quillet Dental", region="OR"), notice("Orrinez Quillet Dental", 20, region="OR")
    )


@pytest.mark.parametrize("evidence", [{"breach": -40}, {"affected": 48213}])
def test_a_breach_date_or_a_distinctive_count_is_evidence(evidence):
    assert one_victim(notice(**evidence), notice("Freight Norvale", on=100, **evidence))


@pytest.mark.parametrize("count", [500, 501, 10_000, 12])
def test_a_common_count_is_not(count):
    assert not one_victim(notice(affected=count), notice("Freight Norvale", on=100, affected=count))


def test_names_that_mostly_agree_join_when_both_dates_do():
    assert Resolved(notice(breach=-40), notice("Norvale Logistics", breach=-40)).victim_rules == {"similar_name"}
    assert not one_victim(notice(breach=-40), notice("Norvale Logistics", breach=-50))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Norvale District 51", "Norvale District 52"),
        ("ABD Freight Lines", "ABF Freight Lines"),
        ("J. Orrin Dental", "K. Orrin Dental"),
        ("Norvale Freight", "Norvale Freight 2"),
        ("Norvale East Medical Center", "Norvale West Medical Center"),
        ("Norvale Group", "Norvale SA"),
        ("Norvale Freight", "Norvale Foods"),
    ],
)
def test_digits_initials_and_real_words_count(left, right):
    assert not one_victim(*same_group_and_week(left, right))


@pytest.mark.parametrize(
    ("right", "link"),
    [
        ("Norvale Freight Canada", "related"),
        ("Norvale Freight Health Plan", "related"),
        ("Norvale Freight, Inc. and Tarn LLC Health Plan", "related"),
        ("Tarn Dental LLC and Norvale Freight, Inc.", "mentions"),
        ("Quillsoft on behalf of Norvale Freight", "on_behalf_of"),
        ("Tarn Dental (Norvale Freight)", "mentions"),
    ],
)
def test_related_organisations_are_linked_and_not_merged(right, link):
    resolved = Resolved(notice(breach=-40), notice(right, breach=-40))
    assert (resolved.victims, resolved.links) == ([[0], [1]], [link])


def test_a_parent_does_not_fuse_its_branches():
    names = ["Norvale Clinics", "Norvale Clinics Oakhollow", "Norvale Clinics Brisktown"]
    resolved = Resolved(*(notice(name, breach=-40) for name in names))
    assert (len(resolved.victims), resolved.links) == (3, ["related", "related"])


def test_two_names_that_one_source_lists_on_one_day_are_two_victims():
    assert not one_victim(claim("Norvale", source="a"), claim(source="a"))


def test_a_franchise_name_does_not_fuse_its_holders():
    rows = [notice(f"{name} d/b/a Sleepwell Inn", on=200 * at) for at, name in enumerate(["Tarn LLC", "Brisk LLC"])]
    assert len(Resolved(*rows, notice("Sleepwell Inn", on=900)).victims) == 3


@pytest.mark.parametrize(
    "name", ["Unknown", "Undetermined", "Multiple targets", "Undisclosed law firm", "Private company #2", ""]
)
def test_placeholders_are_skipped(name):
    assert Resolved(claim(name), claim(name)).skipped == {0: "placeholder name", 1: "placeholder name"}


@pytest.mark.parametrize("name", ["Android users", "Banks in Norway", "Chemical company"])
def test_descriptions_join_nothing(name):
    assert Resolved(press(name), press(name)).victims == [[0], [1]]


def test_a_heading_on_other_organisations_filings_is_no_victim():
    theirs = [notice(name, on=9 * at, breach=at - 50, source="b") for at, name in enumerate(invented_names(196)[::13])]
    headings = [row | {"name": "Registry Office Report", "source": "a"} for row in theirs]
    assert max(map(len, Resolved(*theirs, *headings).victims)) == 1
    assert one_victim(*headings)


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ({"domain": "norvale.com"}, {"domain": "norvale.net"}, "domains disagree: norvale.com, norvale.net"),
        ({"country": "FRA"}, {"country": "Canada"}, "countries disagree: FR, CA"),
    ],
)
def test_namesakes_stay_apart_and_a_bare_record_joins_neither(left, right, reason):
    resolved = Resolved(claim(**left), claim(on=1, **right), claim(on=500, actor="moorhen"))
    assert resolved.victims == [[0], [1], [2]]
    assert reason in resolved.victim_reasons


def test_one_shared_word_and_the_same_weeks_news_are_only_a_near_miss():
    hospitals = press("Norvale Hospitals", source="a")
    apart = Resolved(hospitals, press("Norvale Aerospace Components", 2, source="b"))
    assert apart.victims == [[0], [1]] and "share only one word" in " ".join(apart.victim_reasons)
    assert one_victim(hospitals | {"affected": 48_213}, press("Norvale Aerospace", 2, source="b", affected=48_213))


def test_evidence_picks_the_namesake():
    rows = (
        claim(domain="norvale.com"),
        claim(on=300, actor="moorhen", domain="norvale.net"),
        claim(on=301, actor="moorhen"),
    )
    assert Resolved(*rows).victims == [[0], [1, 2]]


def test_a_differing_state_separates_only_generic_names():
    def in_two_states(name):
        return notice(name, region="TX"), notice(name, on=300, region="Ohio")

    assert not one_victim(*in_two_states("Family Medical Center"))
    assert one_victim(*in_two_states("Norvale Medical Center"))


def test_a_word_that_many_names_hold_weighs_less():
    rows = [notice("Norvale Hospital", region="TX"), notice("Norvale Hospital", on=300, region="OH")]
    crowd = [notice(f"{name} Norvale", on=900) for name in invented_names(196)[::15]]
    assert [0, 1] in Resolved(*rows).victims
    assert [0] in Resolved(*rows, *crowd).victims
