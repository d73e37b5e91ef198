"""A newly seen record is told, whatever resolution, a hold or a dismissal makes of it, and without noise."""

import pytest

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.dismissals import restore_match
from threatres.alerts.service.report import supplier_report
from threatres.alerts.service.standings import watchlist_standing
from threatres.alerts.service.watchlists import edit_watchlist, import_watchlist, preview_import, set_channels
from threatres.alerts.wording.standings import relation_label, verdict
from threatres.channels.service.outbox import drain
from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.store.database import value
from threatres_tests.alerts.scenario import DIGEST, NEW, SHEET, changes, days_ago, filing, others
from threatres_tests.builders import claim, load, resolve

TODAY = days_ago(0)


def test_a_claim_is_told_though_resolution_joins_it_to_an_old_one(scenario):
    scenario.after("index", claim("Norvale Freight", days_ago(931)))
    load(scenario.workspace, "index", [claim("NORVALE FREIGHT", TODAY), *others(25, TODAY)])
    [alert] = scenario.decide("event", "same", "Norvale Freight", "NORVALE FREIGHT")
    assert changes([alert]) == [NEW] and alert.data["date"] == TODAY
    assert "has 26 names on that day" in str(alert.lines) and "may be a new one" in str(alert.lines)


def test_the_first_claim_on_a_filed_incident_is_told_with_its_own_date_and_type(scenario):
    theft = filing("Quillon Press LLC", occurred="2023-07-10", reported="2023-08-01", cause="Theft", affected=1200)
    [first] = scenario.after("registry", theft | {"data_types": ["Social Security number"]})
    assert {"Type: lost or stolen", "Affected: 1,200 people"} < set(first.lines) and first.data["data_types"]
    load(scenario.workspace, "index", [claim("Quillon Press", "2024-01-15")])
    [alert] = scenario.decide("event", "same", "Quillon Press LLC", "Quillon Press")
    assert "Nightjar claims" in alert.title
    assert (alert.data["date"], alert.data["incident_type"], alert.data["affected"]) == (
        "2024-01-15",
        "ransomware",
        None,
    )


def test_a_claim_that_a_merge_brings_into_a_told_incident_is_told(scenario):
    scenario.after("registry", filing("Quillon Press"))
    assert scenario.after("index", claim("Harbin Tools", "2024-03-10")) == []
    [digest] = scenario.decide("event", "same", "Quillon Press", "Harbin Tools")
    assert [(item["change"], item["actor"]) for item in digest.data["items"]] == [("new", "nightjar")]


def test_a_row_that_is_overwritten_with_a_later_claim_is_told_again(scenario):
    [first] = scenario.after("index", claim("Quillon Press", "", key="1"))
    [second] = scenario.after("index", claim("Quillon Press", "2024-03-01", key="1"))
    assert scenario.after("index", claim("Quillon Press", "2024-03-04", key="1", country="FR")) == []
    [third] = scenario.after("index", claim("Quillon Press", TODAY, key="1"))
    assert changes([first, second, third]) == [NEW] * 3


@pytest.mark.parametrize("dismissed", [claim("Norvale"), claim("Norvale Logistics", domain="norvale.io")])
def test_a_dismissal_does_not_cover_the_suppliers_own_name(scenario, dismissed):
    scenario.after("index", dismissed)
    scenario.dismiss(dismissed["name"])
    load(scenario.workspace, "index", [claim("Norvale Freight", "2024-03-02")])
    [alert] = scenario.decide("victim", "same", dismissed["name"], "Norvale Freight")
    assert alert.title == 'Supplier Norvale Freight: Nightjar claims to have breached "Norvale Freight"'


def test_a_merge_with_a_dismissed_victim_takes_no_match_away(scenario):
    names = "Quillon Press Europe", "Quillon Press Asia"
    scenario.after("index", claim(names[0], "2021-01-01"), claim(names[1], actor="shrike"))
    scenario.decide("victim", "different", *names)
    scenario.dismiss(names[0])
    assert scenario.decide("victim", "same", *names) == []
    assert [(match.victim, match.events) for match in scenario.matches()] == [(names[1], 1)]


def test_a_dismissal_survives_a_respelling_and_ends_when_the_supplier_takes_its_name(scenario):
    scenario.after("index", claim("Tessaro Mills Europe"))
    scenario.dismiss("Tessaro Mills Europe")
    for spelling in ("Tessaro", "Tessaro Mills"):
        scenario.watch(SHEET.replace("Tessaro Mills", spelling))
        assert (scenario.matches(), scenario.run()) == ([], [])
        assert value(scenario.db, "select count(*) from supplier_matches where dismissed <> '{}'") == 1
    scenario.watch(SHEET.replace("Tessaro Mills", "Tessaro Mills Europe"))
    assert [match.status for match in scenario.matches()] == ["hit"]


def test_restoring_a_dismissal_sends_no_old_claim_as_new(scenario):
    scenario.after("index", claim("Quillon Press", "2021-01-01"))
    dismissal = scenario.dismiss("Quillon Press")
    assert scenario.after("index", claim("Quillon Press", "2022-01-01")) == []
    restore_match(scenario.workspace, "suppliers", dismissal.id)
    [digest] = scenario.run()
    assert changes([digest]) == [DIGEST] and [item["date"] for item in digest.data["items"]] == ["2022-01-01"]


def test_new_records_are_told_during_a_hold_and_not_again_after_it(scenario, holding, channels, received):
    scenario.workspace = channels(soc="webhook")
    set_channels(scenario.workspace, "suppliers", ["soc"])
    scenario.after("index", claim("Tessaro Mills", key="1"))
    holding(True)
    assert changes(scenario.after("index", claim("Quillon Press"), claim("Harbin Tools", key="1"))) == [NEW]
    assert scenario.after("mirror", claim("Quillon Press", "2024-03-02")) == []
    assert "waiting" in raise_alerts(scenario.workspace).figures.held
    holding(False)
    resolve(scenario.workspace, accept=True)
    assert changes(scenario.alert()) == [("correction", "void")]
    drain(scenario.workspace)
    assert [body["type"] for body in received("soc")] == ["incident", "incident", "operations", "correction"]
    assert "a result is held" in received("soc")[2]["title"]


def test_a_dismissal_holds_during_a_hold(scenario, holding):
    scenario.after("index", claim("Quillon Press", "2021-01-01"))
    scenario.dismiss("Quillon Press")
    holding(True)
    [alert] = scenario.after("index", claim("Quillon Press", TODAY, "shrike"), claim("Tessaro Mills", TODAY))
    assert alert.data["victim"] == "Tessaro Mills"


def test_a_supplier_is_told_of_its_vendor_and_a_vendor_of_its_customers(scenario):
    [alert] = scenario.after("registry", filing("Quillon Press", vendor="Brindle Payroll"))
    assert "Came through its vendor: Brindle Payroll" in alert.lines and alert.data["vendors"] == ["Brindle Payroll"]
    [alert] = scenario.after("registry", filing("Harbin Tools", vendor="Tessaro Mills"))
    assert alert.title == 'Through supplier Tessaro Mills: a filing reports a breach at "Harbin Tools"'
    assert alert.data["suppliers"] == [{"name": "Tessaro Mills", "status": "possible", "relation": "through it"}]


def test_history_ends_when_a_list_a_supplier_or_a_channel_is_added(workspace, db, channels):
    workspace = channels(soc="webhook", late="webhook")
    load(workspace, "index", [claim("Quillon Press", "2021-01-01"), claim("Tessaro Mills", "2021-01-01")])
    import_watchlist(workspace, "suppliers", b"Quillon Press\n", channels=["soc"])
    load(workspace, "index", [claim("Quillon Press", "2022-01-01")])
    import_watchlist(workspace, "suppliers", b"Quillon Press\nTessaro Mills\n", channels=["soc", "late"])
    load(workspace, "first_load", [claim("Tessaro Mills", TODAY)])
    resolve(workspace)
    assert value(db, "select count(*) from watchlist_events") == 4
    told = {"soc": [], "late": [], "": []}
    for raised in raise_alerts(workspace).messages:
        told[raised.channel].append(raised.message.data.get("date") or raised.message.data["hits"])
    assert told == {"": [TODAY, "2022-01-01", 2], "soc": [TODAY, "2022-01-01", 2], "late": [TODAY, 3]}


def test_a_flood_of_fresh_hits_is_one_digest_that_names_every_supplier_first(scenario):
    claims = [row | {"actor": f"group{number}"} for number, row in enumerate(others(60, TODAY))]
    scenario.watch("\n".join(["name", *(row["name"] for row in claims)]))
    [digest] = scenario.after("index", *claims)
    assert digest.title.startswith("Digest of new alerts for the watchlist suppliers (hits: 60")
    assert all(row["name"] in " ".join(digest.lines[:4]) for row in claims)


def test_a_bulk_load_is_one_digest_and_swallows_no_other_claim(scenario, cli):
    loaded = [claim("Quillon Press", TODAY), claim("Tessaro Mills", TODAY), *others(30, TODAY)]
    alert, digest = scenario.after("index", *loaded, claim("Norvale Freight", TODAY, "shrike"))
    assert changes([alert, digest]) == [NEW, DIGEST] and "one of 32 names loaded at once" in digest.lines[0]
    assert cli("stats", "--json").json["bulk_loads"] == [
        {"source": "index", "actor": "nightjar", "day": TODAY, "names": 32}
    ]


def test_a_merge_that_firms_up_many_incidents_is_one_digest(scenario):
    scenario.after("index", *(claim("Quillon Press Europe", f"{year}-01-01") for year in range(2015, 2022)))
    scenario.after("index", claim("Quillon Press", actor="shrike"))
    scenario.decide("victim", "different", "Quillon Press", "Quillon Press Europe")
    [digest] = scenario.decide("victim", "same", "Quillon Press", "Quillon Press Europe")
    assert [item["change"] for item in digest.data["items"]] == ["firmer"] * 7


def test_an_old_date_is_given_with_the_day_it_was_first_seen(scenario):
    old, recent = scenario.after("index", claim("Quillon Press", days_ago(365)), claim("Tessaro Mills", TODAY))[::-1]
    assert f"Date: posting {days_ago(365)}; first seen {TODAY}" in old.lines
    assert f"Date: posting {TODAY}" in recent.lines


def test_a_family_has_its_own_wording_and_can_be_turned_off(scenario):
    scenario.watch("Supplier,Parent company\nQuillon Press,Harbin Tools\n")
    [alert] = scenario.after("index", claim("Harbin Tools"))
    assert alert.title.startswith("In the family of supplier Quillon Press: Nightjar claims")
    assert alert.data["suppliers"] == [{"name": "Quillon Press", "status": "possible", "relation": "family"}]
    edit_watchlist(scenario.workspace, "suppliers", family_alerts=False)
    assert scenario.after("index", claim("Harbin Tools", TODAY)) == []
    edit_watchlist(scenario.workspace, "suppliers", family_alerts=True)
    assert [message.data["family"] for message in scenario.run()] == [1]


def test_messages_link_to_the_incident_when_a_base_address_is_set(scenario, configure):
    scenario.workspace = configure('[alerts]\nbase_url = "https://intel.example.org/threatres/"')
    [alert] = scenario.after("index", claim("Quillon Press"))
    assert alert.link == f"https://intel.example.org/threatres/id/{alert.data['event_ids'][0]}"


@pytest.mark.parametrize("is_held", [False, True])
def test_dismissing_a_name_with_a_remark_does_not_cover_the_name_alone(scenario, holding, is_held):
    branch = "Quillon Press (Tarn Bindery)"
    scenario.after("index", claim(branch, "2021-01-01"))
    scenario.dismiss(branch)
    assert scenario.after("index", claim(branch, "2022-01-01", "shrike")) == []
    holding(is_held)
    assert changes(scenario.after("registry", filing("Quillon Press")))[0] == NEW


def test_a_supplier_that_is_clear_by_a_dismissal_says_so(scenario):
    scenario.after("index", claim("Quillon Press", TODAY))
    scenario.dismiss("Quillon Press")
    [supplier] = watchlist_standing(scenario.workspace, scenario.db, "suppliers", "quillonpress").suppliers
    assert supplier.reason.startswith('a dismissed match ("Quillon Press"); otherwise no match')
    assert verdict(supplier) == 'It is clear only because of a dismissed match ("Quillon Press").'


def test_a_dismissed_record_with_a_marking_marks_the_report_and_is_named_to_no_lower_reader(scenario):
    scenario.after("index", claim("Quillon Press", TODAY, tlp="amber"))
    scenario.dismiss("Quillon Press")
    assert supplier_report(scenario.workspace, "suppliers").marking is Tlp.AMBER
    lower = supplier_report(scenario.workspace.for_reader(owner_at(Tlp.GREEN)), "suppliers")
    assert lower.marking is Tlp.CLEAR and not any(supplier.dismissed for supplier in lower.standing.suppliers)


def test_a_name_like_that_of_a_relative_is_not_stated_as_family(scenario):
    scenario.after("index", claim("Quillon Press", "2020-01-01"), claim("Harbinol Tools Europe", TODAY))
    scenario.watch("Supplier,Parent company\nQuillon Press,Harbinol Tools\n")
    [digest] = scenario.alert()
    assert digest.lines[0].endswith("only a possible match for its relative")
    [supplier] = watchlist_standing(scenario.workspace, scenario.db, "suppliers").suppliers
    assert supplier.headline.incident.victim == "Quillon Press"
    assert list(map(relation_label, supplier.incidents)) == ["Perhaps in its family", "Its own"]


def test_an_import_and_its_preview_name_the_hits_that_it_loses(scenario):
    scenario.after("index", claim("Tessaro Mills"), claim("Quillon Press"))
    load(scenario.workspace, "mirror", [claim("NF Holdings", domain="norvale.io")])
    sheet = "name,domain\nNorvale Freight,\nQuillon Press,quillon.io\nTessaro Mill,\n"
    lost = ["Norvale Freight: NF Holdings", "Tessaro Mill: Tessaro Mills"]
    assert preview_import(scenario.workspace, "suppliers", sheet.encode()).lost_hits == lost
    imported = scenario.watch(sheet)
    assert (imported.lost_hits, imported.added, imported.removed, imported.respelled) == (lost, 0, 0, 1)
