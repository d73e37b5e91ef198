"""A watchlist is seen only by its owning group. That no route leaks one is tested in `guards/test_no_leaks.py`."""

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.watchlists import import_watchlist
from threatres.model.access import Role, User
from threatres.review.store.review_queue import queue
from threatres_tests.builders import claim, load, resolve

SHEET = {"file": ("suppliers.csv", "Norvale Freight\n")}
HERE = "/api/v1/watchlists/deals"


def test_a_list_goes_to_its_authors_group_and_others_cannot_touch_it(client, workspace, incidents):
    client.become("analyst", groups=["legal"])
    legal = client.headers["authorization"]
    assert client.put(HERE, files=SHEET).json()["group"] == "legal"
    assert client.patch(HERE, json={"group": "finance"}).status_code == 403
    raise_alerts(workspace)
    [match] = client.api("/watchlists/deals/matches")
    assert len(client.api("/alerts")) == 1

    client.become("admin", groups=["finance"])
    outsider = client.headers["authorization"]
    assert client.api("/watchlists") == client.api("/alerts") == []
    assert "is taken" in client.put(HERE, files=SHEET).text
    refused = [
        client.patch(HERE, json={"group": "finance"}),
        client.put(f"{HERE}/channels", json=[]),
        client.post(f"{HERE}/dismissals", json={"id": match["id"]}),
        client.delete(HERE),
    ]
    assert [reply.status_code for reply in refused] == [404] * 4
    for path in ("/api/v1/events?watchlist=deals", "/api/v1/export?format=csv&watchlist=deals"):
        assert client.get(path).status_code == 400

    client.patch(HERE, json={"group": "Everyone"}, headers={"authorization": legal})
    assert len(client.api("/alerts")) == 1
    client.patch(HERE, json={"group": "legal"}, headers={"authorization": legal})
    client.delete(HERE, headers={"authorization": legal})
    assert client.put(HERE, files=SHEET, headers={"authorization": outsider}).json()["group"] == "finance"
    assert client.api("/alerts") == []


def test_the_review_queue_does_not_show_what_another_group_watches(workspace):
    load(
        workspace,
        "index",
        [claim("Norvale Freight", country="DE"), claim("Norvale Freight", "2020-01-01", "shrike", country="BR")],
    )
    resolve(workspace)
    import_watchlist(workspace, "deals", b"Norvale Freight\n", group="legal")
    for groups, is_watched in ((("legal",), True), ((), False)):
        with workspace.connect(User("ada", Role.ANALYST, groups=groups)) as db:
            assert [question.watched for question in queue(db)] == [is_watched]


def test_the_commands_set_the_group(workspace, cli, tmp_path):
    (tmp_path / "list.txt").write_text("Norvale Freight\n")
    assert cli("watchlist", "import", "deals", tmp_path / "list.txt", "--json").json["group"] == "everyone"
    edited = cli("watchlist", "edit", "deals", "--group", "legal", "--no-family-alerts", "--json").json
    assert (edited["group"], edited["family_alerts"]) == ("legal", False)
    assert cli("watchlist", "import", "deals", tmp_path / "list.txt", "--json").json["group"] == "legal"
