"""`status` says when the answers are behind what the store holds."""

import pytest

from threatres.model.decisions import Decider
from threatres.model.ids import record_id
from threatres.resolution.service import resolve as resolve_service
from threatres.review.service import decide
from threatres_tests.builders import claim, load, resolve


@pytest.mark.parametrize("change", ["record", "earlier version", "decision", "settings"])
def test_a_change_waits_until_a_resolve_succeeds(workspace, db, cli, configure, monkeypatch, change):
    for country in ("DE", "FR"):
        load(workspace, "ransomwatch", [claim("Alder Freight", key="alder", country=country)])
    assert cli("status", "--json").json["waiting"] == ["incidents"]
    resolve(workspace)
    settled = cli("status")
    assert "waiting" not in settled.out

    if change == "record":
        load(workspace, "ransomwatch", [claim("Birch Mills")])
    elif change == "earlier version":
        load(workspace, "ransomwatch", [claim("Alder Freight", key="alder", country="DE")])
    elif change == "decision":
        decide.alias(db, record_id("ransomwatch", "alder"), "Alder Haulage", Decider("ada"))
    else:
        workspace = configure('[sources.ransomwatch]\nreliability = "F"\n')
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(resolve_service, "log_run", lambda *_: 1 / 0)
        resolve(workspace)
    ran = cli("status")
    assert "Changes to incidents are waiting to be resolved" in ran.out
    assert ran.code == settled.code

    resolve(workspace)
    assert cli("status", "--json").json["waiting"] == []
