import pytest

from threatres.model.decisions import Decision, Verdict
from threatres.model.errors import Refusal
from threatres.model.rules import Rules
from threatres_tests.incidents.rules.helpers import Resolved, claim, one_event, one_victim

DOMAIN = {"domain": "norvale.com"}


@pytest.mark.parametrize(("fields", "last_day"), [({}, 30), (DOMAIN, 90)])
def test_the_last_day_of_a_window_joins_and_the_next_splits(fields, last_day):
    assert one_event(claim(**fields), claim(on=last_day, **fields))
    split = Resolved(claim(**fields), claim(on=last_day + 1, **fields))
    assert (split.victims, split.events) == ([[0, 1]], [[0], [1]])
    assert split.event_reasons == [f"{last_day + 1} days apart, beyond the window of {last_day}"]


def test_a_domain_joins_different_names_and_one_domain_alone_gives_the_name_window():
    assert one_event(claim(**DOMAIN), claim("Swift Crate", on=90, **DOMAIN))
    assert not one_event(claim(**DOMAIN), claim(on=31))


def test_windows_are_configurable():
    assert len(Resolved(claim(), claim(on=40), rules=Rules(name_window_days=40)).events) == 1
    assert len(Resolved(claim(**DOMAIN), claim(on=40, **DOMAIN), rules=Rules(domain_window_days=39)).events) == 2


@pytest.mark.parametrize(("fields", "step"), [({}, 20), (DOMAIN, 60)])
def test_chains_do_not_stretch_a_window(fields, step):
    resolved = Resolved(*(claim(on=step * at, **fields) for at in range(4)))
    assert resolved.events == [[0, 1], [2, 3]]
    assert "beyond the window" in resolved.event_reasons[0]


def test_a_domain_does_not_stretch_the_window_of_a_record_without_one():
    assert Resolved(claim(), claim(on=5, **DOMAIN), claim(on=80, **DOMAIN)).events == [[0, 1], [2]]


def test_a_masked_name_never_joins_on_the_name_but_does_on_its_domain():
    resolved = Resolved(claim("N****** Freight"), claim("N****** Freight", on=1))
    assert resolved.victims == resolved.events == [[0], [1]]
    assert resolved.event_reasons == ["a masked name, and no further evidence"]
    assert one_event(claim("N****** Freight", **DOMAIN), claim(on=1, **DOMAIN))


def test_a_key_under_four_characters_joins_nothing_by_itself():
    assert not one_victim(claim("NVF Inc"), claim("NVF", on=1))
    assert one_victim(claim("NVFX Inc"), claim("NVFX", on=1))


@pytest.mark.parametrize("reported", ["", "2024-02-30", "1970-01-01"])
def test_a_record_with_no_usable_date_gets_a_link_at_most(reported):
    resolved = Resolved(claim(affected=48213, **DOMAIN), claim(reported=reported, affected=48213, **DOMAIN))
    assert (resolved.victims, resolved.events, resolved.event_reasons) == ([[0, 1]], [[0], [1]], ["no usable date"])


def test_two_known_actors_never_share_an_event():
    resolved = Resolved(claim(affected=48213), claim(on=1, actor="moorhen", affected=48213))
    assert (resolved.victims, resolved.events) == ([[0, 1]], [[0], [1]])
    assert resolved.event_reasons == ["different actors: nightjar, moorhen"]


def test_later_events_carry_the_repeat_victim_flag():
    resolved = Resolved(claim(on=400), claim())
    assert [resolved.summary(row).repeat_victim for row in (0, 1)] == [True, False]


def test_a_domain_that_unrelated_names_carry_is_found_from_the_data():
    names = ["Tarn Dental", "Oakhollow Mills", "Brisk Couriers", "Hostwell Ltd", "hostwell.net"]
    resolved = Resolved(*(claim(name, domain="hostwell.net") for name in names))
    assert resolved.victims == [[0], [1], [2], [3, 4]]


def test_tenants_of_a_host_are_apart_and_services_of_an_owner_are_not():
    titles = [
        "tarn.hostwell.net",
        "brisk.hostwell.net",
        "www.brisk.hostwell.net",
        "shop.norvale.com",
        "vpn.norvale.com",
    ]
    assert Resolved(*map(claim, titles)).victims == [[0], [1, 2], [3, 4]]


def test_a_rule_can_be_switched_off():
    rows = claim(), claim("Norvale Frieght", on=1)
    assert Resolved(*rows).victim_rules == {"typo"}
    assert len(Resolved(*rows, rules=Rules(disabled=("typo",))).victims) == 2
    assert len(Resolved(claim(), claim(), rules=Rules(disabled=("name_window",))).events) == 2
    with pytest.raises(Refusal, match="no rule 'typos'"):
        Rules(disabled=("typos",))


def test_decisions():
    rows = claim(), claim("Swift Crate", on=1), claim(on=2)
    alias = Decision("victim", Verdict.ALIAS, "000000", value="Swift Crate LLC")
    assert Resolved(*rows, decisions=[alias]).events == [[0, 1, 2]]
    assert Resolved(*rows, decisions=[Decision("event", Verdict.SAME, "000000", "000001")]).victims == [[0, 1, 2]]
    assert Resolved(*rows, decisions=[Decision("victim", Verdict.JUNK, "000001")]).skipped == {1: "judged junk"}
