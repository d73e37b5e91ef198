"""Records that look different and are one victim or one incident."""

import pytest

from threatres.incidents.rules.actor_aliases import FeedActors
from threatres_tests.incidents.rules.helpers import Resolved, claim, day, listing, notice, one_event, one_victim, press


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("KV Corporation", "KV Corp."),
        ("Tap, Inc.", "TAP INC"),
        ("4QX", "4QX"),
        ("The Norvale Company", "Norvale"),
        ("Quay Orrin Company", "Quay Orrin"),
        ("State of Oregon Department of Wharves", "Oregon Department of Wharves"),
        ("Oregon State Dpt. of Wharves", "Oregon Department of Wharves"),
        ("Norvale Freight and others", "Norvale Freight"),
        ("Norvale Freight Technologies", "Norvale Freight Technology"),
        ("County of Norvale", "Norvale County"),
        ("Norvale Hotel & Resorts", "Norvale Hotels & Resorts"),
        ("Belgian Foreign Ministry", "Belgium's Ministry of Foreign Affairs"),
        ("NFL Norvale Freight Lines", "Norvale Freight Lines"),
        ("NVF - Norvale Freight", "Norvale Freight"),
        ("NVF (Norvale Freight)", "Norvale Freight"),
        ("Norvale Freight fully leaked", "Norvale Freight"),
        ("Norvale Freight first batch of data", "Norvale Freight"),
        ("Norvale.com, LLC", "norvale.com"),
        ("The Norvale Files", "Norvale"),
    ],
)
def test_spellings_that_need_no_evidence(left, right):
    assert one_victim(press(left), notice(right, on=900))


@pytest.mark.parametrize(("left", "right"), [("KV Corporation", "KV Ltd"), ("NVF", "NVF"), ("123", "123")])
def test_other_short_names_still_need_it(left, right):
    assert not one_victim(notice(left), notice(right, on=900))


def test_the_press_gives_a_multinational_the_country_where_it_was_hit():
    def in_two_countries(name, row=press, **fields):
        return row(name, country="NL", **fields), row(name, 900, country="US")

    assert one_victim(*in_two_countries("Norvale"))
    assert not one_victim(*in_two_countries("Norvale", notice))
    assert not one_victim(*in_two_countries("Norvale Hospital"))
    assert not one_victim(*in_two_countries("Norvale", domain="norvale.nl"))


@pytest.mark.parametrize(
    ("left", "right"),
    [({"country": "CA"}, {"country": "US"}), ({"domain": "norvale.com"}, {"domain": "norvalehospital.org"})],
)
def test_one_incident_outweighs_a_country_or_a_domain(left, right):
    assert one_event(press("Norvale Hospital", **left), press("Norvale Hospital", 1, **right))


@pytest.mark.parametrize("title", ["Security breach of Norvale network", "Statement on Norvale: the record"])
def test_a_headline_joins_the_filing_of_that_week(title):
    assert one_event(claim(title), press("Norvale", 2), notice("Norvale", on=5))


def test_a_post_joins_a_filing_by_the_name_before_its_dash():
    assert one_event(claim("Norvale Freight Inc - their lost shine"), notice(on=20))


def test_a_large_count_of_about_the_same_size_is_evidence():
    rows = press("NVF", occurred="2024", affected=10_683_188), notice("NVF Resorts", affected=10_600_000)
    assert one_event(*rows)


def test_directories_index_a_famous_dump_years_apart():
    assert one_event(listing(occurred="2014-08", affected=2_107_000), listing(occurred="2022-08", affected=2_069_191))


def test_undated_entries_with_one_domain_and_one_count():
    resolved = Resolved(listing("norvale.com", affected=614), listing("Norvale.com", affected=614))
    assert (resolved.events, resolved.event_reasons) == ([[0, 1]], [])


def test_a_follow_up_story_does_not_split_an_incident():
    assert one_event(press(source="a"), press(breach=6, source="a"), notice(on=1, breach=-9))


def test_a_relisting_is_linked_and_the_reports_stay_with_the_first_claim():
    resolved = Resolved(claim(), claim(on=110), press(breach=-30), notice(on=170))
    assert (resolved.events, resolved.links) == ([[0, 2, 3], [1]], ["relisted"])
    assert not Resolved(claim(), claim(on=20)).links


def test_a_report_goes_with_the_group_whose_claim_is_clearly_closer():
    assert Resolved(claim(on=5), claim(on=150, actor="moorhen"), press()).events == [[0, 2], [1]]


@pytest.mark.parametrize("partners", [press(actor="UNC12 with Nightjar"), claim(actor="Moorhen and Nightjar")])
def test_a_record_of_two_groups_meets_the_claim_of_either(partners):
    assert one_event(claim(on=3), partners)


def test_it_does_not_fuse_their_claims():
    events = Resolved(claim(on=3), claim(on=4, actor="moorhen"), claim(actor="Moorhen and Nightjar")).events
    assert not any({0, 1} <= set(event) for event in events)


def test_a_security_firms_name_for_a_group_is_known_without_feeds():
    assert one_event(claim(actor="clop"), press(actor="Lace Tempest"))


def test_a_country_that_the_press_blames_is_no_rival_group():
    assert one_event(claim(on=3), press(actor="North Korea"))
    assert not one_event(claim(on=3), press(actor="Cuba"))


def events_with_feed(names, *rows, ransomware=()):
    return Resolved(*rows, feeds=FeedActors([names], ransomware)).events


def test_a_feed_gives_further_names():
    rows = claim(), press(actor="Velvet Gale")
    assert not one_event(*rows)
    assert events_with_feed(["nightjar", "velvetgale"], *rows) == [[0, 1]]
    assert events_with_feed(["apt99", "velvetgale"], press(actor="APT 99"), rows[1]) == [[0, 1]]


def test_a_feed_that_fuses_two_brands_joins_nothing():
    fused = ["moorhen", "nightjar", "velvetgale"]
    elsewhere = claim("Tarn Dental", actor="moorhen", reported=day(-90))
    assert events_with_feed(fused, claim(), claim(actor="moorhen")) == [[0], [1]]
    assert events_with_feed(fused, claim(), press(actor="moorhen"), elsewhere) == [[0], [1], [2]]
    assert events_with_feed(fused, claim(), press(actor="Velvet Gale"), elsewhere) == [[0], [1], [2]]
    assert events_with_feed(fused, claim(), press(actor="moorhen"), ransomware=["moorhen"]) == [[0], [1]]
