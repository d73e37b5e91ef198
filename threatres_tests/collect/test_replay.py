import json
from dataclasses import replace

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import LATEST, Fetch, payloads_of
from threatres.model.errors import BadPayload
from threatres.resolution.service.audit import audit_lineage
from threatres.store.database import column
from threatres_tests.builders import resolve

POSTS = [{"post_title": name, "group_name": "nightjar", "discovered": "2024-03-01"} for name in ("Ulmora", "Belvik")]


def received_with(workspace, db, parse):
    source = replace(workspace.registry.get("ransomwatch"), parse=parse)
    loader = Loader(workspace, db, source, lambda _: None)
    loader.receive(json.dumps(POSTS).encode(), Fetch(source.name, LATEST, "invented"), "reply")
    resolve(workspace)
    return loader


def current(db):
    return column(db, "select fields ->> 'name' from current_observations order by 1")


def broken(_):
    raise BadPayload("a parser bug")


def test_replay_applies_a_parser_fix_and_keeps_what_the_old_parser_said(workspace, db, cli):
    def garbling(data):
        parsed = workspace.registry.get("ransomwatch").parse(data)
        first, second = parsed.records
        parsed.records = [first._replace(fields=first.fields | {"name": "Garbled"}), second._replace(key="wrong")]
        return parsed

    received_with(workspace, db, garbling)
    assert current(db) == ["Belvik", "Garbled"]
    assert cli("replay", "--json").json["events_total"] == 2
    assert current(db) == ["Belvik", "Ulmora"]
    assert column(db, "select count(*) from observations union all select count(*) from fetches") == [4, 1]
    assert audit_lineage(workspace).violations == 0


def test_replay_recovers_a_reply_that_the_parser_refused(workspace, db, cli):
    assert received_with(workspace, db, broken).loaded.errors
    assert cli("replay", "ransomwatch").code == 0
    assert current(db) == ["Belvik", "Ulmora"]


def test_a_parser_that_breaks_withdraws_nothing(workspace, db):
    received_with(workspace, db, workspace.registry.get("ransomwatch").parse)
    loader = Loader(workspace, db, replace(workspace.registry.get("ransomwatch"), parse=broken), lambda _: None)
    loader.replay(payloads_of(db, "ransomwatch"))
    assert "a parser bug" in loader.loaded.errors[0]
    assert current(db) == ["Belvik", "Ulmora"]
