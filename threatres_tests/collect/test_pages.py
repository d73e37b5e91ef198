from threatres.model.markings import Tlp
from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import serving, text_of

OWN = '[sources.vendor]\ncolumns = {name = "Victim"}\n'


def test_health_and_the_scorecard_are_shown(client, workspace):
    load(workspace, "ransomwatch", [claim("Halden Marine"), claim("Quillon Dental")])
    load(workspace, "ransomlook", [claim("Halden Marine", "2024-03-04")])
    resolve(workspace)
    source = client.api("/sources")["sources"]["ransomlook"]
    assert (source["records"], source["state"]) == (1, "stale")
    assert source["problems"]["freshness"] in text_of(client.get("/sources/ransomlook"))
    assert "RansomLook" in text_of(client.get("/")).partition("stale")[2].partition("See why")[0]
    scores = {
        score["source"]: (score["events"], score["only_here"], score["first"]) for score in client.api("/scorecard")
    }
    assert scores == {"ransomwatch": (2, 1, 1), "ransomlook": (1, 0, 0)}
    assert "50%" in text_of(client.get("/scorecard"))


def test_a_source_above_the_clearance_is_not_there(workspace, configure):
    with serving(configure(OWN)) as client:
        assert client.api("/sources/vendor")["tlp"] == Tlp.AMBER
        client.become("admin", "green")
        assert "vendor" not in client.api("/sources")["sources"]
        assert (
            client.get("/sources/vendor").status_code
            == client.get("/api/v1/sources/vendor/quarantine").status_code
            == 404
        )
