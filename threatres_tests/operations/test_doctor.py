import json
import time
from collections import Counter

from threatres.store.database import value
from threatres_tests.channels.fixtures import SECRET_PATH
from threatres_tests.incidents.catalogues.services import serve_everything
from threatres_tests.loopback import Reply


def by_name(ran):
    return {finding["name"]: finding for finding in ran.json["findings"]}


def test_doctor_asks_each_source_once_and_stores_nothing(workspace, db, loopback, configure, cli):
    configure(serve_everything(loopback))
    loopback.route("/mitre_attack/", (bytes(2**16) for _ in range(10_000)))
    ran = cli("doctor", "--json")
    found = by_name(ran)
    others = {name: finding["state"] for name, finding in found.items() if finding["state"] != "works"}
    assert (ran.code, others) == (0, {"mt_doj": "blocked", "sec_8k": "skipped"}), ran.out
    assert "`threatres import mt_doj FILE`" in found["mt_doj"]["advice"] and "e-mail" in found["sec_8k"]["detail"]
    assert (found["ransomfeed"]["records"], "over 1 MB" in found["mitre_attack"]["detail"]) == (500, True)
    # The portal redirects once, to set its cookie.
    asked = Counter(path.split("/")[1] for path in loopback.paths())
    assert asked == dict.fromkeys(found.keys() - {"sec_8k"}, 1) | {"hhs_ocr": 2}
    assert (value(db, "select count(*) from fetches"), workspace.archive.stored()) == (0, set())


def test_doctor_says_what_is_wrong_and_what_to_do(workspace, loopback, configure, cli):
    configure(serve_everything(loopback).replace("[collect]", "[collect]\ntimeout_seconds = 1"))
    faults = {
        "hibp": (Reply(status=503), "HTTP 503", "Try again later"),
        "ca_ag": (lambda _: time.sleep(2) or b"", "Timeout", "timeout_seconds"),
        "ransomwatch": ([], "an empty list", "Report it"),
        "hhs_ocr": (b"<html>Down for maintenance</html>", "without the portal's form", "Report it"),
    }
    for name, (reply, _, _) in faults.items():
        loopback.route(f"/{name}/", reply)
    ran = cli("doctor", *faults, "--json")
    assert (ran.code, by_name(ran).keys()) == (1, faults.keys())
    for name, finding in by_name(ran).items():
        assert faults[name][1] in finding["detail"] and faults[name][2] in finding["advice"]
    assert "no source or channel is called 'hipb'" in cli("doctor", "hipb").err


def test_the_report_has_no_secret(channels, configure, loopback, received, cli, monkeypatch):
    settings = channels(good="slack", gone="discord").settings.file
    loopback.route("/gone/", Reply(SECRET_PATH.encode(), 404))
    loopback.route("/feed", lambda request: {"error": f"bad key in {request.path} {request.headers}"})
    monkeypatch.setenv("FEED_KEY", "s3cr3t-variable")
    address = loopback.url.replace("//", "//user:s3cr3t-password@")
    configure(
        f"""{settings.read_text()}
        [collect]
        contact = "s3cr3t-person@example.org"
        [sources.feed]
        url = "{loopback.url}/feed/s3cr3t-path?token=s3cr3t-query"
        query_env = {{ key = "FEED_KEY" }}
        columns = {{ name = "victim" }}
        [sources.faulty]
        url = "{address}/s3cr3t-path"
        columns = {{ name = "victim" }}"""
    )
    ran = cli("doctor", "good", "gone", "feed", "faulty", "--json")
    states = {name: finding["state"] for name, finding in by_name(ran).items()}
    assert states == {"good": "works", "gone": "failed", "feed": "failed", "faulty": "failed"}
    assert "s3cr3t" not in ran.out + ran.err and str(settings.parent) not in ran.out
    assert ["Test message" in json.dumps(body) for body in received("good")] == [True]


def test_offline_no_source_is_asked(workspace, loopback, configure, cli):
    configure(serve_everything(loopback).replace("[collect]", "[collect]\noffline = true"))
    ran = cli("doctor")
    assert (ran.code, loopback.requests, "offline is set" in ran.out) == (0, [], True)
