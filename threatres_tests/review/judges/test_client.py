import json
from contextlib import closing

import pytest
import stamina

from threatres.review.judges.client import JudgeClient, JudgeFailed
from threatres.review.judges.settings import JudgeSettings
from threatres_tests.loopback import Reply
from threatres_tests.review.judges.helpers import completion


def ask(url, runs="local", **settings):
    with closing(JudgeClient("box", JudgeSettings(url=url, model="m", runs=runs, **settings))) as client:
        return client.ask([{"role": "user", "content": "?"}], ["same", "different"])


def test_the_request_names_the_model_the_key_and_the_choices(loopback, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-invented")
    loopback.route("/v1/chat/completions", completion("same"))
    assert ask(f"{loopback.url}/v1/", key_env="JUDGE_KEY") == "same"
    assert ask(f"{loopback.url}/v1/chat/completions", structured=False, parameters={"temperature": 0}) == "same"
    full, bare = (json.loads(request.body) for request in loopback.requests)
    assert loopback.requests[0].headers["Authorization"] == "Bearer sk-invented"
    assert full["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"] == ["same", "different"]
    assert sorted(full) == ["messages", "model", "response_format"]
    assert (sorted(bare), bare["temperature"]) == (["messages", "model", "temperature"], 0)


def test_a_busy_server_is_tried_again(loopback):
    loopback.route("/", Reply(status=429, headers={"Retry-After": 0}), completion(None))
    assert ask(loopback.url) == ""
    assert len(loopback.requests) == 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(b"bad key sk-invented", 401), "HTTP 401"),
        (Reply(status=503), "HTTP 503"),
        (Reply(status=307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (Reply(b"<html>sk-invented"), "check its url"),
        (Reply(b" " * 2_000_000), "more than"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(loopback, reply, cause):
    loopback.route("/", reply)
    with stamina.set_testing(True), pytest.raises(JudgeFailed, match=cause) as failure:
        ask(f"{loopback.url}/v1?key=sk-invented")
    assert "sk-invented" not in str(failure.value)
    assert not loopback.paths("/elsewhere")


def test_a_local_judge_is_never_reached_through_a_proxy(loopback, monkeypatch):
    monkeypatch.setenv("http_proxy", loopback.url)
    loopback.route("/", completion("same"))
    ask(loopback.url)
    assert loopback.paths() == ["/chat/completions"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "http://judge.invalid/v1", "runs": "hosted"}, "https://"),
        ({"url": "http://127.0.0.1/v1", "runs": "local", "key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
    ],
)
def test_bad_settings_are_refused_before_any_request(settings, cause):
    with pytest.raises(JudgeFailed, match=cause):
        JudgeClient("box", JudgeSettings(model="m", **settings))
