import pytest
from selectolax.lexbor import LexborHTMLParser

from threatres.model.decisions import Decider
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.resolution.service.resolve import resolve_group
from threatres.review.service import decide
from threatres.review.service.resolve_queue import ResolveQueue
from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import serving, text_of


@pytest.fixture
def near_miss(workspace):
    """One organisation, claimed twice by one group just too far apart to be one incident."""
    load(workspace, "leakindex", [claim("Halden Marine", "2024-03-01"), claim("Halden Marine", "2024-04-15")])
    resolve(workspace)


def test_a_question_is_answered_under_the_users_name_and_undone(client, near_miss):
    author = client.become("analyst")
    assert "Near misses" in text_of(client.get(f"/events/{client.event('halden')['id']}"))
    assert all(words in text_of(client.get("/review")) for words in ("same incident?", "1 Mar 2024", "15 Apr 2024"))
    [question] = client.api("/review")["results"]
    answered = client.submit(f"/review/{question['id']}", verdict="same", back="/review", reason="one post")
    assert "Nothing left to review" in text_of(answered)
    assert "nothing was saved" in text_of(client.submit(f"/review/{question['id']}", verdict="different", back="/"))
    [decision] = client.api("/decisions")
    assert (decision["author"], decision["verdict"], decision["reason"]) == (author, "same", "one post")
    assert client.post(f"/api/v1/decisions/{decision['id']}/undo?wait=60").json()["applied"]
    assert (client.api("/events")["total"], client.api("/review")["open"]) == (2, {"event": 1})


def test_merging_and_unmerging_from_the_pages(client, near_miss):
    left, right = (event["id"] for event in client.api("/events")["results"])
    compared = client.get("/compare", params={"left": left, "right": f"http://localhost/events/{right}"})
    assert "Not the same incident" in text_of(compared)
    merged = client.submit("/compare", left=left, right=right, verdict="same")
    assert "Original records 2" in text_of(merged)
    kept = client.event("halden")["id"]
    record = client.api(f"/events/{kept}")["observations"][1]["record_id"]
    assert "Original records 1" in text_of(client.submit("/unmerge", entity=kept, record=record))
    assert {event["id"] for event in client.api("/events")["results"]} == {left, right}


def test_the_other_side_is_found_by_name_and_any_decision_can_be_reached_and_undone(client, workspace, near_miss):
    load(workspace, "leakindex", [claim("Corvin Paper")])
    resolve(workspace)
    victim = client.event("corvin")["victim_id"]
    found = LexborHTMLParser(client.get("/compare", params={"left": victim, "right": "halden"}).text)
    (link,) = found.css("main .list a")
    assert "Not the same victim" in text_of(client.get(link.attributes["href"]))

    assert "Corvin Mills" in text_of(client.submit("/correct", id=victim, field="name", value="Corvin Mills"))
    with workspace.connect() as db:
        for number in range(26):
            decide.alias(db, victim, f"Alias {number}", Decider("ada"))
    assert "26 to 27 of 27" in text_of(client.get("/decisions?page=2"))
    (form,) = LexborHTMLParser(client.get("/decisions?q=mills").text).css("td form")
    client.headers["referer"] = "http://localhost/decisions"
    assert "Undone" in text_of(client.submit(form.attributes["action"], back="/decisions"))
    again = client.submit(form.attributes["action"], back="/decisions")
    assert again.url.path == "/decisions" and "undone already" in text_of(again)


def test_an_administrator_reviews_and_publishes_a_held_result(configure, workspace, near_miss):
    changed = configure("[resolve]\nname_window_days = 60")
    assert resolve_group(changed, INCIDENTS).held_because
    with serving(changed) as client:
        assert 'href="/held"' in client.get("/").text
        assert "Halden Marine" in text_of(client.get("/held"))
        assert "published" in text_of(client.submit("/held", group=INCIDENTS))
        assert client.api("/events")["total"] == 1


def test_the_api_applies_a_merge_in_a_process_of_its_own(client, workspace, near_miss):
    client.app.state.resolve_queue = ResolveQueue(workspace.settings)
    ids = [event["id"] for event in client.api("/events")["results"]]
    assert client.post("/api/v1/merge?wait=120", json={"ids": ids}).json()["applied"]
    assert client.api("/events")["total"] == 1
    assert all(verdict["merged"] for verdict in client.api("/explain", left=ids[0], right=ids[1])["verdicts"])
    # The next decision goes to the process that was started ahead of time.
    merged = client.api("/events")["results"][0]["id"]
    assert client.post("/api/v1/unmerge?wait=120", json={"ids": [merged]}).json()["applied"]
    assert client.api("/events")["total"] == 2
    client.app.state.resolve_queue.close()


def test_a_resolve_that_fails_is_shown_and_loses_no_decision(client, near_miss):
    client.app.state.resolve_queue.resolve = lambda *_: 1 / 0
    ids = [event["id"] for event in client.api("/events")["results"]]
    assert client.post("/api/v1/unmerge?wait=60", json={"ids": ids}).json()["held"]
    assert "held or failed" in text_of(client.get("/"))
    assert len(client.api("/decisions")) == 1


def test_what_is_above_the_clearance_cannot_be_reviewed_or_merged(client, workspace):
    load(workspace, "paidfeed", [claim("Sable Hush"), claim("Sable Hush", "2024-04-15")], tlp=Tlp.AMBER)
    resolve(workspace)
    [question] = client.api("/review")["results"]
    client.become("analyst", "green")
    assert client.api("/review") == {"open": {}, "next_cursor": None, "results": []}
    assert client.post(f"/api/v1/review/{question['id']}", json={"verdict": "same"}).status_code == 404
    assert (
        client.post("/api/v1/merge", json={"ids": [question[side]["id"] for side in ("left", "right")]}).status_code
        == 404
    )


def test_an_event_shows_where_its_sources_disagree(client, workspace):
    load(workspace, "leakindex", [claim("Halden Marine", affected=1200)])
    load(workspace, "mirror", [claim("Halden Marine", affected=3400)])
    resolve(workspace)
    shown = text_of(client.get(f"/events/{client.event('halden')['id']}"))
    assert "Where sources disagree Affected 1,200 leakindex 3,400 mirror" in shown
