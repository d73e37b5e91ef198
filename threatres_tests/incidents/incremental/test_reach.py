"""A change reaches all that it must, and little else."""

from collections import defaultdict
from datetime import date, timedelta

import pytest

from threatres.collect.store.fetches import stored_sources
from threatres.incidents.rules.rulebook import VICTIM_PASS
from threatres.incidents.service import neighbours, normalize, resolver
from threatres.incidents.store import normalized
from threatres.model.decisions import Decider
from threatres.model.groups import INCIDENTS
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import audit_recomputation
from threatres.resolution.store import entities
from threatres.review.service import decide
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.incidents.incremental.histories import History, set_withdrawn
from threatres_tests.incidents.rules.examples import EXAMPLES, STATISTICS_EXAMPLES
from threatres_tests.incidents.rules.helpers import invented_names, notice, press

STRANGERS = [
    claim(name, f"2023-{1 + number % 12:02}-{1 + number % 28:02}") for number, name in enumerate(invented_names(196))
]


def load_examples(workspace, db, rows):
    """Store rows in the form of the rules' examples, and return the observation of each."""
    by_source = defaultdict(list)
    for number, row in enumerate(rows):
        fields = {name: stated for name, stated in row.items() if stated and name not in ("kind", "source")}
        source = f"{row['kind']}_{row['source'] or number % 2}", row["kind"]
        by_source[source].append(fields | {"source_id": f"{number:04}"})
    for (source, kind), fields in by_source.items():
        load(workspace, source, fields, kind)
    return column(db, "select seq from observations order by fields ->> 'source_id'")


def differences(workspace):
    return audit_recomputation(workspace, INCIDENTS).differences


def test_each_victim_branch_finds_the_other_record_in_the_store(workspace, db, monkeypatch):
    branches = [rule.branch_id(branch) for rule in VICTIM_PASS for branch in rule.branches]
    seqs = load_examples(workspace, db, [row for branch in branches for row in EXAMPLES[branch]])
    set_withdrawn(db, seqs, True)
    resolve(workspace)
    monkeypatch.delattr(resolver, "resolve_whole")
    for branch, *pair in zip(branches, seqs[::2], seqs[1::2], strict=True):
        for first, second in (pair, pair[::-1]):
            set_withdrawn(db, [first], False)
            resolve(workspace)
            set_withdrawn(db, [second], False)
            assert resolve(workspace).figures["victims_total"] == 1, branch
            set_withdrawn(db, pair, True)


@pytest.mark.parametrize("case", STATISTICS_EXAMPLES)
def test_records_are_resolved_again_when_a_statistic_that_they_read_changes(workspace, db, case):
    pair, rest = STATISTICS_EXAMPLES[case]
    others = load_examples(workspace, db, [*pair, *rest])[len(pair) :]
    for are_withdrawn in (True, False, True):
        set_withdrawn(db, others, are_withdrawn)
        resolve(workspace, accept=True)
        assert not differences(workspace)


def others_of_brand(count):
    return [notice(f"Norvale {name.split()[0]}", on=-2000) for name in invented_names(196)[::14][:count]]


@pytest.mark.parametrize(
    ("branch", "bystanders", "newcomer"),
    [
        ("similar_name.same_facts", [], notice("Norvick Mills", breach=-40)),
        ("similar_name.same_brand", others_of_brand(10), notice("Norvale Yachts", on=-3000)),
    ],
    ids=["a third name with the fact", "one name too many"],
)
def test_a_name_that_enters_or_leaves_a_block_parts_or_joins_two_others(workspace, db, branch, bystanders, newcomer):
    left, right, *_, changing = load_examples(workspace, db, [*EXAMPLES[branch], *bystanders, newcomer])
    query = "select count(distinct entity_id) from members where entity_type = 'victim' and observation in (%s, %s)"
    for is_withdrawn in (True, False, True):
        set_withdrawn(db, [changing], is_withdrawn)
        resolve(workspace, accept=True)
        assert value(db, query, [left, right]) == (1 if is_withdrawn else 2)


def test_the_other_names_of_a_block_are_not_resolved_again(workspace, db):
    *_, changing = load_examples(workspace, db, [*others_of_brand(8), press("Norvale Yachts")])
    set_withdrawn(db, [changing], True)
    resolve(workspace)
    set_withdrawn(db, [changing], False)
    figures = resolve(workspace).figures
    assert (figures["observations_processed"] + figures["neighbours_processed"], figures["victims_total"]) == (1, 9)


def test_a_new_record_and_a_merge_resolve_only_their_neighbours(workspace, db):
    load(workspace, "index", [*STRANGERS, claim("Zephyr Kilnworks"), claim("Ombra Yachts")])
    resolve(workspace)
    load(workspace, "index", [claim("Zephyr Kilnworks Inc.", "2024-03-02")])
    figures = resolve(workspace).figures
    assert (figures["observations_processed"], figures["neighbours_processed"], figures["events_joined"]) == (1, 1, 1)

    query = "select id from entities where type = 'victim' and title ~ 'Zephyr|Ombra'"
    decide.merge(db, column(db, query), Decider("analyst"))
    merged = resolve(workspace).figures
    assert (merged["neighbours_processed"], merged["victims_total"]) == (3, figures["victims_total"] - 1)


def test_a_date_in_the_future_is_shown_once_it_has_come(workspace, db, monkeypatch):
    soon = date.today() + timedelta(9)
    load(workspace, "index", [claim("Zephyr Kilnworks", str(soon))])
    resolve(workspace)
    assert column(db, "select date from events") == [None]
    monkeypatch.setattr(resolver, "tomorrow", soon.toordinal)
    load(workspace, "index", [claim("Ombra Yachts")])
    resolve(workspace)
    assert soon in column(db, "select date from events")


def test_a_record_that_leaves_and_returns_elsewhere_does_not_take_an_id_that_is_in_use(workspace, db):
    load(workspace, "index", [claim("Zephyr Kilnworks", key="a"), claim("Zephyr Kilnworks", "2024-03-02")])
    resolve(workspace)
    set_withdrawn(db, column(db, "select min(seq) from observations"), True)
    resolve(workspace)
    load(workspace, "index", [claim("Ombra Yachts", key="a")])
    assert resolve(workspace).figures["victims_total"] == 2
    assert not differences(workspace)


def test_a_run_that_fails_while_it_publishes_leaves_its_change_for_the_next(workspace, db, monkeypatch):
    history = History(workspace, db, seed=1)
    history.start(records_per_source=4)
    resolve(workspace)
    load(workspace, "index_a", [claim("Zephyr Kilnworks")])
    with monkeypatch.context() as failing, pytest.raises(AttributeError):
        failing.delattr(entities, "publish_skips")
        resolve(workspace)
    assert resolve(workspace).figures["observations_processed"] == 1
    assert not differences(workspace)


def test_the_audit_finds_what_a_partial_run_has_missed(workspace, monkeypatch, cli):
    load(workspace, "index", [claim("Zephyr Kilnworks")])
    resolve(workspace)
    with monkeypatch.context() as broken:
        broken.setattr(neighbours, "typos_among", lambda key, others: [])
        load(workspace, "index", [claim("zephyrkilnwroks.com")])
        resolve(workspace)
    ran = cli("audit", "--recompute")
    assert ran.code == 1 and "rows of links would change" in ran.err
    assert cli("resolve", "--rebuild").code == cli("audit", "--recompute").code == 0


@pytest.mark.parametrize(
    "fault", ["delete from members where record_id = %s", "update members set observation = 1 where record_id = %s"]
)
def test_the_lineage_check_of_a_change_finds_a_resolvers_fault(workspace, db, monkeypatch, fault):
    load(workspace, "index", STRANGERS)
    resolve(workspace)
    assert audit_lineage(workspace, scope=INCIDENTS).checked_by_kind["observations"] == len(STRANGERS)
    load(workspace, "index", [claim("Ombra Yachts")])
    resolve(workspace)
    assert audit_lineage(workspace, scope=INCIDENTS).checked_by_kind["observations"] == 1

    load(workspace, "index", [claim("Zephyr Kilnworks")])
    record_id, last_step = value(db, "select record_id from observations order by seq desc"), resolver.update_vendors

    def write_badly(db, *arguments):
        db.execute(fault, [record_id])
        return last_step(db, *arguments)

    monkeypatch.setattr(resolver, "update_vendors", write_badly)
    resolve(workspace)
    assert audit_lineage(workspace, scope=INCIDENTS).violations


def test_the_resolver_reads_from_the_table_what_the_normaliser_gave(workspace, db, monkeypatch):
    History(workspace, db, seed=1).start(records_per_source=40)
    normalize.normalize_observations(workspace)
    sources = stored_sources(db)
    for observation, record in normalized.read(db, None):
        assert record == normalize.normalize(normalize.as_report(observation, sources))
    monkeypatch.delattr(normalize, "normalize")
    assert resolve(workspace).figures["observations_total"] == 280
