import logging
import time
from threading import Event

import dagster as dg
import pytest

from threatres.alerts.assets import build
from threatres.channels.model import Message
from threatres.channels.service.outbox import drain, is_due
from threatres.channels.store import outbox
from threatres.model.markings import Tlp
from threatres.orchestration.resources import Store
from threatres.store.database import value
from threatres_tests.channels.fixtures import SECRET_PATH
from threatres_tests.loopback import Reply


def queue(db, channel, *titles):
    return [outbox.enqueue(db, channel, title, Message(title)) for title in titles]


def pass_time(db, interval):
    db.execute("update outbox set retry_at = retry_at - %s::interval", [interval])


def titles(bodies):
    return [body["text"] for body in bodies]


def test_a_key_is_sent_once_per_channel(channels, db, received):
    workspace = channels(soc="slack", risk="slack")
    assert queue(db, "soc", "one", "two", "one") + queue(db, "risk", "one") == [True, True, False, True]
    assert drain(workspace) == (3, 0, 0, [])
    assert queue(db, "soc", "one") == [False]
    assert drain(workspace).sent == 0
    assert titles(received("soc")) == ["one", "two"]


@pytest.mark.parametrize(
    "limited", [Reply(status=429, headers={"Retry-After": "0.2"}), Reply({"retry_after": 0.2}, status=429)]
)
def test_a_short_429_is_waited_out(channels, db, loopback, limited):
    workspace = channels(soc="discord")
    loopback.route(
        "/soc/", lambda _: times.append(time.monotonic()) or limited, lambda _: times.append(time.monotonic()) or b""
    )
    times = []
    queue(db, "soc", "one")
    assert drain(workspace) == (1, 0, 0, [])
    assert times[1] - times[0] >= 0.2


def test_a_long_429_is_left_to_a_later_drain(channels, db, loopback, received):
    workspace = channels(soc="slack")
    loopback.route("/soc/", Reply(status=429, headers={"Retry-After": "600"}), b"ok")
    queue(db, "soc", "one", "two")
    assert drain(workspace).waiting == 2
    pass_time(db, "9 minutes")
    assert drain(workspace).errors == ["channel soc: HTTP 429 Too Many Requests"]
    assert not is_due(workspace)
    pass_time(db, "1 minute")
    assert is_due(workspace)
    assert drain(workspace).sent == 2
    assert titles(received("soc")) == ["one", "one", "two"]


def test_a_channel_that_is_down_for_a_day_loses_nothing(channels, db, loopback, received):
    workspace = channels(soc="slack")
    loopback.route("/soc/", *[Reply(status=503)] * 24, b"ok")
    queue(db, "soc", "one", "two")
    for _ in range(24):
        assert drain(workspace).waiting == 2
        pass_time(db, "1 hour")
    assert drain(workspace) == (2, 0, 0, [])
    assert titles(received("soc"))[24:] == ["one", "two"]


def test_a_hanging_or_undeclared_channel_holds_up_no_other(channels, db, loopback):
    workspace, other_served = channels(a_dead="slack", soc="slack"), Event()
    loopback.route("/a_dead/", lambda _: Reply(status=503 if other_served.wait(5) else 200))
    loopback.route("/soc/", lambda _: other_served.set() or b"ok")
    for name in ("a_dead", "removed", "soc"):
        queue(db, name, "one")
    drained = drain(workspace)
    assert (drained.sent, drained.waiting) == (1, 2)
    assert "503" in drained.errors[0] and "no [channels.removed]" in drained.errors[1]
    assert outbox.discard(db, "removed") == 1
    assert drain(workspace).errors == drained.errors[:1]


def test_a_crash_after_sending_repeats_the_message_under_the_same_id(channels, db, received, monkeypatch):
    workspace = channels(hook="webhook")
    queue(db, "hook", "one")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(outbox, "log_attempt", lambda *_: 1 / 0)
        drain(workspace)
    assert drain(workspace).sent == 1
    first, second = received("hook")
    assert first == second


def test_a_channel_being_drained_is_left_alone(channels, db):
    workspace = channels(soc="slack")
    queue(db, "soc", "one")
    with outbox.try_sender_lock(db, "soc"):
        assert drain(workspace) == (0, 1, 0, [])
    assert drain(workspace).sent == 1


def test_a_rejected_message_is_kept_and_blocks_no_other(channels, db, loopback):
    workspace = channels(soc="slack")
    loopback.route("/soc/", Reply(b"invalid_payload", 400), b"ok")
    queue(db, "soc", "one", "two")
    assert drain(workspace) == (1, 0, 1, ["channel soc: HTTP 400 invalid_payload"])
    outbox.retry_now(db)
    assert drain(workspace) == (1, 0, 0, [])


def test_a_deleted_webhook_is_not_used_again_until_its_address_changes(channels, db, loopback, monkeypatch):
    workspace = channels(soc="discord")
    loopback.route("/soc/", Reply(status=404))
    loopback.route("/new", b"{}")
    queue(db, "soc", "one")
    drain(workspace)
    pass_time(db, "30 days")
    assert drain(workspace).waiting == len(loopback.requests) == 1
    monkeypatch.setenv("URL_soc", f"{loopback.url}/new")
    assert drain(workspace).sent == 1


def test_nothing_above_a_channels_clearance_is_sent(channels, db, loopback):
    workspace = channels(soc=("slack", 'clearance = "green"'))
    outbox.enqueue(db, "soc", "1", Message("one", tlp=Tlp.AMBER))
    assert drain(workspace).rejected == 1
    assert not loopback.requests


@pytest.mark.parametrize(
    "address",
    ["{url}/soc/{secret}", "{url}/moved/{secret}", "ftp://127.0.0.1/{secret}", "http://[{secret}", "{secret}"],
)
def test_the_address_reaches_no_log_or_error(channels, db, loopback, monkeypatch, caplog, address):
    workspace = channels(soc="slack")
    loopback.route("/soc/", lambda request: Reply(request.path.encode(), 500))
    loopback.route("/moved/", Reply(status=307, headers={"Location": "/elsewhere"}))
    monkeypatch.setenv("URL_soc", address.format(url=loopback.url, secret=SECRET_PATH))
    queue(db, "soc", "one")
    with caplog.at_level(logging.INFO):
        drained = drain(workspace)
    assert drained.errors and drained.waiting == 1
    assert "s3cr3t" not in f"{drained}{caplog.text}{value(db, 'select outbox::text from outbox')}"
    assert not loopback.paths("/elsewhere")


def test_the_schedule_asks_for_a_run_only_when_a_message_is_due(channels, db, received):
    store = Store.for_command(workspace := channels(soc="slack"))
    definitions = build(workspace)
    [schedule], [job] = definitions.schedules, definitions.jobs
    assert isinstance(schedule(store=store), dg.SkipReason)
    queue(db, "soc", "one")
    assert isinstance(schedule(store=store), dg.RunRequest)
    assert job.execute_in_process(resources={"store": store}).success and titles(received("soc")) == ["one"]
