import json
import re
from datetime import date

import pytest

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.dismissals import dismiss_match, restore_match
from threatres.alerts.service.watchlists import import_watchlist, set_channels
from threatres.alerts.store import alerts, watchlists
from threatres.channels.service.outbox import drain
from threatres.channels.store import outbox
from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import Fetch
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.errors import NotFound, Refusal
from threatres.model.markings import Tlp
from threatres.model.records import Parsed, Record
from threatres.sources.declaration import Source
from threatres.store.database import value
from threatres_tests.alerts.scenario import DIGEST, FILED, NEW, SHEET, VOID, changes, filing
from threatres_tests.builders import claim, load, resolve


def test_one_alert_for_an_incident_however_many_sources_report_it(scenario):
    [alert] = scenario.after("index", claim("Norvale Freight Ltd", description="password hunter2"))
    assert alert.title == 'Supplier Norvale Freight: Nightjar claims to have breached "Norvale Freight Ltd"'
    assert "claim by a criminal group" in alert.lines[-1] and "hunter2" not in str(alert)
    assert scenario.after("mirror", claim("norvale.io", "2024-03-03"), claim("NORVALE FREIGHT", "2024-03-02")) == []
    assert scenario.run() == []
    assert [logged.title for logged in scenario.alerts(Tlp.CLEAR)] == [alert.title]


def test_another_actor_or_a_much_later_claim_is_another_incident(scenario):
    scenario.after("index", claim("Quillon Press"))
    later = claim("Quillon Press", "2024-09-01"), claim("Quillon Press", "2024-03-02", actor="shrike")
    assert changes(scenario.after("index", *later)) == [NEW, NEW]


def test_touched_up_fields_and_moving_ids_repeat_nothing(scenario):
    scenario.after("index", claim("Quillon Press", key="1"))
    assert scenario.after("index", claim("Quillon Press Inc.", "2023-01-05", key="1", country="FR")) == []
    scenario.db.execute("truncate entities, members, events, links, skips, retired_ids, resolves, normalized")
    assert scenario.run() == []


def test_events_that_were_alerted_apart_merge_in_silence(scenario):
    assert len(scenario.after("index", claim("Quillon Press"), claim("QUILLON PRESS", "2024-06-01"))) == 2
    assert scenario.decide("event", "same", "Quillon Press", "QUILLON PRESS") == []
    assert scenario.decide("event", "different", "Quillon Press", "QUILLON PRESS") == []


def test_a_filing_is_followed_up_once(scenario):
    [alert] = scenario.after("index", claim("Quillon Press"))
    [update] = scenario.after("registry", filing("Quillon Press LLC", actor="nightjar"))
    assert changes([update]) == [FILED] and update.data["thread"] == alert.data["thread"]
    assert scenario.after("registry", filing("Quillon Press LLC", actor="nightjar", affected=20)) == []


def test_a_masked_name_is_possible_and_followed_up_when_revealed(scenario):
    [alert] = scenario.after("index", claim("Q****** P****", key="1"))
    assert alert.title.startswith("Possible match for Quillon Press")
    assert changes(scenario.after("index", claim("Quillon Press", key="1"))) == [("update", "revealed")]


def test_a_mask_revealed_in_a_new_record_is_the_same_incident(scenario):
    scenario.after("index", claim("Q****** P****"))
    assert changes(scenario.after("index", claim("Quillon Press", "2024-03-09"))) == [("update", "revealed")]


def test_a_mask_that_hid_someone_else_is_corrected_once_resolved(scenario):
    scenario.after("index", claim("Q****** P****", key="1"))
    load(scenario.workspace, "index", [claim("Quarrel Pumps", key="1")])
    normalize_observations(scenario.workspace)
    assert raise_alerts(scenario.workspace).messages == []
    assert changes(scenario.run()) == [VOID]


def test_an_unmerge_that_voids_an_alert_sends_one_correction(scenario):
    scenario.after("index", claim("Quillon Press"), claim("Harbin Tools", "2024-08-01", actor="shrike"))
    assert changes(scenario.decide("victim", "same", "Quillon Press", "Harbin Tools")) == [DIGEST]
    [correction] = scenario.decide("victim", "different", "Quillon Press", "Harbin Tools")
    assert changes([correction]) == [VOID] and "Shrike claims" in correction.lines[-1]
    assert scenario.run() == []


def test_a_new_watchlist_new_suppliers_and_a_new_source_each_give_one_digest(scenario):
    known = [claim(name, f"202{year}-01-01") for name in ("Zephyrine Labs", "Orlop Marine") for year in (1, 2)]
    assert scenario.after("index", *known) == []
    scenario.watch(SHEET + "Zephyrine Labs,\n")
    assert changes(scenario.run()) == [DIGEST]
    assert changes(scenario.after("archive", *(claim("Quillon Press", f"201{year}-01-01") for year in range(3)))) == [
        DIGEST
    ]
    import_watchlist(scenario.workspace, "second", b"Orlop Marine\nQuillon Press\n")
    [digest] = scenario.run()
    assert digest.title == "History digest for the watchlist second (hits: 5)"
    assert "2022-01-01" in digest.lines[0]


def test_a_flood_of_old_incidents_is_a_digest_that_swallows_no_recent_one(scenario):
    old = [claim("Quillon Press", f"{year}-01-01") for year in range(2005, 2016)]
    assert changes(scenario.after("index", *old, claim("Tessaro Mills", date.today().isoformat()))) == [NEW, DIGEST]


def test_editing_the_list_sends_no_correction_and_repeats_nothing(scenario):
    scenario.after("index", claim("Quillon Press"), claim("Tessaro Mills"))
    imported = scenario.watch("name\nQuillon Press Company\n")
    assert (imported.removed, imported.respelled) == (2, 1)
    assert scenario.run() == []


def test_a_dry_run_or_a_crash_uses_nothing_up(scenario, channels, monkeypatch):
    scenario.workspace = channels(soc="slack")
    set_channels(scenario.workspace, "suppliers", ["soc"])
    scenario.run()
    load(scenario.workspace, "index", [claim("Quillon Press")])
    resolve(scenario.workspace, accept=True)
    assert len(raise_alerts(scenario.workspace, dry_run=True).messages) == 2
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(outbox, "enqueue", lambda *_: 1 / 0)
        raise_alerts(scenario.workspace)
    assert drain(scenario.workspace).sent == alerts.count(scenario.db) == 0
    assert changes(scenario.run()) == [NEW]
    assert drain(scenario.workspace).sent == 1


def test_not_my_supplier_lasts_until_the_suppliers_own_domain_turns_up(scenario):
    scenario.after("index", claim("Norvale Freight Systems"))
    [match] = scenario.matches()
    dismissal = dismiss_match(scenario.workspace, "suppliers", match.id, reason="another firm")
    assert scenario.matches() == []
    scenario.db.execute("truncate entities, members, events, links, skips, retired_ids, resolves, normalized")
    scenario.watch(SHEET.replace("Norvale Freight", "NORVALE FREIGHT INC."))
    assert scenario.after("index", claim("Norvale Freight Systems", "2025-01-01")) == scenario.matches() == []
    restore_match(scenario.workspace, "suppliers", dismissal.id)
    dismiss_match(scenario.workspace, "suppliers", scenario.matches()[0].id)
    assert scenario.after("index", claim("Norvale Freight Systems", "2025-06-01", domain="norvale.io"))


def test_a_dismissal_is_for_one_supplier(scenario):
    scenario.watch("Quillon Press\nQuillon Press Europe\n")
    scenario.after("index", claim("Quillon Press"))
    victim = scenario.matches()[0].id
    with pytest.raises(Refusal, match="several suppliers"):
        dismiss_match(scenario.workspace, "suppliers", victim)
    with pytest.raises(NotFound):
        dismiss_match(scenario.workspace, "suppliers", victim, "Tessaro Mills")
    dismiss_match(scenario.workspace, "suppliers", victim, "quillon press europe")
    assert scenario.run() == []
    assert [match.supplier for match in scenario.matches()] == ["Quillon Press"]


def test_each_channel_hears_only_what_it_is_cleared_for(scenario, channels, received):
    scenario.workspace = channels(everyone=("webhook", 'clearance = "clear"'), inner=("webhook", 'clearance = "amber"'))
    set_channels(scenario.workspace, "suppliers", ["everyone", "inner"])
    scenario.run()
    scenario.after("tipoff", claim("Quillon Press Secret Ltd", domain="norvale.io"), tlp=Tlp.AMBER)
    assert scenario.matches(Tlp.GREEN) == scenario.alerts(Tlp.GREEN) == []
    scenario.after("index", claim("Norvale Freight", domain="norvale.io"))
    drain(scenario.workspace)
    [inner], [everyone] = received("inner"), received("everyone")
    assert (inner["tlp"], everyone["tlp"]) == ("amber", "clear")
    assert "Secret" not in json.dumps([everyone, scenario.matches(Tlp.GREEN)], default=str)
    assert everyone["data"]["sources"] == ["index"]


def test_a_channel_without_a_stated_clearance_hears_that_it_missed_an_alert_and_not_which(scenario, channels, received):
    scenario.workspace = channels(soc="webhook")
    set_channels(scenario.workspace, "suppliers", ["soc"])
    scenario.run()
    scenario.after("tipoff", claim("Norvale Freight"), tlp=Tlp.AMBER)
    scenario.after("index", claim("Bystander Two"))
    drain(scenario.workspace)
    [notice] = received("soc")
    assert notice["type"] == "withheld" and not {"Norvale", "nightjar", "tipoff"} & set(re.findall(r"\w+", str(notice)))
    scenario.workspace = channels(later="webhook")
    set_channels(scenario.workspace, "suppliers", ["later"])
    scenario.run()
    drain(scenario.workspace)
    assert [body["type"] for body in received("later")] == ["withheld"]


def test_a_run_with_nothing_new_matches_nothing(scenario, monkeypatch):
    scenario.after("index", claim("Norvale Freight"))
    monkeypatch.setattr("threatres.screening.service.spellings.match_suppliers", None)
    assert scenario.after("index", claim("Norvale Freight")) == []
    assert raise_alerts(scenario.workspace).figures.hits == 1


def test_leak_site_addresses_never_go_out(scenario):
    scenario.db.execute("insert into leak_hosts (host, source) values ('stolenfiles.su', 'index')")
    title = "Quillon Press see http://abcdefgh.onion/x or dl.stolenfiles.su/quillon"
    [alert] = scenario.after("index", claim(title, domain="norvale.io"))
    assert "onion" not in str(alert) and "stolenfiles" not in str(alert)


def test_the_commands_from_import_to_delivery(scenario, channels, received, cli, tmp_path):
    channels(soc="slack")
    (tmp_path / "list.txt").write_text("Quillon Press\nServices\n")
    imported = cli("watchlist", "import", "vendors", tmp_path / "list.txt", "--channel", "soc", "--json").json
    assert (imported["suppliers"], len(imported["unchecked"])) == (2, 1)
    load(scenario.workspace, "index", [claim("Quillon Press")])
    resolve(scenario.workspace, accept=True)
    assert "Supplier Quillon Press" in cli("alert", "--dry-run").out and not received("soc")
    assert cli("alert", "--json").json["assets"]["watchlist_alerts"]["messages_sent"] == 1
    assert cli("alert").code == 0 and len(received("soc")) == 1
    assert cli("alert", "--test", "soc").code == 0 and len(received("soc")) == 2
    for command, shown in {"list": "vendors", "alerts": "vendors", "deliveries": "Quillon Press"}.items():
        assert shown in cli("watchlist", command).out
    [match] = cli("watchlist", "matches", "vendors", "--json").json
    assert cli("watchlist", "dismiss", "vendors", match["id"]).code == 0
    assert "Quillon Press" in cli("watchlist", "dismissed", "vendors").out
    assert "no [channels.typo]" in cli("watchlist", "channels", "vendors", "typo").err
    assert cli("watchlist", "remove", "vendors").code == 0
    assert "no watchlist 'vendors'" in cli("watchlist", "show", "vendors").err


def test_a_filing_on_a_suppliers_behalf_does_not_bring_in_the_filers_other_incidents(scenario):
    assert scenario.after("index", claim("Brindlewick Payroll", "2021-01-01")) == []
    [alert] = scenario.after("registry", filing("Brindlewick Payroll on behalf of Quillon Press"))
    assert alert.title.startswith("Possible match for Quillon Press: a filing reports")


def test_a_redacted_name_leaves_every_copy(scenario):
    scenario.after("index", claim('Pat "Q" Doé', domain="norvale.io"))
    alerts.forget(scenario.db, ['Pat "Q" Doé'], "[redacted]")
    kept = str(
        [
            value(scenario.db, f"select array_agg(t::text) from {table} t")
            for table in ("alerts", "alert_threads", "supplier_matches")
        ]
    )
    assert "Pat" not in kept and "[redacted]" in kept


def test_a_confirmation_is_taken_back_when_the_filing_was_someone_elses(scenario):
    scenario.after("index", claim("Quillon Press"))
    scenario.after("registry", filing("Harbin Tools"))
    assert changes(scenario.decide("event", "same", "Quillon Press", "Harbin Tools")) == [FILED]
    scenario.decide("victim", "different", "Quillon Press", "Harbin Tools")
    assert "no longer part of that incident" in scenario.alerts(Tlp.CLEAR)[0].title
    assert scenario.run() == []


def test_a_possible_match_is_followed_up_when_it_firms_and_when_it_weakens_again(scenario):
    scenario.after("index", claim("Norvale Freight Europe", key="1"))
    firm = claim("Norvale Freight Europe", key="1", domain="norvale.io")
    assert changes(scenario.after("index", firm)) == [("update", "firmer")]
    assert changes(scenario.after("index", claim("Norvale Freight Europe", key="1"))) == [("correction", "weaker")]


def test_months_long_past_are_a_backfill(scenario):
    rows = json.dumps([claim("Quillon Press", "2022-03-01"), claim("Tessaro Mills", "2022-03-09")]).encode()
    source = Source(
        "index",
        "index",
        "claim",
        "CC0",
        "index",
        "C",
        lambda data: Parsed([Record(str(row), row) for row in json.loads(data)]),
    )
    Loader(scenario.workspace, scenario.db, source, print).receive(
        rows, Fetch("index", "2022-03", "invented"), "invented"
    )
    assert changes(scenario.run()) == [DIGEST]


def test_a_match_gives_its_latest_date_no_more_exactly_than_it_is_known(workspace, db):
    load(workspace, "press", [{"name": "Norvale Freight", "occurred": "2021"}], kind="press")
    resolve(workspace)
    import_watchlist(workspace, "yearly", b"Name\nNorvale Freight\n")
    assert [match.latest_event for match in watchlists.matches(db, "yearly")] == ["2021"]
