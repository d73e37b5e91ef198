import pytest

from threatres.incidents.rules.confidence import corroboration
from threatres_tests.incidents.rules.helpers import (
    Resolved,
    claim,
    day,
    invented_names,
    listing,
    notice,
    one_event,
    one_victim,
    press,
    reports,
)

BULK_LOAD = [claim(name, on=200, source="late") for name in invented_names(30)]


def test_one_breach_filed_with_five_regulators_is_one_event():
    assert one_event(
        notice(breach=-60), notice(on=1), notice(on=20, breach=-58), notice(on=90, breach=-60), notice(on=25)
    )


def test_a_claim_the_press_report_and_the_notice_that_follows_are_one_event():
    assert one_event(claim(on=20), press(breach=2), notice(on=150, breach=0))
    assert one_event(claim(), notice(on=120))


def test_breach_dates_are_compared_with_breach_dates_and_report_dates_with_report_dates():
    assert not one_event(notice(on=0, breach=-30), notice(on=400, breach=5))
    assert not one_event(claim(), notice(on=200, breach=100))


def test_partial_dates_are_intervals():
    assert one_event(press(occurred="2024-03"), notice(on=200, breach=50))
    assert one_event(press(occurred="2024"), notice(on=280, breach=250))
    assert not one_event(press(occurred="2022"), notice(on=280, breach=250))


def test_two_rows_of_one_regulator_are_two_incidents():
    resolved = Resolved(notice(source="a", affected=500), notice(on=9, source="a", affected=500))
    assert (len(resolved.events), resolved.event_reasons) == (2, ["two rows of a, and neither amends the other"])


@pytest.mark.parametrize(
    ("both", "later"),
    [({}, {"name": "Norvale Freight (Amended Notice)"}), ({"breach": -9}, {}), ({"affected": 48213}, {})],
)
def test_unless_one_amends_or_repeats_the_other(both, later):
    assert Resolved(notice(source="a", **both), notice(on=70, source="a", **both, **later)).event_rules == {
        "repeated_filing"
    }


def test_another_regulator_does_not_bridge_them():
    assert Resolved(notice(source="a"), notice(on=20, source="a"), notice(on=1)).events == [[0, 2], [1]]


def test_frequent_filers_need_stricter_evidence():
    pair = notice(breach=-20, source="a"), notice(on=10, breach=-12)
    others = [notice(on=on, breach=on - 5, source="a") for on in (-150, -100, 120)]
    assert one_event(*pair)
    assert len(Resolved(*pair, *others).events) == 5
    assert [0, 1] in Resolved(pair[0], notice(on=10, breach=-20), *others).events


@pytest.mark.parametrize("between", [press(breach=-2), notice(on=40), claim(on=3, actor="")])
def test_an_actorless_record_that_fits_two_events_joins_neither(between):
    assert one_event(claim(), between)
    resolved = Resolved(claim(), claim(on=10, actor="moorhen"), between)
    assert resolved.events == [[0], [1], [2]]
    assert resolved.event_reasons.count("it fits two events equally well") == 2


def test_directories_that_list_one_dump():
    assert one_event(listing(occurred="2019-04", affected=48213), listing(reported=day(0), affected=48190))
    assert not one_event(listing(occurred="2019-04", affected=48213), listing(occurred="2022-01", affected=917))


def test_a_bulk_load_date_reaches_beyond_the_window():
    late = claim(on=200, source="late")
    assert not one_event(claim(), late)
    resolved = Resolved(claim(), late, *BULK_LOAD)
    assert [0, 1] in resolved.events
    assert resolved.event_rules == {"bulk_date"}


def test_a_bulk_load_does_not_bridge_two_incidents():
    assert [0, 1] not in [
        event[:2] for event in Resolved(claim(), claim(on=330), claim(on=200, source="late"), *BULK_LOAD).events
    ]


def test_days_that_are_all_equally_busy_are_no_bulk_loads():
    names = invented_names(196)[::7]
    rows = [claim(name, on=on, source=f"s{on}") for name in names for on in (0, 31)]
    assert len(Resolved(*rows).events) == len(rows)


def test_an_instalment_marker_or_a_distinctive_count_does_too():
    assert Resolved(claim(), claim("Norvale Freight - Part 2", on=120)).event_rules == {"instalment"}
    assert Resolved(claim(affected=48213), claim(on=120, affected=48213)).event_rules == {"same_count"}
    assert not one_event(claim(affected=50_000), claim("Norvale Freight Data Leak", on=120, affected=50_000))


@pytest.mark.parametrize("name", ["N****** F******", "NVF"])
def test_further_evidence_places_a_masked_or_short_name(name):
    assert one_event(claim(name, time="10:11:12"), claim(name, time="10:11:12"))
    assert one_event(claim(name, affected=48213), claim(name, on=60, affected=48213))
    assert one_event(claim(name), claim(f"{name} (Part 2)", on=60))
    assert [0, 1] in Resolved(claim(name), claim(name, on=200, source="late"), *BULK_LOAD).events
    assert one_event(claim(name, time="10:11:12"), claim(name, time="13:40:00"))
    assert not one_victim(claim(name, time="10:11:12"), claim(name, on=1, time="10:11:12"))
    twice = [claim(name, time=time, source="a") for time in ("10:11:12", "10:11:13")]
    assert len(Resolved(*twice, claim(name, time="13:40:00")).victims) == 3
    assert not one_victim(claim(name), claim(name))


def test_a_copied_post_unmasks_a_name_unless_the_mask_fits_two():
    rows = claim("N****** F******", time="10:11:12"), claim(time="10:11:12")
    assert one_event(*rows)
    assert len(Resolved(*rows, claim("Nixhall Foundry", time="10:11:12")).victims) == 3


def test_another_group_is_a_separate_event_that_is_possibly_recycled():
    resolved = Resolved(claim(), claim(on=200, actor="moorhen"))
    assert [resolved.summary(row).possibly_recycled for row in (0, 1)] == [False, True]
    assert resolved.links == ["possibly_recycled"]


def test_a_version_is_the_same_actor_and_a_rebrand_is_a_link():
    assert one_event(claim(actor="lockbit2"), claim(on=3, actor="LockBit 3.0"))
    resolved = Resolved(claim(actor="royal"), claim(on=3, actor="blacksuit"))
    assert (len(resolved.events), resolved.links) == (2, ["related_actor"])


STORY = "A freight forwarder with nine depots on the coast."


@pytest.mark.parametrize(
    ("rows", "independent", "confidence"),
    [
        ([claim()], 1, "low"),
        ([claim(time="10:11:12"), claim(time="10:11:12")], 1, "low"),
        ([claim(description=STORY), claim(on=1, description=STORY)], 1, "low"),
        ([claim(), claim()], 2, "medium"),
        ([claim(on=on) for on in range(6)], 6, "medium"),
        ([notice(), notice(), notice()], 1, "medium"),
        ([claim(description=STORY), press(breach=1, description=STORY)], 1, "low"),
        ([claim(time="10:11:12"), claim(time="10:11:12"), notice(on=40)], 2, "high"),
    ],
)
def test_confidence_counts_independent_sources(rows, independent, confidence):
    summary = Resolved(*rows).summary(0)
    assert (summary.records, summary.independent_sources, summary.confidence) == (len(rows), independent, confidence)


def test_copying_that_is_declared_or_seen_elsewhere_counts_once():
    pair = claim(source="a"), claim(on=1, source="b")
    assert Resolved(*pair, copies={"b": ["a"]}).summary(0).independent_sources == 1
    copied = [
        claim(name, on=at, time="10:11:12", source=source)
        for at, name in enumerate(invented_names(196)[::7])
        for source in "ab"
    ]
    assert Resolved(*pair, *copied).summary(0).independent_sources == 1


def test_only_a_second_kind_of_source_gives_high_confidence():
    claims = reports([claim()] * 9)
    assert corroboration(claims, {}) == (9, "medium")
    assert corroboration(claims, {}, named=False) == (9, "low")
    assert corroboration(reports([claim(), notice()]), {}, named=False) == (2, "high")


def test_a_slip_in_the_year_of_a_breach_does_not_split_it():
    assert one_event(notice(breach=-40), notice(on=20, breach=-405))
    assert not one_event(notice(breach=-40), notice(on=20, breach=-404))
    assert not one_event(notice(breach=-40), notice(on=-360, breach=-405))
    assert one_event(notice(breach=-40, source="ag"), notice(breach=-405, source="ag"))


def test_the_press_can_date_a_breach_by_when_it_heard_of_the_claim():
    assert one_event(claim(), press(breach=80))
    assert not one_event(claim(), press(breach=100))


def test_a_skipped_record_unmasks_nothing():
    resolved = Resolved(claim("N****** F******", time="10:11:12"), claim(time="10:11:12", not_a_victim="spam list"))
    assert (resolved.victims, resolved.victim_rules) == ([[0]], set())


def test_a_title_whose_only_mask_was_in_a_status_remark_hides_no_other_name():
    assert not one_victim(claim("Norvale (part 2 **)", time="10:11:12"), claim("Tarn Dental", time="10:11:12"))
