"""The overview's figures come from stored counts, which must always equal a count of the rows themselves."""

from dataclasses import replace
from datetime import date

import pytest

from threatres.incidents.model.filters import EventFilter, Sort
from threatres.incidents.store import bulk_loads
from threatres.incidents.store.overview import event_counts, whats_new
from threatres.incidents.store.search import search_events
from threatres.incidents.store.stats import stats
from threatres.model.access import owner_at
from threatres.model.decisions import Decider
from threatres.model.markings import Tlp
from threatres.operations.service.redaction import redact
from threatres.store.clearance import reading_as
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.incidents.incremental.histories import History

TODAY = date(2024, 3, 6)
EMPTY_THE_TABLES = "delete from threatres.event_tallies; delete from threatres.bulk_loads"


@pytest.fixture(autouse=True)
def small_loads(monkeypatch):
    monkeypatch.setattr(bulk_loads, "_FEWEST_NAMES", 2)


def figures(db):
    return event_counts(db), replace(stats(db), measured_at=None), whats_new(db, TODAY)


def counted_afresh(db):
    with db.transaction(force_rollback=True):
        db.execute(EMPTY_THE_TABLES)
        return figures(db)


def loads(db):
    return [(found.source, found.actor, found.names) for found in stats(db).bulk_loads]


def test_they_follow_any_history_of_records_and_decisions(workspace, db):
    history = History(workspace, db, seed=1)
    history.start(records_per_source=12)
    for step in range(15):
        resolve(workspace, accept=True)
        assert value(db, "select sum(events) from event_tallies where tally = 'date'") == stats(db).events_total
        assert stats(db).victims_total == value(db, "select count(*) from entities where type = 'victim'")
        assert figures(db) == counted_afresh(db), f"step {step}"
        history.step()
        unresolved = """select count(*), count(*) filter (where seq > (select max(last_observation) from resolves
            where scope = 'incidents')) from current_observations where type = 'report'"""
        assert (stats(db).observations_total, stats(db).observations_unresolved) == db.execute(unresolved).fetchone()


def test_a_bulk_load_grows_moves_and_ends(workspace, db):
    rows = [claim(name, key=name) for name in ("Harrowgate Mills", "Brindle Weavers", "Quillon Clinic")]
    others = [claim(name, actor="kestrel") for name in ("Tarn Foundry", "Norvale Freight")]
    kestrel = ("index", "kestrel", 2)
    for arriving, expected in (
        ([*others, *rows[:2]], [kestrel, ("index", "nightjar", 2)]),
        (rows[2:], [("index", "nightjar", 3), kestrel]),
        # A second post of a name adds nothing, and the name still counts when one of its posts moves.
        ([rows[0] | {"key": "again"}], [("index", "nightjar", 3), kestrel]),
        ([rows[0] | {"key": "again", "reported": "2022-06-01"}], [("index", "nightjar", 3), kestrel]),
        ([row | {"reported": f"2023-0{month}-01"} for month, row in enumerate(rows[1:], 1)], [kestrel]),
    ):
        load(workspace, "index", arriving)
        resolve(workspace, accept=True)
        assert loads(db) == expected and value(db, "select count(*) from bulk_loads") == len(expected)


def test_a_redaction_reaches_a_bulk_load(workspace, db):
    load(workspace, "ransomwatch", [claim("Harrowgate Mills"), claim("Brindle Weavers")])
    resolve(workspace)
    assert loads(db) == [("ransomwatch", "nightjar", 2)]
    record = value(db, "select record_id from observations limit 1")
    redact(workspace, record, ["actor"], Decider("admin", "asked"), discard=True)
    assert loads(db) == []


def test_a_store_from_before_the_tables_fills_them_at_its_next_change(workspace, db):
    load(workspace, "index", [claim("Harrowgate Mills"), claim("Brindle Weavers")])
    resolve(workspace)
    db.execute(f"{EMPTY_THE_TABLES}; delete from report_bookmarks where step = 'normalize'")
    load(workspace, "index", [claim("Quillon Clinic", "2022-01-01", "kestrel")])
    resolve(workspace, accept=True)
    assert value(db, "select sum(events) from event_tallies where tally = 'actor'") == 3
    assert value(db, "select names from bulk_loads") == 2


def test_each_clearance_counts_only_what_it_sees(workspace, db):
    load(workspace, "open", [claim("Harrowgate Mills"), claim("Tarn Foundry", "2024-02-20")])
    load(workspace, "partner", [claim("Harrowgate Mills", country="GB"), claim("Quillon Clinic")], tlp=Tlp.AMBER)
    resolve(workspace)

    def seen_at(clearance):
        with reading_as(db, owner_at(clearance)):
            counts, totals, new = figures(db)
        countries = [country.name for country in counts.by_field["country"]]
        return totals.events_total, countries, [total.events for total in new.totals], len(totals.bulk_loads)

    assert seen_at(Tlp.AMBER) == seen_at(Tlp.RED) == (3, ["GB"], [2, 3, 3], 1)
    assert seen_at(Tlp.GREEN) == (2, [], [1, 2, 2], 0)
    db.execute("update sources set tlp = 'red' where name = 'partner'")
    assert seen_at(Tlp.AMBER) == seen_at(Tlp.GREEN)


def test_what_is_new_agrees_with_the_searches_that_it_links_to(workspace, db):
    dates = {"Harrowgate": "2024-03-01", "Brindle": "2024-03", "Quillon": "2024", "Tarn": "2023-03", "Belmora": ""}
    rows = [claim(name, day, affected=size * 100 or None) for size, (name, day) in enumerate(dates.items())]
    load(workspace, "index", rows)
    resolve(workspace)
    new = whats_new(db, TODAY)
    for recent in new.totals:
        assert recent.events == search_events(db, EventFilter(since=recent.since, until=TODAY), 1).total
    largest = search_events(db, EventFilter(sort=Sort.AFFECTED, since=new.largest_since), 9).results
    assert new.largest == [event for event in largest if event.affected] != []
