import random

import pytest

from threatres.incidents.rules.events import grouping
from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge
from threatres.model.ids import make_id
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.resolution.rules.clustering import DECIDED, DecidedEdges, MergeGuard, cluster
from threatres.resolution.rules.identity import assign_ids, keep_unified_ids, reanchor


def component(start, pairs):
    found = {start}
    while more := {node for pair in pairs if found & {*pair} for node in pair} - found:
        found |= more
    return frozenset(found)


def joins(edge, left, right):
    return {edge.left, edge.right} & left and {edge.left, edge.right} & right


def oracle(size, edges, same, apart, colours):
    """The definition, with no union-find: an edge holds unless the graph with it breaks a verdict or the guard."""
    held, by_rule = [], []
    for edge in sorted([*same, *edges], key=lambda edge: (-edge.strength, edge)):
        pair = edge.left, edge.right
        left, right = (component(node, held) for node in pair)
        crossing = [different for different in apart if left != right and joins(different, left, right)]
        if any(different.strength >= edge.strength for different in crossing):
            continue
        if edge not in same:
            if len({colours[node] for node in component(edge.left, [*by_rule, pair])} - {""}) > 1:
                continue
            by_rule.append(pair)
        held.append(pair)
    return {component(node, held) for node in range(size)}


@pytest.mark.parametrize("block", range(4))
def test_random_graphs_cluster_as_the_oracle_says_in_any_order(block):
    for seed in range(block * 250, (block + 1) * 250):
        chance = random.Random(seed)
        size = chance.randint(2, 14)

        def draw(most, strengths, rule, chance=chance, size=size):
            count = chance.randint(0, most)
            return [Edge(chance.choice(strengths), *chance.sample(range(size), 2), rule) for _ in range(count)]

        edges = draw(20, [0.3, 0.6, 0.9], "rule")
        same, apart = (
            draw(3, [0, DECIDED + 1, DECIDED + 3], "decision"),
            draw(4, [DECIDED + 1, DECIDED + 3], "decision"),
        )
        colours = [chance.choice(["", "", "", "red", "blue"]) for _ in range(size)]
        guard = MergeGuard(colours, lambda a, b: a or b, lambda a, b, _: "colours" if a and b and a != b else "")
        expected = oracle(size, edges, same, apart, colours)
        chance.shuffle(edges)
        found = cluster(range(size), edges, DecidedEdges(same, apart), guard)
        assert set(map(frozenset, found.clusters)) == expected, seed
        assert found.clusters == sorted(map(sorted, found.clusters))
        across = {edge for edge in edges + same if not any({edge.left, edge.right} <= members for members in expected)}
        assert {merge.edge for merge in found.declined} == across
        assert found.placed_by.keys() == {node for members in expected if len(members) > 1 for node in members}
        assert cluster(range(size), found.placed_by.values()).clusters == found.clusters, seed


def test_a_merge_by_hand_does_not_make_the_guard_drop_records():
    guard = MergeGuard(["red", "red", "blue", "blue"], lambda a, b: a, lambda a, b, _: "colours" if a != b else "")
    edges = [Edge(0.9, 0, 1, "rule"), Edge(0.9, 2, 3, "rule")]
    assert cluster(range(4), edges, DecidedEdges([Edge(DECIDED, 0, 2, "decision")]), guard).clusters == [[0, 1, 2, 3]]


class IdHistory:
    """Publishes clusters of one-letter records, in which an earlier letter is an older record."""

    def __init__(self, keep_unified=False):
        self.issued, self.previous, self.now, self.keep_unified = [], {}, 0, keep_unified

    def publish(self, *clusters):
        self.now += 1
        issued = reanchor(self.issued, self.previous, sorted("".join(clusters)))
        issued, preferred = keep_unified_ids(issued, self.previous, clusters) if self.keep_unified else (issued, ())
        identities = assign_ids("thing", clusters, issued, self.now, preferred)
        self.issued = [*identities.current, *(issued_id for issued_id, _ in identities.retired)]
        self.redirects = {issued_id.id: redirect for issued_id, redirect in identities.retired}
        ids = [issued_id.id for issued_id in identities.current]
        self.previous = {
            record: entity_id for entity_id, records in zip(ids, clusters, strict=True) for record in records
        }
        assert len({issued_id.id for issued_id in self.issued}) == len(self.issued)
        return ids


def test_an_id_survives_growth_even_by_an_older_record():
    history = IdHistory()
    assert history.publish("c") == history.publish("cd") == history.publish("acd") == [make_id("thing", "c")]


def test_in_a_merge_the_older_id_stays_and_a_split_brings_the_other_back():
    history = IdHistory()
    (older,) = history.publish("c")
    newer, _ = history.publish("a", "c")
    assert history.publish("ac") == [older]
    assert history.redirects == {newer: older}
    assert history.publish("a", "c") == [newer, older]
    assert history.redirects == {}


def test_in_a_split_the_oldest_record_keeps_the_id():
    history = IdHistory()
    (whole,) = history.publish("abc")
    kept, new = history.publish("a", "bc")
    assert kept == whole != new


def test_an_id_outlives_its_anchor_and_is_not_issued_twice_when_the_anchor_returns():
    history = IdHistory()
    (whole,) = history.publish("abc")
    assert history.publish("bc") == [whole]
    returned, rest = history.publish("a", "bc")
    assert rest == whole != returned


def test_an_id_with_no_record_left_redirects_nowhere_until_one_returns():
    history = IdHistory()
    (only,) = history.publish("a")
    history.publish()
    assert history.redirects == {only: None}
    assert history.publish("a") == [only]


def test_a_unified_entity_keeps_its_id_when_an_older_one_joins_and_when_its_anchor_leaves():
    history = IdHistory(keep_unified=True)
    (standalone,) = history.publish("a")
    _, whole = history.publish("a", "bc")
    assert history.publish("abc") == history.publish("abc") == [whole]
    assert history.redirects == {standalone: whole}
    assert history.publish("ac", "b")[0] == whole


def test_no_decisions_make_an_event_span_two_victims():
    names, days = ["Alder Freight", "Birch Mills"], ["2023-01-01", "2024-01-01"]
    verdicts = [Verdict.SAME, Verdict.DIFFERENT, Verdict.KEPT]
    for seed in range(300):
        chance = random.Random(seed)
        pick = chance.choice
        reports = [Report(id, pick("xyz"), "claim", pick(names), actor="moth", reported=pick(days)) for id in "abcdefg"]
        decided = [Decision(pick(["victim", "event"]), pick(verdicts), *chance.sample("abcdefg", 2)) for _ in range(4)]
        found = resolve_reports(reports, Rules(), decided)
        victims = list(map(set, found.victims.clusters))
        assert all(any({*event} <= victim for victim in victims) for event in found.events.clusters), seed


def test_events_do_not_depend_on_how_many_victims_are_grouped_at_once(monkeypatch):
    names, days = ["Alder Freight", "Birch Mills", "Cedar Foods"], ["2023-01-01", "2023-01-09", "2024-01-01"]
    verdicts, ids = [Verdict.SAME, Verdict.DIFFERENT, Verdict.KEPT], "abcdefghijkl"
    for seed in range(200):
        chance = random.Random(seed)
        pick = chance.choice
        reports = [Report(id, pick("xyz"), pick(["claim", "notice"]), pick(names), reported=pick(days)) for id in ids]
        decided = [Decision(pick(["victim", "event"]), pick(verdicts), *chance.sample(ids, 2)) for _ in range(4)]
        together = resolve_reports(reports, Rules(), decided).events
        with monkeypatch.context() as patch:
            patch.setattr(grouping, "_VICTIMS_AT_ONCE", 1)
            apart = resolve_reports(reports, Rules(), decided).events
        assert apart._replace(declined=sorted(apart.declined)) == together._replace(declined=sorted(together.declined))
