import pytest

from threatres.incidents.store.stats import stats
from threatres.model.access import User, owner_at
from threatres.model.errors import NotFound
from threatres.model.ids import record_id
from threatres.model.markings import Tlp
from threatres.review.service.explain import explain
from threatres.store.clearance import reading_as
from threatres.store.database import column
from threatres_tests.builders import claim, load, resolve

ID = {key: record_id(source, key) for source, keys in {"a": "1234", "b": "5", "secret": "6"}.items() for key in keys}


@pytest.fixture
def stored(workspace):
    first = claim("Norvale Freight", "2024-03-04T10:11:12")
    late, other = claim("Norvale Freight", "2024-05-01"), claim("Tarn Dental", "2024-06")
    load(workspace, "a", [first | {"key": "1"}, late | {"key": "2"}, other | {"key": "3"}, claim("Unknown", key="4")])
    load(workspace, "b", [first | {"key": "5", "name": "Norvalle Freight"}])
    load(workspace, "secret", [claim("Oakhollow Mills", "", key="6")], tlp=Tlp.AMBER)
    resolve(workspace)
    return workspace


def test_a_declined_merge_is_stored_as_a_link_with_its_reason(stored, db):
    assert db.execute("select entity_type, type, reason from links order by type").fetchall() == [
        ("event", "declined", "58 days apart, beyond the window of 30"),
        ("event", "relisted", "claimed by nightjar, and by it again 58 days later"),
    ]


def test_explain(stored, db, cli):
    def verdicts(left, right):
        found = explain(stored, db, ID.get(left, left), ID.get(right, right)).verdicts
        return [(verdict.type, verdict.merged, verdict.reason) for verdict in found]

    assert verdicts("1", "5") == [("victim", True, "typo"), ("event", True, "name_window")]
    assert verdicts("2", "1")[1] == ("event", False, "58 days apart, beyond the window of 30")
    assert "neither their names" in verdicts("1", "3")[0][2]
    assert "is skipped: placeholder name" in verdicts("1", "4")[0][2]
    events = column(db, "select id from events order by date")
    assert verdicts(*events[:2])[1] == verdicts("2", "1")[1]
    assert "both posted by nightjar at 2024-03-04T10:11:12" in cli("explain", ID["1"], ID["5"]).out
    assert "is not an id" in cli("explain", "x", ID["5"]).err
    with pytest.raises(NotFound), stored.connect(User("reader", clearance=Tlp.GREEN)) as green:
        explain(stored, green, ID["1"], ID["6"])


def test_stats_are_measured_when_asked(stored, db, cli):
    load(stored, "a", [claim("Brisk Couriers")])
    figures = cli("stats", "--json").json
    assert figures.pop("measured_at")
    assert "would be 3 if every doubtful merge were accepted" in figures.pop("caveats")[0]
    assert figures == {
        "observations_total": 7,
        "observations_unresolved": 1,
        "events_total": 4,
        "events_if_declined_were_merged": 3,
        "vendor_incidents_total": 0,
        "events_if_vendor_incidents_were_one": 4,
        "events_if_inferred_were_one_too": 4,
        "victims_total": 3,
        "records_per_event": 1.25,
        "events_per_victim": 1.33,
        "at_midnight_percent": 50,
        "on_first_of_month_percent": 50,
        "date_precision_percent": {"second": 25, "day": 25, "month": 25, "year": 0, "undated": 25},
        "single_source_percent": 75,
        "single_independent_source_percent": 100,
        "bulk_loads": [],
    }
    with reading_as(db, owner_at(Tlp.GREEN)):
        cleared = stats(db)
    assert [cleared.observations_total, cleared.events_total, cleared.victims_total] == [6, 3, 2]


def test_stats_of_an_empty_store(workspace, cli):
    assert "Nothing here verifies" in cli("stats").out
