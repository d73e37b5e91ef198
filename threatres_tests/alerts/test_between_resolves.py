"""A supplier keeps its matches whichever others are matched with it, and while records wait to be resolved."""

import pytest

from threatres.alerts.service.dismissals import dismiss_match
from threatres.alerts.service.matches import audit_recomputation, catch_up
from threatres.model.decisions import Decider
from threatres.model.groups import INCIDENTS
from threatres.operations.service.redaction import redact
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, load_listings, resolve_with_ties

SUBSIDIARY = "Wexbury Kilnworks"
IN_THE_FAMILY = [("Quillon Press", SUBSIDIARY)]


def shown(scenario):
    assert not audit_recomputation(scenario.workspace, INCIDENTS)
    return sorted({(match.supplier, match.victim) for match in scenario.matches()})


@pytest.fixture
def family(scenario):
    listing = Listing(SUBSIDIARY, websites=["wexbury.com"], ties=[StatedTie(Relation.PARENT, "Quillon Press")])
    load_listings(scenario.workspace, "ror", {"wexbury": listing, "other": Listing("Zedmoor Institute")})
    resolve_with_ties(scenario.workspace)
    return scenario


def test_a_relatives_new_record_alerts_while_the_result_is_held(family, holding):
    holding(True)
    assert len(family.after("index", claim(SUBSIDIARY))) == 1
    assert shown(family) == IN_THE_FAMILY


@pytest.mark.parametrize("keys", ["a", "ab"])
def test_a_held_revision_takes_none_of_a_relatives_records_away(family, holding, keys):
    rows = [claim(SUBSIDIARY, f"202{year}-03-01", key=key) for year, key in enumerate(keys)]
    family.after("index", *rows)
    holding(True)
    for row in rows:
        assert family.after("index", row | {"description": "Data was published."}) == []
        assert shown(family) == IN_THE_FAMILY
        assert len(column(family.db, "select distinct unnest(records) from supplier_matches")) == len(keys)


def test_a_relative_returns_once_its_redacted_listing_is_indexed_again(family):
    family.after("index", claim(SUBSIDIARY))
    record = value(family.db, "select record_id from listings order by seq limit 1")
    redact(family.workspace, record, ["websites"], Decider("ann"), discard=True)
    catch_up(family.workspace)
    resolve_with_ties(family.workspace)
    assert shown(family) == IN_THE_FAMILY


def test_a_record_that_goes_back_to_its_earlier_name_is_matched_at_once(scenario):
    scenario.after("index", claim("Quillon Press", key="a"))
    scenario.after("index", claim(SUBSIDIARY, key="a"), claim("Ostrava Looms", key="b"))
    load(scenario.workspace, "index", [claim("Quillon Press", key="a")])
    catch_up(scenario.workspace)
    assert shown(scenario) == [("Quillon Press", "Quillon Press")]


@pytest.mark.parametrize("is_listed_first", [True, False])
def test_a_dismissal_does_not_pass_to_another_supplier_of_the_same_domain(scenario, is_listed_first):
    header, freight, shipping = "name,domain\n", "Norvale Freight,norvale.io\n", "Norvale Shipping,norvale.io\n"
    scenario.watch(header + shipping + (freight if is_listed_first else ""))
    scenario.after("index", claim("Norvale Freight", domain="norvale.io"))
    dismiss_match(scenario.workspace, "suppliers", scenario.matches()[0].id, "Norvale Shipping")
    for sheet in (shipping + freight, *([freight] if is_listed_first else [])):
        scenario.watch(header + sheet)
        assert shown(scenario) == [("Norvale Freight", "Norvale Freight")]
