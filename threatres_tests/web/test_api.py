from threatres_tests.builders import claim, load, resolve


def test_a_count_carries_its_caveats(client, incidents):
    page = client.api("/events", limit=3)
    rest = client.api("/events", cursor=page["next_cursor"])
    assert (page["total"], len(page["results"]), len(rest["results"]), rest["next_cursor"]) == (5, 3, 2, None)
    assert page["caveats"]


def test_each_kind_of_id_has_its_route(client, incidents):
    event = client.event("norvale", kind="notice")
    assert event.pop("family_tie") is None
    opened = client.api(f"/events/{event['id']}")
    assert opened.items() >= event.items()
    assert len(client.api(f"/victims/{event['victim_id']}")["events"]) == 2
    record = client.api(f"/records/{opened['observations'][0]['record_id']}")
    assert record["entities"] == {"event": event["id"], "victim": event["victim_id"]}
    assert f"/events/{event['id']}" in client.get(f"/api/v1/victims/{event['id']}").json()["detail"]


def test_the_feed_gives_changes_once_and_retired_ids_redirect(client, workspace):
    rows = [claim("Halden Marine", domain="halden.com"), claim("Quillon Dental"), claim("HMS Yard", key="yard")]
    load(workspace, "leakindex", rows[:2])
    load(workspace, "mirror", rows[2:])
    resolve(workspace)
    first = client.api("/changes", limit=2)
    last = client.api("/changes", cursor=first["next_cursor"])
    before = {change["id"] for change in first["results"] + last["results"]}
    since = last["next_changed_since"]
    assert len(before) == 3
    assert client.api("/changes", changed_since=since) == {
        "results": [],
        "next_cursor": None,
        "next_changed_since": since,
    }

    load(workspace, "mirror", [claim("Halden Marine", key="yard", domain="halden.com")])
    resolve(workspace, accept=True)
    kept, retired = sorted(client.api("/changes", changed_since=since)["results"], key=lambda change: change["retired"])
    assert (retired["retired"], retired["redirect"]) == (True, kept["id"])
    assert [event["id"] for event in client.api("/events", changed_since=since)["results"]] == [kept["id"]]
    for prefix in ("/api/v1", ""):
        moved = client.get(f"{prefix}/events/{retired['id']}", follow_redirects=False)
        assert (moved.status_code, moved.headers["location"]) == (307, f"{prefix}/events/{kept['id']}")
