"""The newest incidents of watched suppliers, for the overview."""

import pytest

from threatres.alerts.service.incidents import latest_supplier_incidents
from threatres.alerts.service.matches import catch_up
from threatres_tests.alerts.scenario import days_ago
from threatres_tests.builders import claim, load
from threatres_tests.web.client import text_of


@pytest.mark.parametrize("limit", [1, 2, 3, 10])
def test_they_come_newest_first_whether_or_not_there_are_enough(scenario, limit):
    posts = [("Quillon Press", 3), ("Halden School", 1), ("Tessaro Mills", 40), ("Norvale Freight", 2)]
    scenario.after("index", *(claim(name, days_ago(days)) for name, days in posts))
    found = [event.supplier for event in latest_supplier_incidents(scenario.db, limit)]
    assert found == ["Norvale Freight", "Quillon Press", "Tessaro Mills"][:limit]


def test_a_record_that_waits_for_a_resolve_is_among_them(scenario):
    scenario.after("index", claim("Quillon Press", days_ago(3)))
    load(scenario.workspace, "index", [claim("Tessaro Mills", days_ago(1))])
    catch_up(scenario.workspace)
    assert [found.supplier for found in latest_supplier_incidents(scenario.db, 5)] == ["Tessaro Mills", "Quillon Press"]


def test_the_overview_and_a_search_do_not_pass_over_a_record_that_has_just_arrived(scenario, client):
    load(scenario.workspace, "index", [claim("Tessaro Mills", days_ago(1))])
    assert "Records not yet resolved, and so in no incident: 1." in text_of(client.get("/search?q=tessaro"))
    assert "Tessaro Mills Hit" in text_of(client.get("/"))
