import gzip
import ssl
import time
from itertools import repeat

import pytest
import trustme

from threatres.collect.client import FetchFailed, SourceClient
from threatres.collect.settings import CollectSettings
from threatres.sources.declaration import Endpoint
from threatres_tests.loopback import Loopback, Reply


def get(url, pause=0, **settings):
    endpoint = Endpoint(url, ("127.0.0.1",), seconds_between_requests=pause)
    return SourceClient(endpoint, CollectSettings(**{"backoff_seconds": 0, "attempts": 3} | settings), ()).get(url)


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and waits.append(seconds))
    return waits


def test_a_retry_waits_as_long_as_the_server_asks(loopback, slept):
    loopback.route("/", Reply(status=429, headers={"Retry-After": 7}), Reply(status=503), b"[1]")
    assert get(loopback.url) == b"[1]"
    assert slept == [7]
    assert loopback.requests[0].headers["User-Agent"].startswith("threatres/")


def test_retries_keep_to_the_rate_limit(loopback, slept):
    loopback.route("/", Reply(status=503), b"[1]")
    get(loopback.url, pause=30)
    assert slept == [pytest.approx(30, abs=5)]


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (Reply(b"<html>", 504), "HTTP 504", 3),
        (Reply(status=404), "HTTP 404", 1),
        (Reply(status=429, headers={"Retry-After": 86400}), "HTTP 429", 1),
        (Reply(status=429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "HTTP 429", 1),
        (Reply(b'[{"a"', headers={"Content-Length": 100}), "complete message body", 3),
        (Reply(status=302, headers={"Location": "/again"}), "redirects", 6),
        (Reply(gzip.compress(bytes(5 << 20)), headers={"Content-Encoding": "gzip"}), "limit of 1 MB", 1),
        (Reply(gzip.compress(b"name\nNorvale\n" * 999)[:-12], headers={"Content-Encoding": "gzip"}), "cut short", 3),
        (Reply(b"x", headers={"Content-Encoding": "gzip, gzip"}), "encoding", 1),
    ],
)
def test_faults_fail_after_bounded_retries_and_name_no_key(loopback, reply, cause, requests):
    loopback.route("/", reply)
    with pytest.raises(FetchFailed, match=cause) as failure:
        get(f"{loopback.url}/?key=invented-key", max_megabytes=1)
    assert len(loopback.requests) == requests
    assert "invented-key" not in str(failure.value)


def test_a_source_that_hangs_times_out(loopback):
    loopback.route("/", lambda _: time.sleep(2) or b"[]")
    with pytest.raises(FetchFailed, match="Timeout"):
        get(loopback.url, timeout_seconds=0.1, attempts=1)


def test_a_source_that_sends_slowly_meets_the_deadline(loopback):
    loopback.route("/", (time.sleep(0.02) or drop for drop in repeat(b" ", 500)))
    with pytest.raises(FetchFailed, match="longer than"):
        get(loopback.url, deadline_seconds=0.2)


def test_an_ordinary_proxy_is_used(loopback, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", loopback.url)
    loopback.route("http://", b"[1]")
    with Loopback() as origin:
        assert get(f"{origin.url}/posts") == b"[1]"
    assert (loopback.paths(), origin.paths()) == ([f"{origin.url}/posts"], [])


def test_a_private_ca_is_trusted_only_when_named(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = Loopback()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.route("/", b"[1]")
    with server:
        with pytest.raises(FetchFailed, match="CERTIFICATE_VERIFY_FAILED"):
            get(server.url.replace("http", "https"), attempts=1)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert get(server.url.replace("http", "https")) == b"[1]"
