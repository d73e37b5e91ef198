"""Records that look alike and must stay apart."""

import pytest

from threatres_tests.incidents.rules.helpers import Resolved, claim, day, listing, notice, one_event, one_victim, press

FILINGS = [notice(name, on=on) for name in ("Norvale Freight", "Quillsoft") for on in (-900, 0)]


def test_a_second_name_does_not_fuse_two_victims_that_each_stand_on_their_own():
    resolved = Resolved(*FILINGS, notice(alias="Quillsoft"))
    assert resolved.victims == [[0, 1, 4], [2, 3]]
    assert resolved.victim_reasons == ["each name has records of its own, and only one source says that they are one"]


def test_a_second_name_joins_a_firm_to_its_brand():
    assert one_victim(*FILINGS[2:], notice(alias="Quillsoft"))
    assert one_victim(*FILINGS, notice(alias="Quillsoft"), notice(alias="Quillsoft"))
    assert one_victim(*FILINGS, notice("Norvale Freight d/b/a Quillsoft"))


def test_a_trading_name_is_doubted_when_one_source_lists_both_on_one_day():
    beside = [notice(name, source="a") for name in ("Norvale Freight", "Quillsoft")]
    assert len(Resolved(*FILINGS, *beside, notice("Norvale Freight d/b/a Quillsoft")).victims) == 2


@pytest.mark.parametrize(
    "title",
    [
        "NORVATANK,ORLOP SHIPPING,KVX",
        "Norvatank et Orlop Shipping",
        "Norvatank.com & Orlop Shipping",
        "Files of Norvatank and of Orlop Shipping are here",
    ],
)
def test_a_title_that_lists_several_firms_belongs_to_the_first(title):
    resolved = Resolved(claim(title), claim("Norvatank", 3), claim("Orlop Shipping", 5), claim("KVX", 6))
    assert resolved.victims == [[0, 1], [2], [3]]
    assert "mentions" in resolved.links


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "Press Releases"},
        {"name": "new blog domain nightjar 5.0"},
        {"name": "Contact Nightjar"},
        {"name": "HOW TO BUY DATA?"},
        {"name": "Recovery Tool", "actor": "nightjar_seized"},
        {"name": "something else is on its way", "actor": "leakwatch", "source": "leakwatch"},
    ],
)
def test_a_leak_sites_own_notices_are_no_victims(fields):
    assert Resolved(claim(**fields)).skipped == {0: "leak-site notice"}


@pytest.mark.parametrize(
    "row",
    [
        *map(claim, ("Nightjar", "Nightjar Mail", "New Data", "The Contact Company", "Hot Link Ltd", "Telegram")),
        claim("Hot News", domain="hotnews.net"),
        press("Press Releases"),
    ],
)
def test_names_that_look_like_them_are(row):
    assert not Resolved(row).skipped


def test_a_notice_filed_before_another_breach_began_is_not_of_that_breach():
    resolved = Resolved(notice(on=15, breach=0), notice(on=110, breach=19))
    assert resolved.event_reasons == ["one was filed 4 days before the other began"]
    assert one_event(notice(on=25, breach=0), notice(on=110, breach=19))


def test_the_day_on_which_the_press_heard_of_a_breach_is_not_its_start():
    assert one_event(notice(on=15, breach=0), press(breach=19))


def test_a_small_filing_is_no_part_of_a_huge_breach_unless_they_share_a_fact():
    small = notice(on=30, breach=0, affected=65)
    assert Resolved(small, press(breach=20, affected=40_000_000)).event_reasons == [
        "one counts 65 and the other 40,000,000"
    ]
    assert one_event(small, press(breach=20, affected=4_000))
    assert one_event(small, press(breach=0, affected=40_000_000))


def test_a_report_dated_only_by_its_year_was_not_filed_together_with_each_notice_of_that_year():
    filings = notice(on=0, source="a"), notice(on=120, source="a")
    assert len(Resolved(*filings, press(occurred="2024", reported="2024")).events) == 3
    assert one_event(filings[0], press(occurred="2022", reported="2024"))


def test_a_stolen_laptop_is_no_ransomware_attack():
    assert Resolved(notice(cause="Theft"), claim(on=15)).event_reasons == [
        "their causes differ: lost or stolen, ransomware"
    ]
    assert one_event(notice(cause="Unauthorized Access/Disclosure"), claim(on=15))


def test_a_states_department_is_not_the_federal_one():
    federal = press("US Department of Veterans Affairs", 900, country="US", region="FL")
    assert not one_victim(claim("Florida Department of Veterans Affairs"), federal)
    assert not one_victim(press("Ohio Department of Labor"), press("Department of Labor", 900, region="UT"))


def test_national_branches_that_one_group_claims_stay_apart():
    assert not one_victim(claim("norvale.de"), claim("norvale.fr", on=3))


def test_the_press_does_not_fuse_two_firms_that_each_filed():
    rows = notice("Norvale", on=20, breach=-9), press("Norvale"), notice("Norvale Oakhollow", on=70, breach=1)
    assert not one_victim(*rows)
    assert one_victim(*rows[1:])


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ({"region": "OH"}, {"region": "IN"}),
        ({"affected": 34}, {"affected": 197}),
        ({"cause": "Theft"}, {"cause": "Phishing"}),
    ],
)
def test_a_state_a_count_or_a_cause_tells_two_stories_apart(left, right):
    story = {"occurred": "2024", "source": "a"}
    assert not one_event(press(reported=day(0), **story, **left), press(reported=day(9), **story, **right))


def test_an_undated_entry_with_another_count_is_another_dump():
    resolved = Resolved(listing(affected=48213), listing(occurred="2019-04", affected=917))
    assert resolved.event_reasons == ["no usable date"]
