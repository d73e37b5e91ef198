import pytest

from threatres.model.markings import Tlp
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.threats.helpers import feed, stix


@pytest.mark.parametrize(("tlp", "events"), [(Tlp.CLEAR, 1), (Tlp.AMBER, 2)])
def test_a_public_feeds_alias_joins_a_report_to_the_groups_claim(workspace, db, tlp, events):
    load(workspace, "leaks", [claim("Norvale Freight")])
    load(workspace, "news", [claim("Norvale Freight", actor="Velvet Gale")], kind="press")
    assert resolve(workspace).figures["events_total"] == 2

    feed(workspace, "intel", stix("Nightjar", "Velvet Gale"), tlp=tlp)
    assert not resolve(workspace).held_because
    assert value(db, "select count(*) from events") == events
