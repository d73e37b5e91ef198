import pytest

from threatres.infrastructure.service.lookup import look_up
from threatres.infrastructure.service.relations import relate_sightings
from threatres.model.decisions import Decider
from threatres.resolution.service.audit import audit_lineage
from threatres.review.service import decide
from threatres_tests.infrastructure.files import delegations, rdap_network, sightings_table, warning_list
from threatres_tests.infrastructure.helpers import resolve, take
from threatres_tests.loopback import Reply
from threatres_tests.web.client import serving, text_of

TOGETHER = {"192.0.2.1": [3, 9, 20], "192.0.2.2": [3, 9, 20], "192.0.2.8": range(40), "192.0.2.9": range(40)}
JUDGE = Decider("tester", "a test")


def state(db):
    selections = [
        "* from members",
        "* from links",
        "id, observation, reason, scope from skips",
        "id, title, golden, provenance, sources from entities",
    ]
    return [db.execute(f"select {selection} order by 1").fetchall() for selection in selections]


def test_recomputing_only_what_changed_equals_a_rebuild(workspace, db):
    def entity(value):
        return look_up(db, value).asn.entity_id

    def check():
        run, before = resolve(workspace), state(db)
        resolve(workspace, rebuild=True)
        assert state(db) == before
        assert audit_lineage(workspace).violations == 0
        return run.figures

    asns = [f"KE|asn|{64500 + offset}|1|20100304|allocated|F{offset}" for offset in range(6)]
    take(workspace, "rir", delegations(*asns, day="20230105"))
    take(workspace, "known_benign", warning_list("Mail", "/^abuse@/", kind="regex"))
    assert check()["entities_total"] == {"asn": 6, "organisation": 6}
    take(workspace, "asn_names", "64500 LARK Larkfield Mills, KE\n")
    assert check()["observations_processed"] == 3
    take(workspace, "rir", delegations(asns[1].replace("F1", "F2")))
    check()
    merge = decide.merge(db, [entity("64500"), entity("64502")], JUDGE)
    assert check()["entities_total"]["asn"] == 5
    take(workspace, "asn_names", "64502 PLOVER Plover Print, KE\n")
    assert check()["entities_total"]["asn"] == 5
    decide.undo(db, merge.id, JUDGE)
    assert check()["entities_total"]["asn"] == 6
    decide.junk(db, entity("64504"), JUDGE)
    assert check()["entities_total"]["asn"] == 5
    assert not look_up(db, "64504").found


def test_import_resolve_and_the_checks(workspace, cli, tmp_path):
    (tmp_path / "seen.csv").write_bytes(sightings_table(TOGETHER))
    (tmp_path / "delegated").write_bytes(delegations("KE|ipv4|192.0.2.0|256|20100304|allocated|F1"))
    assert cli("import", "rir", tmp_path / "delegated").code == 0
    assert cli("import", "sightings", tmp_path / "seen.csv").code == 0
    take(workspace, "known_benign", warning_list("Scanners", "192.0.2.2/31"))
    checks = cli("resolve", "--json").json["checks"]
    assert checks["infrastructure_lineage"]["passed"] and checks["sighting_pool"]["passed"]
    assert not checks["no_known_benign_links"]["passed"]
    assert "192.0.2.2 (Scanners)" in checks["no_known_benign_links"]["description"]
    (link,) = cli("cooccurrence", "--json").json["links"]
    assert link["addresses"] == ["192.0.2.1", "192.0.2.2"]
    assert [other["title"] for other in cli("lookup", "192.0.2.2", "--json").json["co_occurring"]] == ["192.0.2.1"]


def test_a_sharp_change_of_the_pool_is_asked_about_until_accepted(workspace):
    def due(*hosts, **options):
        if hosts:
            take(workspace, "sightings", sightings_table({f"192.0.2.{host}": [1] for host in hosts}))
        resolve(workspace)
        return relate_sightings(workspace, **options).sample_due

    assert not due(*range(30))
    assert not due(30)
    assert "ssh addresses (+60)" in due(*range(40, 100))
    assert due(101)
    assert not due(accept=True)
    assert not due(102)


@pytest.fixture
def mirrored(workspace, configure, loopback):
    return configure(f"""
        [sources.rdap]
        enabled = true
        mirror = "{loopback.url}"
        seconds_between_requests = 0
        [infrastructure]
        rdap = ["AS64500", "192.0.2[.]1"]
    """)


def test_lookup_asks_the_registry_only_on_request_and_follows_it_nowhere_else(mirrored, loopback, cli):
    loopback.route("/rdap/ip/", rdap_network("192.0.2.0", "192.0.2.255"))
    take(mirrored, "rir", delegations("KE|ipv4|192.0.2.0|256|20100304|allocated|F1"))
    assert cli("lookup", "192.0.2.1").code == 0 and not loopback.requests
    assert cli("lookup", "192.0.2[.]1", "--rdap", "--json").json["holder"]["value"] == "Larkfield Mills Ltd"
    assert loopback.paths() == ["/rdap/ip/192.0.2.1"]

    # The same server, under a name that the source does not declare.
    elsewhere = loopback.url.replace("127.0.0.1", "localhost")
    loopback.route("/registry/autnum/", Reply(status=302, headers={"Location": f"{elsewhere}/trap"}))
    assert "not a declared host" in cli("lookup", "64500", "--rdap").err
    assert not loopback.paths("/trap")


def test_the_page_asks_a_registry_only_when_its_button_is_pressed(mirrored, loopback):
    loopback.route("/rdap/ip/", rdap_network("192.0.2.0", "192.0.2.255"))
    take(mirrored, "rir", delegations("KE|ipv4|192.0.2.0|256|20100304|allocated|F1"))
    with serving(mirrored) as client:
        assert "Ask its registry" in text_of(client.get("/lookup?value=192.0.2.1")) and not loopback.requests
        assert "Holder Larkfield Mills Ltd" in text_of(client.submit("/lookup", value="192.0.2[.]1"))
        client.become("viewer")
        assert client.submit("/lookup", value="192.0.2.1").status_code == 403
    assert loopback.paths() == ["/rdap/ip/192.0.2.1"]


def test_collecting_rdap_goes_on_after_an_unknown_value(mirrored, loopback, cli):
    loopback.route("/rdap/", {"services": [[["192.0.0.0/8"], ["https://rdap.arin.net/registry"]]]})
    loopback.route("/registry/ip/", rdap_network("192.0.2.0", "192.0.2.255"))
    assert "HTTP 404" in cli("collect", "rdap").err
    assert cli("lookup", "192.0.2.1", "--json").json["holder"]["source"] == "rdap"


def test_real_registry_replies(shared, workspace, db):
    for file in (shared / "data/infrastructure/rdap").glob("*.json"):
        if not file.name.startswith("error"):
            take(workspace, "rdap", file.read_bytes())
    resolve(workspace)
    found = look_up(db, "13.107.255.255")
    assert (found.holder.value, found.abuse_contact.value) == ("Microsoft Corporation", "abuse@microsoft.com")
    assert audit_lineage(workspace).violations == 0
