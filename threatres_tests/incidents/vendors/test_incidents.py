import json
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pytest

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.search import search_events
from threatres.incidents.store.stats import stats
from threatres.incidents.vendors import service
from threatres.incidents.vendors.store.incidents import list_vendor_incidents, show_vendor
from threatres.model.access import owner_at
from threatres.model.decisions import Decider
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.operations.service.redaction import redact
from threatres.organisations.model.listings import PRODUCT
from threatres.resolution.service.resolve import resolve_group
from threatres.store.database import column
from threatres_tests.builders import claim, load, resolve

NAMES = ["Aldervik", "Barnholt", "Corrowick", "Dalmere", "Elstonix", "Fennaford", "Galbrook", "Holdexa", "Isomont"]
DAY = "2024-02-07"


def filing(name, occurred=DAY, reported="2024-07-20", **fields):
    return {"name": name, "occurred": occurred, "reported": reported, **fields}


def publish(workspace, rows, source="filings", kind="notice", **terms):
    load(workspace, source, rows, kind=kind, **terms)
    resolve(workspace, accept=True)


def members(db, name, role):
    return [
        member.victim
        for incident in show_vendor(db, name).incidents
        for member in incident.members
        if member.role == role
    ]


def victims(db, text="", **filters):
    return [event.victim for event in search_events(db, EventFilter(text, **filters), 50).results]


def listed(db):
    return [(incident.vendor, incident.customers) for incident in list_vendor_incidents(db, 50).results]


@pytest.fixture
def quillon(workspace):
    """Two customers that name the vendor, its own filing, nine that only share the day, and one that does not."""
    named = [
        filing("Halden School (Quillon)", affected=1000),
        filing("Tarn Museum (Quillon, Inc.)", reported="2024-08-11", affected=300),
        filing("Quillon Inc", reported="2024-07-16", affected=5000),
    ]
    unnamed = [filing(f"{name} Trust", affected=10 + number) for number, name in enumerate(NAMES)]
    publish(workspace, [*named, *unnamed, filing("Ostrava Looms", "2024-02-09")])


def test_a_vendor_incident_has_its_period_its_members_and_no_one_counted_twice(db, quillon):
    (incident,) = show_vendor(db, "quillon").incidents
    assert (incident.first_day, incident.last_day) == (date(2024, 2, 7), date(2024, 8, 11))
    assert (incident.own_incidents, incident.customers, incident.inferred_customers) == (1, 2, 9)
    assert (incident.affected, incident.affected_by_vendor, incident.affected_by_customers) == (5000, 5000, 1300)
    assert incident.inferred_affected == sum(range(10, 19))
    customer = next(member for member in incident.members if member.role == "customer")
    assert [(evidence.text, evidence.source) for evidence in customer.evidence] == [
        ("Halden School (Quillon)", "filings")
    ]


def test_inferred_members_are_apart_in_filters_searches_and_counts(db, quillon):
    assert len(victims(db, vendor=("Quillon",))) == 2
    assert sorted(victims(db, inferred_vendor=("Quillon",))) == [f"{name} Trust" for name in NAMES]
    assert victims(db, "Quillon")[0] == "Quillon Inc" and len(victims(db, "Quillon")) == 3
    figures = stats(db)
    assert (figures.events_total, figures.vendor_incidents_total) == (13, 1)
    assert (figures.events_if_vendor_incidents_were_one, figures.events_if_inferred_were_one_too) == (11, 2)


def test_an_incident_found_by_its_name_and_its_vendor_is_listed_once_by_the_better(workspace, db, quillon):
    publish(
        workspace, [filing("North Quillon Academy", vendor="Quillon"), filing("Quillon Bakery", "2021-01-01")], "more"
    )
    found = victims(db, "Quillon")
    assert len(found) == 5 and (found[0], found[-1]) == ("Quillon Inc", "Quillon Bakery")


def test_nothing_is_inferred_once_the_day_is_usual_or_named_members_disagree(workspace, db, quillon):
    publish(workspace, [filing(f"{name} Bank via Ferrymark") for name in ("Wenlor", "Yarmont")], "other")
    assert members(db, "Quillon", "inferred") == []
    publish(workspace, [filing(f"{name}ley College (Quillon)") for name in NAMES], "more")
    assert len(members(db, "Quillon", "inferred")) == 9
    days = [date(2024, 1, 2) + timedelta(days=offset) for offset in range(25)]
    busy = [
        filing(f"{name}{'abcdefghijklmnopqrstuvwxy'[day.day - 2] * 4} Co", str(day)) for day in days for name in NAMES
    ]
    publish(workspace, busy, "busy")
    assert members(db, "Quillon", "inferred") == []


def test_a_bracket_counts_only_when_something_bears_it_out(workspace, db):
    publish(workspace, [filing("Halden School (Quillon)"), filing("Brindle Foods (Crispy Jack)")])
    assert listed(db) == []
    publish(workspace, [filing("Tarn Museum (Quillon)")], "later")
    assert listed(db) == [("Quillon", 2)]
    publish(workspace, [filing("Quillon (Ostrava Looms)")], "latest")
    assert listed(db) == [("Quillon", 3)]
    (own,) = (member for member in show_vendor(db, "Quillon").incidents[0].members if member.role == "own")
    assert own.filed_for == ["Ostrava Looms"]


def test_one_vendor_has_one_name_and_separate_breaches_stay_apart(workspace, db):
    said = "Its business associate, {}, was hacked.".format
    rows = [
        filing("Aldervik Labs", description=said("Quillon Recovery Agency")),
        filing("Barnholt Labs", description=said("Tarn Credit, Inc. d/b/a Quillon Recovery Agency (QRA)")),
        filing("Corrowick Labs", description=said("QRA")),
        filing("Dalmere Labs", description=said("Quillon")),
        filing("Elstonix Labs", "2019-03-03", "2019-05-01", description=said("Quillon Recovery Agency, LLC")),
        filing("Tarn Credit Inc"),
    ]
    publish(workspace, rows)
    assert listed(db) == [("Quillon Recovery Agency", 4), ("Quillon Recovery Agency", 1)]
    for name in ("QRA", "tarn credit", "Quillon Recovery"):
        assert len(victims(db, vendor=(name,))) == 5, name
    assert members(db, "QRA", "own") == ["Tarn Credit Inc"]


def test_a_product_belongs_to_its_maker_by_the_list_or_by_a_records_words(workspace, db):
    flaw = "Hackers exploited a vulnerability in {} to take files.".format
    rows = [
        filing("Halden School", description=flaw("SendVault")),
        filing("Tarn Museum", description="It is a victim of the SendVault attack."),
    ]
    publish(workspace, rows, kind="press")
    assert listed(db) == [("SendVault", 2)]
    load(workspace, "kev", [{"type": PRODUCT, "name": "SendVault Transfer", "maker": "Ferrymark"}])
    resolve(workspace)
    assert listed(db) == [("Ferrymark", 2)] and len(victims(db, vendor=("Ferrymark Software",))) == 2
    rows = [
        filing("Ostrava Looms", description=flaw("Ferrymark Software's SendVault")),
        filing("Brindle Water", description=flaw("Ferrymark's GridView")),
    ]
    publish(workspace, rows, "news", "press")
    assert listed(db) == [("Ferrymark Software", 3), ("Ferrymark Software", 1)]
    assert len(victims(db, vendor=("SendVault",))) == 3 and len(victims(db, vendor=("Ferrymark",))) == 4


def test_a_flaw_that_is_named_after_a_listed_maker_counts(workspace, db):
    load(workspace, "kev", [{"type": PRODUCT, "name": "Gateway", "maker": "Ferrymark"}])
    flaw = "Hackers got in by exploiting the {} code injection vulnerability.".format
    rows = [filing("Halden School", description=flaw("Ferrymark")), filing("Tarn Museum", description=flaw("ShellRot"))]
    publish(workspace, rows, kind="press")
    assert listed(db) == [("Ferrymark", 1)]


def test_what_really_names_a_text_comes_before_look_alikes(workspace, db):
    load(workspace, "leaks", [claim("Sendvalt Movers"), claim("Gridviev Farms")])
    rows = [filing("Halden School via SendVault"), filing("Tarn Museum", description="It stopped using GridView.")]
    publish(workspace, rows)
    assert victims(db, "SendVault") == ["Halden School via SendVault"]
    assert victims(db, "GridView") == ["Tarn Museum", "Gridviev Farms"]


def test_an_unknown_vendor_is_refused_and_a_victim_is_shown_as_having_no_named_customers(db, quillon):
    with pytest.raises(Refusal, match="no vendor 'Ferrymark'; choose from Quillon"):
        victims(db, vendor=("Ferrymark",))
    with pytest.raises(NotFound):
        show_vendor(db, "Ferrymark")
    looms = show_vendor(db, "Ostrava Looms")
    assert (looms.incidents, [event.victim for event in looms.other_incidents]) == ([], ["Ostrava Looms"])


def test_a_later_run_reads_only_changed_records_and_marks_the_incidents_that_gain_a_vendor(workspace, db, monkeypatch):
    publish(workspace, [filing("Halden School (Quillon)"), filing("Brindle Water via Ferrymark")])
    before = db.execute("select max(changed_at) from entities").fetchone()[0]
    read, real = [], service.read_vendors
    monkeypatch.setattr(service, "read_vendors", lambda report, name: read.append(report.name) or real(report, name))
    publish(workspace, [filing("Tarn Museum (Quillon)")], "later")
    assert read == ["Tarn Museum (Quillon)"]
    assert sorted(victims(db, changed_since=before)) == ["Halden School (Quillon)", "Tarn Museum (Quillon)"]


def test_updates_give_what_a_whole_run_gives(workspace, db):
    random = Random(1)
    titles = ["{c} (Quillon)", "Quillon ({c})", "{c} via Quillon Data", "Quillon", "{c}", "Ferrymark obo {c}"]
    days = [DAY, DAY, "2024-05-20", "2022-03-03"]

    def stored():
        return sorted(column(db, "select m::text from vendor_members m"))

    for _ in range(4):
        rows = [
            filing(random.choice(titles).format(c=f"{name} Trust"), random.choice(days), key=name)
            for name in random.sample(NAMES, 5)
        ]
        publish(workspace, rows)
        updated = stored()
        resolve_group(workspace, INCIDENTS, accept=True, rebuild=True)
        assert updated == stored() and updated


def test_a_reader_learns_nothing_of_a_vendor_from_a_hidden_source(workspace):
    load(workspace, "filings", [filing(f"{name} Trust") for name in NAMES], kind="notice")
    load(workspace, "news", [filing("Brindle Water via Ferrymark", "2021-03-03")], kind="notice")
    secret = [
        filing("Halden School via Quillon"),
        filing("Tarn Museum via Quillon"),
        *(filing(f"{name} Mill via Ferrymark Secretive", "2021-03-03") for name in ("Wenlor", "Yarmont")),
    ]
    publish(workspace, secret, "partner", tlp=Tlp.AMBER)
    with workspace.connect() as db:
        assert listed(db) == [("Ferrymark", 3), ("Quillon", 2)]
        assert members(db, "Quillon", "inferred") == []
    with workspace.connect(owner_at(Tlp.GREEN)) as db:
        assert listed(db) == [("Ferrymark", 1)]
        for name in ("Quillon", "Ferrymark Secretive"):
            with pytest.raises(Refusal):
                victims(db, vendor=(name,))


def test_a_redaction_removes_what_was_read_from_the_record_at_once(workspace, db):
    said = "Its vendor, Quillon, lost the file of Pat Example."
    publish(workspace, [filing("Halden School", description=said), filing("Tarn Museum (Quillon)")], "hhs_ocr")
    (record,) = column(db, "select record_id from vendor_members where evidence like '%Pat Example%'")
    redact(workspace, record, ["description"], Decider("tester", "asked to"), discard=True)
    left = "select m::text from vendor_members m union all select m::text from vendor_mentions m"
    assert not any("Pat Example" in row for row in column(db, left))
    resolve(workspace, accept=True)
    assert listed(db) == []


def test_commands_routes_and_pages_show_it(cli, client, quillon):
    assert "Quillon  2024-02-07  2024-08-11  2          9         5,000" in cli("vendors", "list").out
    shown = cli("vendors", "show", "Quillon").out
    assert (
        "The vendor states 5,000 people, and its named customers 1,300" in shown and "Halden School (Quillon)" in shown
    )
    document = json.loads(cli("vendors", "show", "Quillon", "--json").out)
    assert client.get("/api/v1/vendors/Quillon").json()["incidents"] == document["incidents"]
    assert client.get("/api/v1/vendors?min_customers=3").json()["total"] == 0
    assert client.get("/api/v1/vendors/20/20 Nobody").status_code == 404
    assert 'href="/vendors/Quillon#' in client.get("/vendors").text
    assert "Inferred customers" in client.get("/vendors/Quillon").text
    event_of = {member["role"]: member["event_id"] for member in document["incidents"][0]["members"]}
    assert "It came through" in client.get(f"/events/{event_of['customer']}").text
    assert "It probably came through" in client.get(f"/events/{event_of['inferred']}").text


def test_exports_carry_vendors_under_the_sharing_rules(workspace, cli, tmp_path):
    load(workspace, "filings", [filing("Halden School via Quillon"), filing("Tarn Museum")], kind="notice")
    hearsay = filing("Tarn Museum", description="It was hit through its payroll vendor, Ferrymark, last winter.")
    publish(workspace, [hearsay], "news", "press", redistributable=False)
    for name in ("all.json", "all.csv", "all.stix.json"):
        cli("export", "-o", tmp_path / name)
    cli("export", "--format", "misp", "-o", tmp_path / "feed")
    events = {event["vendors"][0]: event for event in json.loads((tmp_path / "all.json").read_text())["events"]}
    assert {record["source"]: record["vendor"] for record in events["Ferrymark"]["observations"]} == {
        "filings": None,
        "news": "Ferrymark",
    }
    assert "Ferrymark" in (tmp_path / "all.csv").read_text()
    bundle, feed = (tmp_path / "all.stix.json").read_text(), "".join(map(Path.read_text, (tmp_path / "feed").iterdir()))
    assert '"Quillon (vendor)"' in bundle and '"related-to"' in bundle and '"value":"Quillon"' in feed
    assert "Ferrymark" not in bundle + feed
