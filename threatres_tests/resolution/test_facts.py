from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from threatres.incidents.fields import VICTIM_POLICIES
from threatres.model.groups import ACTORS, INCIDENTS
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.resolution.store import entities, lineage
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.threats.helpers import feed, stix


def test_first_seen_stays_last_seen_moves_and_history_is_kept(workspace, db):
    def names_after(month, *reports):
        load(workspace, "a", reports, as_of=datetime(2024, month, 1, tzinfo=UTC))
        resolve(workspace)
        query = """select value, first_seen, last_seen, current from facts
            where entity_type = 'victim' and attribute = 'name'"""
        return {name: (first.month, last.month, current) for name, first, last, current in db.execute(query)}

    alder, birch = claim("Alder Freight", key="1"), claim("Birch Mills", key="2")
    names_after(4, alder, birch)
    assert (
        names_after(5, alder, birch)
        == names_after(3, alder)
        == dict.fromkeys(["Alder Freight", "Birch Mills"], (4, 5, True))
    )
    assert names_after(6, claim("Dusk Freight", key="1")) == {
        "Alder Freight": (4, 5, False),
        "Dusk Freight": (6, 6, True),
        "Birch Mills": (4, 5, True),
    }


def test_a_conflict_is_different_current_values_from_different_sources(workspace, db):
    alder, birch = {"name": "Alder Freight", "domain": "alder.com"}, {"name": "Birch Mills", "domain": "birch.com"}
    load(
        workspace, "a", [claim(**alder, affected=10, sector="Transport"), *(claim(**birch, affected=n) for n in (1, 2))]
    )
    load(
        workspace,
        "b",
        [claim("ALDER FREIGHT INC", "2024-03-02", domain="alder.com", affected=20, sector="transport", key="1")],
    )
    resolve(workspace)
    stated = [{"value": 10, "source": "a"}, {"value": 20, "source": "b"}]
    assert db.execute("select entity_type, attribute, stated from conflicts").fetchall() == [
        ("event", "affected", stated)
    ]
    load(workspace, "b", [claim(**alder, affected=10, key="1")])
    resolve(workspace)
    assert value(db, "select count(*) from conflicts") == 0


@pytest.fixture
def filled(workspace):
    for source in "ab":
        load(workspace, source, [claim("Alder Freight", day, country="DE") for day in ("2024-01-01", "2024-02-20")])
        feed(workspace, f"feed_{source}", stix("Moth", "Dusk"), stix("Wren", "Dusk"))
    resolve(workspace)


def test_golden_values_are_rebuilt_from_facts(workspace, db, filled):
    derived = [
        "id, title, golden, provenance from entities",
        "* from members",
        "* from events",
        "* from links",
        "* from threat_names",
    ]
    before = [db.execute(f"select {query} order by 1, 2").fetchall() for query in derived]
    db.execute("update entities set golden = '{\"name\": \"x\"}', title = 'x'; update events set actor = 'x'")
    db.execute("update threat_names set name = 'x'; delete from links; delete from members where entity_type = 'event'")
    for group in (INCIDENTS, ACTORS):
        resolve_group(workspace, group, rebuild=True)
    assert [db.execute(f"select {query} order by 1, 2").fetchall() for query in derived] == before


def test_each_promise_of_the_audit_can_be_broken(workspace, db, filled):
    faults = {
        "exactly one entity": "insert into skips select record_id, observation, '', '', 0 from members limit 1",
        "stored observation": "update members set observation = 999 where entity_type = 'threat-actor'",
        "observations that it counts": "update entities set records = 9 where type = 'victim'",
        "belong to its victim": "update events set victim_id = id",
        "listed event": "delete from entities where id in (select id from events limit 1)",
        "golden value": "update entities set golden = golden || '{\"country\": \"FR\"}' where type = 'victim'",
        "joins two entities": "update links set to_id = gen_random_uuid()",
        "rests on stored records": "update links set from_record = gen_random_uuid()",
        "name of a threat entity": "update threat_names set name = 'x'",
        "fetched payload": """insert into observations
            values (999, gen_random_uuid(), 0, false, now(), 'a', 'x', 'x', '{}')""",
    }
    for promise, fault in faults.items():
        with db.transaction(force_rollback=True):
            db.execute(fault)
            broken = lineage.violations(db, None, lineage.ChangedPart())
            assert any(promise in violation.promise for violation in broken), promise
    assert audit_lineage(workspace).violations == 0


def test_a_runs_check_skips_only_what_nothing_has_written_to(workspace, db, filled, monkeypatch):
    def violations():
        return audit_lineage(workspace, scope=INCIDENTS).violations

    assert violations() == 0
    feed(workspace, "feed_c", stix("Kite"))
    with monkeypatch.context() as patch:
        patch.setattr(lineage, "violations", lambda *_: pytest.fail("audited again"))
        assert violations() == 0
    db.execute("update entities set golden = '{\"country\": \"FR\"}' where type = 'victim'")
    assert violations() == violations() == 1
    resolve_group(workspace, INCIDENTS, rebuild=True)
    assert violations() == 0
    # A fault of the resolver's own.
    monkeypatch.setitem(VICTIM_POLICIES, "name", lambda facts: ("FR", facts[0][1]))
    load(workspace, "a", [claim("Birch Mills", country="DE")])
    resolve(workspace)
    assert violations() == violations() == 1


def test_a_groups_audit_leaves_other_groups_out(workspace, db, filled):
    db.execute("update entities set records = 9 where type = 'threat-actor'")
    assert [audit_lineage(workspace, scope=scope).violations for scope in (INCIDENTS, ACTORS, None)] == [0, 2, 2]


def test_only_what_changed_is_stamped(workspace, db, filled):
    last = value(db, "select max(changed_at) from entities")
    load(workspace, "a", [claim("Birch Mills")])
    resolve(workspace)
    assert column(db, "select title from entities where changed_at > %s", [last]) == ["Birch Mills"] * 2


def test_a_change_that_commits_later_is_stamped_later(workspace, db, filled):
    first, second = column(db, "select id from entities limit 2")
    with workspace.connect() as slow, workspace.connect() as quick, ThreadPoolExecutor(1) as thread:
        # It began first, and changes something only after a reader has seen the other's change.
        with slow.transaction():
            slow.execute("select now()")
            entities.mark_changed(quick, [first])
            seen = value(db, "select max(changed_at) from entities")
            entities.mark_changed(slow, [second])
            # Nor can a later stamp become visible before this one does.
            overtaking = thread.submit(entities.mark_changed, quick, [first])
            with pytest.raises(TimeoutError):
                overtaking.result(0.2)
        overtaking.result()
    assert column(db, "select id from entities where changed_at > %s order by changed_at", [seen]) == [second, first]
