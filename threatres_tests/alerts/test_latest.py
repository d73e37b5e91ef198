"""The newest incidents of watched suppliers, for the overview."""

import pytest

from threatres.alerts.store.latest import latest_supplier_incidents
from threatres_tests.alerts.scenario import days_ago
from threatres_tests.builders import claim


@pytest.mark.parametrize("limit", [1, 2, 3, 10])
def test_they_come_newest_first_whether_or_not_there_are_enough(scenario, limit):
    posts = [("Quillon Press", 3), ("Halden School", 1), ("Tessaro Mills", 40), ("Norvale Freight", 2)]
    scenario.after("index", *(claim(name, days_ago(days)) for name, days in posts))
    found = [event.supplier for event in latest_supplier_incidents(scenario.db, limit)]
    assert found == ["Norvale Freight", "Quillon Press", "Tessaro Mills"][:limit]
