from threatres.alerts.service.alerts import raise_alerts
from threatres_tests.web.client import serving, text_of

SHEET = {
    "file": ("suppliers.csv", "Supplier;Website\nNorvale Freight;norvalefreight.com\n=Zephyr Kilns;\nQuillon Dental;\n")
}
CHANNEL = '[channels.desk]\ntype = "slack"\nurl_env = "DESK_URL"\n'


def test_a_watchlist_from_upload_to_removal(incidents, configure):
    workspace = configure(CHANNEL)
    with serving(workspace) as client:
        author = client.become("analyst")
        assert "2 hit," in text_of(client.submit("/watchlists", SHEET, name="Key suppliers", channel="desk"))
        assert "exists" in client.submit("/watchlists", SHEET, name="Key suppliers").text
        assert client.api("/events", watchlist="Key suppliers")["total"] == 3
        raise_alerts(workspace)
        assert "desk waiting" in text_of(client.get("/watchlists"))
        assert len(client.api("/deliveries")) == len(client.api("/alerts")) == 1

        here = "/watchlists/Key suppliers"
        [match] = [match for match in client.api(f"{here}/matches") if match["supplier"] == "Quillon Dental"]
        assert "1 hit," in text_of(client.submit(f"{here}/dismiss", id=match["id"], supplier=match["supplier"]))
        assert client.api("/events", watchlist="key suppliers")["total"] == 2
        assert "Quillon" not in client.get(f"/api/v1{here}/sheet?format=csv").text
        [dismissal] = client.api(f"{here}/dismissals")
        assert dismissal["author"] == author
        assert "2 hit," in text_of(client.submit(f"{here}/restore", id=dismissal["id"]))

        assert "removed: 2" in text_of(client.submit(f"{here}/suppliers", {"file": ("list.txt", "Quillon Dental\n")}))
        assert "no channel" in text_of(client.submit(f"{here}/channels"))
        client.submit(f"{here}/remove")
        assert client.get(here).status_code == 404


def test_a_watchlist_through_the_api(client, incidents):
    here = "/api/v1/watchlists/vendors"
    assert client.put(here, files=SHEET).json()["hits"] == 2
    dismissal = client.post(f"{here}/dismissals", json={"id": client.get(f"{here}/matches").json()[0]["id"]}).json()
    assert client.api("/watchlists")[0]["hits"] == 1
    assert client.delete(f"{here}/dismissals/{dismissal['id']}").status_code == 204
    assert client.put(f"{here}/channels", json=["nowhere"]).status_code == 404
    assert client.delete(here).status_code == 204
    assert client.get("/api/v1/events?watchlist=vendors").status_code == 400
