"""Matching only the suppliers that a change reaches gives what matching them all would."""

import os
from contextlib import suppress
from random import Random

import pytest

from threatres.alerts.service import matches
from threatres.alerts.service.watchlists import import_watchlist
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS, ORGANISATIONS
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.resolution.service.resolve import audit_recomputation, resolve_group
from threatres.review.service import ties
from threatres.screening.rules import index
from threatres.store.database import column
from threatres_tests.builders import claim, load, load_listings, resolve
from threatres_tests.incidents.incremental.histories import BRANDS, TRADES, History

HISTORIES, STEPS = int(os.environ.get("RANDOM_HISTORIES", 1)), 10


@pytest.fixture
def matched(monkeypatch):
    """The labels of the suppliers that have been matched."""
    labels, matcher = [], matches.SupplierMatcher

    def noting(db, suppliers):
        labels.extend(supplier.label for supplier in suppliers)
        return matcher(db, suppliers)

    monkeypatch.setattr(matches, "SupplierMatcher", noting)
    return labels


def invent_sheet(random):
    rows = []
    for brand in BRANDS:
        for trade in random.sample(TRADES, 2):
            name = random.choice(
                (f"{brand} {trade}", f"{brand} {trade}", brand, f"{brand[:-1]}x {trade}", f"Coastal {brand}")
            )
            domain = random.choice(("", "", f"{brand.lower()}.com"))
            rows.append(f"{name},{domain},{random.choice(('',) * 7 + (random.choice(BRANDS),))}")
    return "\n".join(["name,domain,parent", *rows]).encode()


def change_ties(workspace, db, random):
    brand, other = random.sample(BRANDS, 2)
    name = f"{brand} {random.choice(TRADES)}"
    if random.random() < 0.6:
        row = claim(f"{name}, a subsidiary of {other}", key=str(random.randrange(3)))
        load(workspace, "index_a", [row])
    else:
        one, another = random.sample(column(db, "select id from entities where type = 'victim' order by 1"), 2)
        with suppress(Refusal):
            ties.tie(db, one, Relation.PARENT, random.choice((another, name)), Decider("ann"))


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_any_history_of_records_ties_and_decisions(workspace, db, matched, monkeypatch, seed):
    monkeypatch.setattr(index, "MOST_NAMES_COUNTED", 5)
    history, random = History(workspace, db, seed), Random(seed)
    history.start(records_per_source=4 + seed % 3 * 4)
    listed = {
        brand: Listing(brand, websites=[f"{brand.lower()}.com"], ties=[StatedTie(Relation.PARENT, f"{other} Freight")])
        for brand, other in zip(BRANDS[:4], BRANDS[4:], strict=False)
    }
    load_listings(workspace, "ror", listed)
    resolve_group(workspace, ORGANISATIONS)
    resolve(workspace)
    import_watchlist(workspace, "suppliers", invent_sheet(random))
    watched, partial_runs = len(matched), 0
    for step in range(STEPS):
        history.step()
        if random.random() < 0.3:
            change_ties(workspace, db, random)
        stages = [normalize_observations, lambda _: resolve_group(workspace, ORGANISATIONS)]
        random.shuffle(stages)
        for stage in (*stages, lambda _: resolve(workspace, accept=True)):
            matched.clear()
            stage(workspace)
            with matches.watchlist_transaction(workspace) as owner:
                matches.refresh_matches(owner)
            partial_runs += 0 < len(matched) < watched
            assert not matches.audit_recomputation(workspace, INCIDENTS), f"step {step}"
    assert partial_runs > STEPS / 2


@pytest.mark.parametrize(
    ("row", "reached"),
    [
        (claim("Wexbury Kilnworks"), []),
        (claim("Quillon Press Ltd"), ["Quillon Press"]),
        (claim("Tesasro Mills"), ["Tessaro Mills"]),
        (claim("Tes**ro M*lls"), ["Tessaro Mills"]),
        (claim("Wexbury Kilnworks", domain="norvale.io"), ["Norvale Freight"]),
        (claim("Wexbury on behalf of Norvale Freight"), ["Norvale Freight"]),
    ],
)
def test_a_new_record_reaches_only_the_suppliers_that_it_may_concern(scenario, matched, row, reached):
    scenario.after("index", row)
    assert sorted(set(matched)) == reached == [match.supplier for match in scenario.matches()]


def test_a_merge_reaches_only_the_suppliers_of_its_victims(scenario, matched):
    scenario.after("index", claim("Quillon Press"), claim("Tessaro Mills"), claim("Wexbury Kilnworks", "2023-01-05"))
    matched.clear()
    scenario.decide("victim", "same", "Quillon Press", "Wexbury Kilnworks")
    assert matched == ["Quillon Press"]


def test_a_waiting_record_that_is_then_set_aside_reaches_its_supplier(scenario):
    load(scenario.workspace, "index", [claim("Quillon Press", not_a_victim="spam list")])
    matches.catch_up(scenario.workspace)
    assert [match.status for match in scenario.matches()] == ["hit"]
    resolve(scenario.workspace)
    assert [match.status for match in scenario.matches()] == ["possible"]


def test_a_merge_is_noticed_after_the_clock_was_set_back(scenario):
    scenario.after("index", claim("Quillon Press"), claim("Wexbury Kilnworks", "2023-01-05"))
    scenario.db.execute("update entities set changed_at = changed_at + interval '1 day'")
    scenario.run()
    scenario.decide("victim", "same", "Quillon Press", "Wexbury Kilnworks")
    assert column(scenario.db, "select cardinality(records) from supplier_matches") == [2]


def test_the_audit_finds_a_missed_match_and_a_rebuild_mends_it(scenario, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(matches.lookups, "read", lambda _: {})
        scenario.after("index", claim("Quillon Press"))
    assert audit_recomputation(scenario.workspace, INCIDENTS).differing_rows == {"suppliers": 1}
    assert scenario.matches() == []
    resolve_group(scenario.workspace, INCIDENTS, rebuild=True)
    assert [match.supplier for match in scenario.matches()] == ["Quillon Press"]
