import os
from contextlib import closing
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from threatres.channels.model import Message
from threatres.channels.senders import send
from threatres.channels.service.channels import channel_names, find_channel
from threatres.collect.service.collect import collect
from threatres.collect.service.health import is_collected, source_health
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.model.records import REPORT
from threatres.review.judges.client import JudgeClient
from threatres.review.judges.panel import configured_judges
from threatres.review.judges.rules import Case, JudgeAnswer, RecordExcerpt, prompt, read_answer
from threatres.sources.registry import built_in

CATALOGUES = [name for name, source in built_in().items() if source.endpoint and source.group == INCIDENTS]
# Longer than any of the services takes, and full of what they would read as markup.
HARD_MESSAGE = Message(
    "Test from threatres: nobody should be mentioned, and nothing should be a link",
    ["<!channel> @everyone *bold* [link](https://example.com) example.com Müller & Söhne 株式会社 " * 6] * 100,
    "test",
)


def with_secrets(declared):
    """Those of the channels or judges whose environment variables are all set."""
    return [
        settings
        for settings in declared
        if all(os.environ.get(variable) for name, variable in settings if name.endswith("_env") and variable)
    ]


@pytest.mark.parametrize("name", CATALOGUES)
def test_a_catalogue_gives_current_records_in_the_known_format(workspace, name):
    source, today = workspace.registry.get(name), datetime.now(UTC).date()
    if not is_collected(workspace, source):
        pytest.skip(source.note or "it is off")
    loaded = collect(workspace, source, today, today, print)
    if loaded.outcome == "blocked":
        pytest.xfail(loaded.warnings[-1])
    assert loaded.errors == []
    with workspace.connect() as db:
        health = source_health(workspace, db, [source])[name]
    # Missing history is expected of some services, and is printed above.
    assert {aspect: problem for aspect, problem in health.problems.items() if aspect != "periods"} == {}
    assert health.records


@pytest.mark.parametrize("kind", ["slack", "teams", "discord", "mattermost", "email"])
def test_a_channel_accepts_a_long_message_full_of_markup(workspace, kind):
    declared = (find_channel(workspace.settings, name) for name in channel_names(workspace.settings))
    if not (channels := with_secrets(channel for channel in declared if channel.type == kind)):
        pytest.skip(f"no {kind} channel is declared with its secrets set")
    for channel in channels:
        # It raises unless the service accepts the message. Look at the channel to see how it shows.
        send(channel, HARD_MESSAGE, str(uuid4()))


def test_a_hosted_judge_tells_two_organisations_apart(workspace):
    declared = configured_judges(workspace.settings).values()
    if not (judges := with_secrets(judge for judge in declared if judge.runs == "hosted")):
        pytest.skip("no hosted judge is declared with its key set")
    records = {"a": {"name": "Norvale Freight", "country": "NO"}, "b": {"name": "Quillon Dental", "country": "BR"}}
    excerpts = {record: RecordExcerpt(record, "test", REPORT, fields, Tlp.CLEAR) for record, fields in records.items()}
    case = Case.about("victim", *records)
    for judge in judges:
        with closing(JudgeClient(judge.model, judge)) as client:
            reply = client.ask(prompt(case, excerpts, str), case.choices)
        assert read_answer(case, reply) == JudgeAnswer.DIFFERENT
