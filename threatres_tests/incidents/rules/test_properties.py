from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from threatres.incidents.rules.events import grouping
from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.decisions import Decision, Verdict
from threatres.model.rules import Rules
from threatres.resolution.rules.identity import assign_ids
from threatres_tests.incidents.rules.helpers import Resolved, claim, day, notice, reports

NAMES = ["Norvale Freight", "Norvale", "Norvale Frieght", "norvalefreight.com", "Norvale Freight (NF) - Part 2", "NF"]
dates = st.sampled_from(["", "2024", "2024-04", day(0, "10:11:12"), *map(day, (0, 2, 20, 31, 45, 100, 400))])
row = st.fixed_dictionaries(
    {
        "name": st.sampled_from([*NAMES, "N******", "Tarn dba Norvale Freight"]),
        "kind": st.sampled_from(["claim", "claim", "notice", "press", "directory"]),
        "source": st.sampled_from("abc"),
        "actor": st.sampled_from(["", "nightjar", "moorhen"]),
        "domain": st.sampled_from(["", "", "norvale.com", "norvale.de"]),
        "country": st.sampled_from(["", "", "US", "FR"]),
        "affected": st.sampled_from([None, 500, 48213]),
        "reported": dates,
        "occurred": dates,
    }
)
tables = st.lists(row, min_size=2, max_size=10)
quickly = settings(max_examples=120, deadline=None)


def event_records(rows):
    resolution = resolve_reports(reports(rows), Rules())
    return [[resolution.reports[node].id for node in members] for members in resolution.events.clusters]


@quickly
@given(tables, st.randoms())
def test_any_order_and_a_second_run_give_the_same_result(rows, random):
    given_order = reports(rows)
    first = resolve_reports(given_order, Rules())
    assert resolve_reports(random.sample(given_order, len(rows)), Rules()) == first
    assert resolve_reports(first.reports, Rules()) == first


@quickly
@given(tables)
def test_the_promises_hold_for_any_input(rows):
    resolved = Resolved(*rows)
    assert sorted([*(at for event in resolved.events for at in event), *resolved.skipped]) == list(range(len(rows)))
    for event in resolved.events:
        assert any(set(event) <= set(victim) for victim in resolved.victims)
        assert len({rows[at]["actor"] for at in event} - {""}) <= 1
        undated = [rows[at] for at in event if not (rows[at]["reported"] or rows[at]["occurred"])]
        assert len(event) == 1 or all(row["kind"] == "directory" and row["affected"] for row in undated)


@quickly
@given(tables, st.sampled_from(["victim", "event"]), st.data())
def test_not_the_same_holds_across_whole_clusters(rows, entity_type, data):
    pair = data.draw(st.sampled_from(list(combinations(range(len(rows)), 2))))
    resolved = Resolved(*rows, decisions=[Decision(entity_type, Verdict.DIFFERENT, *(f"{at:06}" for at in pair))])
    clusters = resolved.events + (resolved.victims if entity_type == "victim" else [])
    assert not any(set(pair) <= set(members) for members in clusters)


@quickly
@given(tables, row)
def test_adding_a_record_never_renames_an_event(rows, added):
    before, after = event_records(rows), event_records([*rows, added])
    issued = assign_ids("event", before).current
    now = assign_ids("event", after, issued, now=1).current
    ids = {frozenset(records) - {f"{len(rows):06}"}: entity.id for records, entity in zip(after, now, strict=True)}
    for records, entity in zip(before, issued, strict=True):
        assert ids.get(frozenset(records), entity.id) == entity.id


def test_one_victim_with_50000_records_is_compared_near_linearly(monkeypatch):
    compared, compare = [], grouping.find_match
    monkeypatch.setattr(grouping, "find_match", lambda *arguments: compared.append(1) or compare(*arguments))
    rows = [claim(on=at % 3000, source="a") for at in range(45_000)]
    rows += [notice(on=at % 3000, breach=at % 2900 - 9, source=f"s{at % 5}") for at in range(5000)]
    assert len(Resolved(*rows).victims) == 1
    assert 0 < len(compared) < 15 * len(rows)
