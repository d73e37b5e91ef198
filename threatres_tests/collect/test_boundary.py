"""Refusals are proved with a mock transport: no test here can reach any host."""

import subprocess
import sys
from dataclasses import replace

import httpx
import pytest

from threatres.collect.boundary import BoundaryViolation, leak_hosts_in, why_forbidden
from threatres.collect.client import SourceClient
from threatres.collect.settings import CollectSettings
from threatres.collect.store.fetches import LATEST, Fetch, leak_hosts, log_fetch
from threatres.orchestration import pipeline
from threatres.resolution.service.audit import audit_boundary
from threatres.sources.declaration import Endpoint
from threatres.sources.registry import built_in
from threatres_tests.builders import claim, load

FORBIDDEN = [
    "invented.onion",
    "INVENTED.ONION.",
    "www.invented.onion",
    "invented.i2p",
    "invented.onion.ws",
    "invented.onion.example",
    "invented.i2p.example",
    "invented.tor2web.example",
    f"{'a' * 56}.gateway.example",
    "invented。onion",
    "leaks.example",
    "files.leaks.example",
]


def client(hosts, *replies, leak_hosts=("leaks.example",), **endpoint):
    sent, replies = [], list(replies)

    def answer(request):
        sent.append(request)
        return replies.pop(0) if replies else httpx.Response(200, content=b"[]")

    declared = Endpoint("", tuple(hosts), seconds_between_requests=0, **endpoint)
    return SourceClient(declared, CollectSettings(), leak_hosts, transport=httpx.MockTransport(answer)), sent


def redirect(location):
    return httpx.Response(302, headers={"Location": location})


@pytest.mark.parametrize("host", FORBIDDEN)
def test_a_forbidden_host_is_refused_even_when_declared(host):
    guarded, sent = client([host])
    with pytest.raises(BoundaryViolation):
        guarded.get(f"https://{host}/posts")
    assert sent == guarded.contacted == []


@pytest.mark.parametrize(
    "location",
    [
        "https://invented.onion/",
        "https://files.leaks.example/",
        "https://undeclared.example/",
        "https://index.example@undeclared.example/",
        "https://index.example.undeclared.example/",
        "http://index.example/",
        "ftp://index.example/",
    ],
)
def test_every_redirect_passes_the_boundary(location):
    guarded, sent = client(["index.example", "files.leaks.example"], redirect("/moved"), redirect(location))
    with pytest.raises(BoundaryViolation):
        guarded.get("https://index.example/posts")
    assert [str(request.url) for request in sent] == ["https://index.example/posts", "https://index.example/moved"]


def test_a_key_does_not_follow_a_redirect_to_another_declared_host(monkeypatch):
    monkeypatch.setenv("FEED_KEY", "invented-key")
    hosts = ["index.example", "cdn.example"]
    guarded, sent = client(hosts, redirect("https://cdn.example/x"), secret_headers={"X-Key": "FEED_KEY"})
    assert guarded.get("https://index.example/posts") == b"[]"
    assert [request.headers.get("X-Key") for request in sent] == ["invented-key", None]
    assert guarded.contacted == hosts


@pytest.mark.parametrize("variable", ["ALL_PROXY", "https_proxy", "HTTP_PROXY"])
@pytest.mark.parametrize("proxy", ["socks5://127.0.0.1:9", "SOCKS5H://127.0.0.1:9", "http://invented.onion.ws:80"])
def test_socks_proxies_and_gateways_are_refused(monkeypatch, variable, proxy):
    monkeypatch.setenv(variable, proxy)
    guarded, sent = client(["index.example"])
    with pytest.raises(BoundaryViolation, match="proxy"):
        guarded.get("https://index.example/posts")
    assert not sent


def test_only_a_catalogue_declared_in_code_is_excepted_from_the_leak_hosts():
    named = leak_hosts_in(["https://www.ransomlook.io/group/x", "http://WWW.Leaks.Example:8080/a", "/post/1", ""])
    assert named == {"ransomlook.io", "leaks.example"}
    assert not why_forbidden("www.ransomlook.io", named)
    assert why_forbidden("www.leaks.example", named)
    assert not why_forbidden("onions.example", named)


def test_every_built_in_source_asks_only_for_its_declared_hosts():
    endpoints = [source.endpoint for source in built_in().values() if source.endpoint and source.endpoint.latest]
    assert len(endpoints) >= 7
    for endpoint in endpoints:
        quick = replace(endpoint, seconds_between_requests=0, secret_headers={})
        transport = httpx.MockTransport(lambda _: httpx.Response(200, content=b"[]"))
        guarded = SourceClient(quick, CollectSettings(contact="ops@example.org"), (), transport=transport)
        for url in filter(
            None, [endpoint.latest, endpoint.history, endpoint.month and endpoint.month(endpoint.first_month)]
        ):
            assert url.startswith("https://")
            assert guarded.get(url) == b"[]"


_WATCHED_PARSING = """
import sys
from datetime import datetime
from threatres.demo.catalogues import invent

def refuse(event, arguments):
    if event.startswith(("socket.conn", "socket.getaddr", "socket.gethostby", "socket.send", "subprocess.", "os.sys")):
        print(event, flush=True)
        raise RuntimeError(event)

sys.addaudithook(refuse)
from threatres.normalize.domains import registrable_domain
from threatres.sources.registry import built_in

entity = b'<!DOCTYPE rss [<!ENTITY x SYSTEM "http://127.0.0.1:9/">]><rss><item><title>&x;</title></item></rss>'
for source in built_in().values():
    for data in [entity, *(data for _, _, data in invent(60, datetime(2025, 1, 1)).files())]:
        try:
            for record in source.parse(data).records:
                registrable_domain(record.fields.get("domain", ""))
        except Exception:
            pass
"""


@pytest.mark.parametrize(("extra", "seen"), [("", ""), ("import socket; socket.getaddrinfo('localhost', 9)", "socket")])
def test_no_source_opens_a_connection_of_its_own(extra, seen):
    """import-linter forbids the network modules. This watches the interpreter, and shows that it would notice."""
    ran = subprocess.run([sys.executable, "-c", _WATCHED_PARSING + extra], capture_output=True, text=True)
    assert ran.stdout.partition(".")[0] == seen
    assert bool(ran.returncode) == bool(seen)


def test_a_leak_address_in_a_record_joins_the_boundary_and_no_observation(workspace, db, tmp_path, cli):
    file = tmp_path / "recent.json"
    file.write_text('[{"post_title": "Norvale Freight", "group_name": "nightjar", "link": "https://leaks.example/1"}]')
    assert cli("import", "ransomlook", file).code == 0
    assert leak_hosts(db) == {"leaks.example"}
    assert "leaks.example" not in str(db.execute("select fields from observations").fetchall())


def test_the_check_fails_on_a_forbidden_host_in_the_fetch_log(workspace, db):
    load(workspace, "ransomwatch", [claim("Norvale Freight")])
    assert audit_boundary(workspace).violations == 0
    log_fetch(db, Fetch("ransomwatch", LATEST, "invented", ["invented.onion.ws"]), error="invented")
    outcome = pipeline.resolve(workspace)
    assert not outcome.checks["no_threat_actor_infrastructure"].passed
    assert "ransomwatch contacted a forbidden host" in outcome.errors[0]


def test_a_forbidden_mirror_is_reported(workspace, configure):
    configured = configure('[sources.hibp]\nmirror = "https://invented.onion.ws"')
    assert "hibp" in " ".join([*audit_boundary(configured).broken, *configured.registry.faults])
