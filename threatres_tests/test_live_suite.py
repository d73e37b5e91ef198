"""The plumbing of `make test-live`, with every service on loopback. Its real services are never contacted from here."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from live_tests import conftest as live_fixtures
from threatres_tests.incidents.catalogues.services import serve_everything
from threatres_tests.loopback import Reply

CHECKOUT = Path(__file__).parents[1]


def run_suite(**variables):
    """Each test's result, by its parameter or else its name."""
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(("LIVE_", "PYTEST_"))}
    command = [sys.executable, "-m", "pytest", "live_tests", "-vv", "-p", "no:cacheprovider"]
    ran = subprocess.run(command, cwd=CHECKOUT, env=inherited | variables, capture_output=True, text=True)
    return dict(re.findall(r"^live_tests/\S+?[:\[](\w+)\]? ([A-Z]+)", ran.stdout, re.MULTILINE))


def test_the_suite_tells_working_services_from_refusing_broken_and_undeclared_ones(loopback, tmp_path):
    settings = serve_everything(loopback)
    loopback.route("/hibp/", [{"Name": "N", "Title": "Norvale", "Added": "renamed"}])
    loopback.route("/slack", b"ok")
    loopback.route("/discord", Reply(status=400))
    loopback.route("/judge", {"choices": [{"message": {"content": json.dumps({"answer": "different"})}}]})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    declared_channels = (CHECKOUT / "live_tests/threatres.toml").read_text().replace("[collect]", "")
    (file := tmp_path / "live.toml").write_text(
        f"""{settings}{declared_channels}
        [channels.email]
        type = "email"
        host = "127.0.0.1"
        port = {port}
        security = "none"
        sender = "threatres@buyer.invalid"
        to = ["soc@buyer.invalid"]
        [judges.hosted]
        url = "{loopback.url}/judge"
        model = "invented"
        runs = "hosted"
        """
    )
    addresses = {f"LIVE_{kind.upper()}_URL": f"{loopback.url}/{kind}" for kind in ("slack", "discord")}
    (mail := Controller(Sink(), "127.0.0.1", port)).start()
    try:
        results = run_suite(LIVE_SETTINGS=str(file), **addresses)
    finally:
        mail.stop()
    assert {name: result for name, result in results.items() if result != "PASSED"} == {
        **dict.fromkeys(("hibp", "discord"), "FAILED"),
        **dict.fromkeys(("ransomware_live", "sec_8k", "teams", "mattermost"), "SKIPPED"),
        "mt_doj": "XFAIL",
    }
    assert {"hhs_ocr", "slack", "email", "test_a_hosted_judge_tells_two_organisations_apart"} <= results.keys()


def test_the_suite_does_nothing_unless_it_is_asked_for(monkeypatch, tmp_path_factory, pytestconfig):
    monkeypatch.delenv("LIVE_SETTINGS", raising=False)
    with pytest.raises(pytest.skip.Exception, match="make test-live"):
        next(live_fixtures.workspace.__wrapped__(tmp_path_factory))
    assert pytestconfig.getini("testpaths") == ["threatres_tests"]
