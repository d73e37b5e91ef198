from selectolax.lexbor import LexborHTMLParser

from threatres.alerts.service.alerts import raise_alerts
from threatres.channels.service.outbox import drain
from threatres_tests.alerts.scenario import days_ago, filing
from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import serving, text_of

SHEET = {
    "file": (
        "suppliers.csv",
        "Supplier;Website;Tier;Spend\nNorvale Freight;norvalefreight.com;1;$900\n=Zephyr Kilns;;2;$12,000\n"
        "Quillon Dental;;2;\nAB;;1;$5\n",
    )
}
HERE = "/watchlists/Key suppliers"


def watch(client, **fields):
    return client.submit("/watchlists", SHEET, name="Key suppliers", **fields)


def listed(client, **filters):
    page = LexborHTMLParser(client.get(HERE, params=filters).text)
    return [link.text() for link in page.css("td.name a")]


def values(response, name):
    return [box.attributes["value"] for box in LexborHTMLParser(response.text).css(f"input[name={name}]")]


def test_every_supplier_has_one_row_which_can_be_filtered_and_sorted(client, workspace, incidents):
    assert "Watching 4 suppliers" in text_of(watch(client))
    load(workspace, "index", [claim("Quillon Dental", days_ago(3), "shrike")])
    resolve(workspace)
    assert listed(client) == ["Quillon Dental", "Norvale Freight", "AB", "=Zephyr Kilns"]
    assert listed(client, status="clear") == ["=Zephyr Kilns"]
    assert listed(client, show="new") == listed(client, q="DENTAL") == ["Quillon Dental"]
    assert listed(client, where="Tier: 1", sort="name") == ["AB", "Norvale Freight"]
    assert listed(client, sort="-column:Spend") == ["=Zephyr Kilns", "Norvale Freight", "AB", "Quillon Dental"]
    assert "Quillon Dental 2 Hit New Ransomware attack claimed by Shrike" in text_of(client.get(HERE))


def test_a_supplier_is_not_clear_while_its_record_waits_for_a_resolve(client, workspace, incidents):
    watch(client)
    load(workspace, "index", [claim("Zephyr Kilns", days_ago(1))])
    assert (listed(client, status="clear"), listed(client, show="new")) == ([], ["=Zephyr Kilns"])


def test_a_suppliers_page_has_its_own_family_and_customers_incidents(client, workspace, incidents):
    client.submit("/watchlists", {"file": ("a.csv", "Supplier,Parent\nTessaro Mills,Harbin Tools\n")}, name="Mills")
    load(workspace, "index", [claim(name) for name in ("Tessaro Mills", "Harbin Tools", "T****** M****")])
    load(workspace, "registry", [filing("Orlop Marine", vendor="Tessaro Mills", affected=2_500_000)], "notice")
    resolve(workspace)
    page = text_of(client.get("/watchlists/Mills/suppliers/tessaromills"))
    assert "1 incident of its own, 1 in its family, 1 at customers breached through it" in page
    assert "2.5 million people" in page.partition("Customers breached through it")[2]
    assert "no longer on the list" in text_of(client.get("/watchlists/Mills/suppliers/nobody"))


def test_matches_are_dismissed_in_bulk_and_never_unseen(client, workspace, incidents):
    author = client.become("analyst")
    watch(client)
    load(workspace, "index", [claim("Zephyr Kilns Europe"), claim("Zephyr Kilns Asia", "2021-01-01")])
    resolve(workspace)
    boxes = values(client.get(HERE), "ticked")
    load(workspace, "index", [claim("Zephyr Kilns Africa", "2019-01-01")])
    resolve(workspace)
    assert "2 matches are dismissed" in text_of(client.submit(f"{HERE}/dismiss", ticked=boxes, reason="namesakes"))
    assert "Nothing was dismissed" in text_of(client.submit(f"{HERE}/dismiss", ticked=boxes))
    remaining = text_of(client.get(f"{HERE}/matches"))
    assert "Africa" in remaining and "Europe" not in remaining
    dismissal, _ = client.api(f"{HERE}/dismissals")
    assert (dismissal["author"], dismissal["reason"]) == (author, "namesakes")
    for _ in range(2):
        assert "counts again" in text_of(client.submit(f"{HERE}/restore", id=dismissal["id"]))
    assert len(values(client.get(f"{HERE}/dismissed"), "id")) == 1


def test_a_wrong_sheet_is_previewed_and_can_be_undone_without_repeating_an_alert(client, workspace, incidents):
    watch(client)
    assert raise_alerts(workspace).messages
    before = listed(client)
    preview = client.submit(f"{HERE}/suppliers", {"file": ("wrong.txt", "Harbin Tools\n")})
    assert "This removes 4 of your 4 suppliers" in text_of(preview) and listed(client) == before
    for _ in range(2):
        assert "removed: 4" in text_of(client.submit(f"{HERE}/replace", sheet=values(preview, "sheet")))
    assert listed(client) == ["Harbin Tools"] and not raise_alerts(workspace).messages
    revision = values(client.get(f"{HERE}/change"), "revision")
    assert [client.submit(f"{HERE}/undo", revision=revision).status_code for _ in range(2)] == [200, 400]
    assert listed(client) == before and not raise_alerts(workspace).messages
    assert "$12,000" in text_of(client.get(HERE))


def test_one_supplier_is_added_and_removed(client, incidents):
    client.submit("/watchlists", {"file": ("a.txt", "Zephyr Kilns\n")}, name="Key suppliers")
    refused = client.submit(f"{HERE}/add", supplier="Quillon Dental", website="gmail.com")
    assert refused.status_code == 400 and "Quillon Dental" in values(refused, "supplier")
    assert "Quillon Dental Hit" in text_of(client.submit(f"{HERE}/add", supplier="Quillon Dental"))
    assert "Removed Zephyr Kilns" in text_of(client.submit(f"{HERE}/drop", ticked="zephyrkilns"))
    assert "at least one supplier" in client.submit(f"{HERE}/drop", ticked="quillondental").text
    assert listed(client) == ["Quillon Dental"]


def test_a_second_click_or_a_stale_tab_does_no_harm(client, incidents):
    watch(client)
    assert "already has these suppliers" in text_of(watch(client))
    other = client.submit("/watchlists", {"file": ("a.txt", "Harbin Tools\n")}, name="Key suppliers")
    assert "exists" in other.text and values(other, "name") == ["Key suppliers"]
    sheet = values(client.submit(f"{HERE}/suppliers", {"file": ("a.txt", "Harbin Tools\n")}), "sheet")
    imported_at = values(client.get(f"{HERE}/settings"), "imported_at")
    for _ in range(2):
        assert "is deleted" in text_of(client.submit(f"{HERE}/remove", imported_at=imported_at))
    stale = [
        client.submit(f"{HERE}/suppliers", SHEET),
        client.submit(f"{HERE}/replace", sheet=sheet),
        client.submit(f"{HERE}/add", supplier="Harbin Tools"),
        client.submit(f"{HERE}/settings", group="everyone"),
    ]
    assert {reply.status_code for reply in stale} == {404} and client.api("/watchlists") == []
    watch(client)
    assert "was kept" in client.submit(f"{HERE}/remove", imported_at=imported_at).text


def test_a_screening_becomes_a_watchlist(client, incidents):
    key = client.submit("/screen", SHEET).url.path.rpartition("/")[2]
    assert f"/screen/{key}/watch" in client.get("/new-watchlist", params={"screening": key}).text
    assert "4 suppliers: 2 hit" in text_of(client.submit(f"/screen/{key}/watch", name="Kept"))


def test_alerts_link_to_their_incidents_and_a_failing_channel_is_retried(incidents, channels, received, monkeypatch):
    workspace = channels(soc="webhook")
    with serving(workspace) as client:
        watch(client, channel="soc")
        load(workspace, "index", [claim("Zephyr Kilns", days_ago(1))])
        resolve(workspace)
        with monkeypatch.context() as without_the_secret:
            without_the_secret.delenv(workspace.settings.tables["channels"]["soc"]["secret_env"])
            assert "2 alerts raised" in text_of(client.submit("/alerts/check"))
            assert drain(workspace).waiting == 2
            page = client.get(HERE)
            assert "soc Failing Retry Test The environment variable" in text_of(page)
            assert "not delivered" in text_of(client.submit("/alerts/test", channel="soc"))
        digest, alert, message = (link.attributes["href"] for link in LexborHTMLParser(page.text).css(".alert-list a"))
        assert "Zephyr Kilns" in text_of(client.get(alert)) and "threatres show" not in text_of(client.get(message))
        assert f"/id/{client.event('quillon')['id']}" in client.get(digest).text
        client.submit("/alerts/retry", channel="soc")
        assert "accepted a test message" in text_of(client.submit("/alerts/test", channel="soc"))
        assert [body["type"] for body in received("soc")] == ["incident", "digest", "test"]
        assert "soc Working" in text_of(client.get("/watchlists"))


def test_a_watchlist_through_the_api(client, incidents):
    here = "/api/v1/watchlists/vendors"
    assert client.put(here, files=SHEET).json()["hits"] == 2
    dismissal = client.post(f"{here}/dismissals", json={"id": client.get(f"{here}/matches").json()[0]["id"]}).json()
    assert client.api("/watchlists")[0]["hits"] == 1
    assert client.delete(f"{here}/dismissals/{dismissal['id']}").status_code == 204
    assert client.put(f"{here}/channels", json=["nowhere"]).status_code == 404
    assert client.delete(here).status_code == 204
    assert client.get("/api/v1/events?watchlist=vendors").status_code == 400
