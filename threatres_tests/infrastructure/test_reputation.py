import json

import pytest

from threatres.infrastructure.model.lists import is_blocklist, is_open_service
from threatres.infrastructure.service.lookup import look_up
from threatres.infrastructure.service.relations import relate_sightings, strongest_links
from threatres.infrastructure.sources.known_benign import SOURCE
from threatres_tests.infrastructure.files import sightings_table, warning_list
from threatres_tests.infrastructure.helpers import resolve, take
from threatres_tests.web.client import serving, text_of

IPSUM = "# Last update: 2024-03-01\n192.0.2.1\t4\n198.51.100.1\t10\n192.0.2.3\t0\n"


def test_a_blocklist_warns_and_overrules_a_warning_list_in_every_interface(workspace, cli):
    take(workspace, "ipsum", IPSUM)
    take(workspace, "known_benign", warning_list("Resolvers", "192.0.2.1", "192.0.2.2/31"))
    with serving(workspace) as client:
        for address, count in (("192.0.2.1", 4), ("198.51.100.1", 10)):
            for shown in (cli("lookup", address).out, text_of(client.get(f"/lookup?value={address}"))):
                assert f"On {count} blocklists, according to IPsum as of 2024-03-01." in shown
                assert "Known benign:" not in shown.partition("History")[0] and "also stated" not in shown
        contested = client.api("/lookup", value="192.0.2.1")
        assert (contested["known_benign"], contested["warning_lists"]) == ([], ["Resolvers"])
        assert (contested["address"]["source"], contested["blocklists"][0]["count"]) == ("ipsum", 4)
        for address in ("192.0.2.2", "192.0.2.3"):
            harmless = client.api("/lookup", value=address)
            assert (harmless["known_benign"], harmless["warnings"]) == (["Resolvers"], [])


@pytest.mark.parametrize(("score", "known_benign"), [(10, ["Resolvers"]), (50, [])])
def test_an_attack_on_your_own_sensor_overrules_a_warning_list(workspace, db, score, known_benign):
    take(workspace, "known_benign", warning_list("Resolvers", "192.0.2.0/24"))
    take(workspace, "sightings", sightings_table({"192.0.2.1": [0]}, score))
    found = look_up(db, "192.0.2.1")
    assert (found.known_benign, bool(found.warnings)) == (known_benign, not known_benign)


def test_a_warning_list_that_is_a_blocklist_warns_about_all_that_its_entries_contain(workspace, db):
    take(workspace, "known_benign", warning_list("Botnet controllers", "192.0.2.0/25", "bad.example"))
    take(workspace, "known_benign", warning_list("Resolvers", "192.0.2.1"))
    resolve(workspace)
    for value, listed in (("192.0.2.1", "192.0.2.0/25"), ("https://a.bad.example/x", "bad.example")):
        found = look_up(db, value)
        assert found.known_benign == []
        assert found.warnings[0].startswith(f"On the blocklist “Botnet controllers” as part of {listed}")


def test_a_blocklist_that_is_already_stored_as_benign_warns_too(workspace, db, monkeypatch):
    monkeypatch.setattr("threatres.infrastructure.sources.known_benign.is_blocklist", lambda *_: False)
    take(workspace, "known_benign", warning_list("SSH blacklist", "192.0.2.1"))
    found = look_up(db, "192.0.2.1")
    assert (found.known_benign, [entry.name for entry in found.blocklists]) == ([], ["SSH blacklist"])


def test_a_service_that_anyone_can_use_is_not_benign(workspace, db):
    take(workspace, "known_benign", warning_list("Dynamic DNS domains", "dyn.example"))
    found = look_up(db, "payload.dyn.example")
    assert (found.known_benign, found.warning_lists, found.warnings) == ([], ["Dynamic DNS domains"], [])
    assert "Anyone can use" in found.notes[0]


def test_a_link_does_not_call_an_address_on_a_blocklist_benign(workspace, db):
    take(workspace, "ipsum", IPSUM)
    take(workspace, "known_benign", warning_list("Scanners", "192.0.2.0/30"))
    together = {"192.0.2.1": [3, 9, 20], "192.0.2.2": [3, 9, 20], "192.0.2.9": range(40)}
    take(workspace, "sightings", sightings_table(together))
    resolve(workspace)
    relate_sightings(workspace)
    assert [link.known_benign for link in strongest_links(db, 5)] == [{"192.0.2.2": ["Scanners"]}]


def described(name, description):
    return json.dumps({"name": name, "description": description, "list": ["192.0.2.1"]})


@pytest.mark.parametrize(
    ("location", "content", "field"),
    [
        (
            "list.json",
            described("Heron 30 days", "Addresses seen brute-forcing SSH. Expect false positives"),
            "blocklist",
        ),
        ("list.json", described("Known malicious hosts", ""), "blocklist"),
        ("list.json", described("Our allowlist", "Taken off the blocklist"), "known_benign"),
        ("list.json", described("Big sites", "Legitimate hosts that phishing mails cite"), "known_benign"),
        ("in/ip_BlackList2024.txt", "192.0.2.1\n", "blocklist"),
        ("in/a.txt", "; Heron DROP List\n; Report false positives to us\n192.0.2.0/24 ; H1\n", "blocklist"),
        ("in/a.txt", "# IP\tnumber of (black)lists\n192.0.2.1\t4\n", "blocklist"),
        ("in/a.csv", "malicious_ip,count\n192.0.2.1,4\n", "blocklist"),
        ("blocklists/ours.txt", "# Never block these\n192.0.2.1 # was on a blocklist once\n", "known_benign"),
        ("in/blocklist-exceptions.txt", "192.0.2.1\n", "known_benign"),
    ],
    ids=range(10),
)
def test_a_list_is_read_as_what_it_calls_itself(location, content, field):
    (record,) = SOURCE.read(content.encode(), location).records
    assert record.fields.keys() == {"key", field}


@pytest.mark.parametrize(
    "name", ["Malware analysis sandboxes", "Phishing awareness senders", "Block page hosts", "Bank sites", "Monitors"]
)
def test_harmless_lists_with_alarming_words_stay_benign(name):
    assert not is_blocklist(name) and not is_open_service(name)


def test_the_real_warning_lists_stay_benign(shared):
    for file in (shared / "data/infrastructure/bulk-lists").glob("warninglist-*.json"):
        (name,) = {record.fields["known_benign"] for record in SOURCE.read(file.read_bytes(), file.name).records}
        assert not is_open_service(name)
