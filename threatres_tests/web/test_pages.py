from collections import Counter
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from threatres.incidents.model.counts import PeriodCount
from threatres.incidents.pages.charts import over_time
from threatres.store.database import exclusive
from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import routes, text_of

HOSTILE = '<img src=x onerror=alert(1)>"><script>alert(1)</script>{{7*7}}\u202e'


def test_every_page_explains_an_empty_store(client):
    for entry in client.app.state.navigation:
        assert text_of(client.get(entry.path))
    assert "threatres run" in text_of(client.get("/"))
    assert "nothing to search yet" in text_of(client.get("/search?q=norvale"))


def test_the_overview_draws_its_counts_to_scale_and_follows_the_store(client, workspace, incidents):
    response = client.get("/")
    assert all(words in text_of(response) for words in ("6 records", "5 incidents", "4 organisations", "Measured"))
    widths = [bar.attributes["width"] for bar in LexborHTMLParser(response.text).css(".scale rect")]
    assert widths == ["100.00%", "83.33%", "66.67%"]
    assert "1 dated only to a year" in text_of(response)
    assert "dated only to a year" not in text_of(client.get("/?by=year"))
    load(workspace, "leakindex", [claim("Latecomer Mills", actor="wren")])
    resolve(workspace)
    assert all(words in text_of(client.get("/")) for words in ("6 incidents", "Wren"))


def test_the_chart_accounts_for_every_event():
    dates = [(2024, 1), (2024, None), (None, None), (2031, 1), (1999, 5), (2024, 6)]
    periods = [PeriodCount(year, month, "breach", 3) for year, month in dates]
    chart = over_time(periods, False, date(2025, 1, 1))
    assert {bar.label: bar.events.total() for bar in chart.bars if bar.events} == {"Jan 2024": 3, "Jun 2024": 3}
    assert chart.left_out == Counter({"dated only to a year": 3, "undated": 3, "dated in the future": 3, "earlier": 3})
    assert over_time(periods, True, date(2025, 1, 1)).bars[-1].events.total() == 9


def test_filters_are_held_in_the_address(client, incidents):
    response = client.get("/search?q=&since=&kind=&repeat_victim=&country=CZ&country=US&actor=")
    page = LexborHTMLParser(response.text)
    assert "2 incidents" in text_of(response) and "Jul 2023" in text_of(response)
    assert "1 Jul 2023" not in text_of(response)
    assert [option.text() for option in page.css("option[selected]")] == ["Czechia", "United States"]
    links = [link.attributes["href"] for link in page.css(".menu a")]
    assert len(links) == 6
    for link in links:
        assert client.get(link).headers["content-disposition"].startswith("attachment")
    exported = client.get(links[0]).text
    assert "Brindle" in exported and "Norvale" not in exported


def test_an_event_opens_up_to_its_records(client, incidents):
    event = client.event("norvale", kind="notice")
    shown = text_of(client.get(f"/events/{event['id']}"))
    for words in (
        "Norvale Freight GmbH",
        "28 Feb 2024",
        "1 Mar 2024",
        "Collected",
        "Licence: CC0",
        "Joined because",
        "2 of 2 sources are independent",
    ):
        assert words in shown
    victim = text_of(client.get(f"/id/{event['victim_id']}"))
    assert all(words in victim for words in ("2 incidents", "1 Jun 2025", "norvalefreight.com", "Norvale Freight GmbH"))


def test_an_attackers_description_is_folded_away(client, incidents):
    path = f"/events/{client.event('quillon')['id']}"
    *_, folded = [node for node in LexborHTMLParser(client.get(path).text).css("details") if "hunter2" in node.text()]
    assert "open" not in folded.attributes
    assert "hunter2" not in client.get(f"/api/v1{path}").text + client.get("/api/v1/export?format=json").text
    assert "hunter2" in client.get(f"/api/v1{path}?descriptions=true").text


def test_source_text_stays_text(client, workspace):
    fields = dict.fromkeys(("sector", "description", "region"), HOSTILE) | {"reference": "http://invented.onion/x"}
    load(workspace, "leakindex", [claim(f"Halden {HOSTILE}", actor=HOSTILE, **fields)])
    resolve(workspace)
    [event] = client.api("/events")["results"]
    record = client.api(f"/events/{event['id']}")["observations"][0]["record_id"]
    for path in ("/", "/search", f"/id/{event['id']}", f"/id/{event['victim_id']}", f"/id/{record}", "/id/<img src=x>"):
        response = client.get(path, params={"q": HOSTILE, "sector": HOSTILE} if "src" in path else None)
        page = LexborHTMLParser(response.text)
        # The overview shows no source's own words: sectors come from a list, and actors are keys.
        assert ("&lt;img" in response.text or path == "/") and "\u202e" not in response.text, path
        assert not page.css("main img, main script, [style], [onerror]")
        assert all(
            node.attributes["href"][0] in "/#?" and node.attributes["href"][:2] != "//" for node in page.css("[href]")
        )
        assert response.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")


def test_bad_input_gets_a_message(client, incidents):
    for path, status, words in (
        ("/search?since=yesterday", 422, "Since"),
        ("/search?changed_since=2024", 422, "YYYY-MM-DD"),
        ("/search?source=nowhere", 400, "choose from"),
        ("/search?sector=%00", 400, "choose from"),
        ("/search?page=zzz", 422, "Page"),
        ("/events/norvale", 404, "not an id"),
        ("/nowhere", 404, "nothing at this address"),
    ):
        response = client.get(path)
        assert (response.status_code, words in response.text) == (status, True), path
    for method, path in routes("%00"):
        assert client.request(method, path).status_code < 500, path


def test_pages_answer_with_the_old_result_during_a_resolve(client, db, incidents):
    event = client.event("quillon")
    with exclusive(db, "resolve incidents"), db.transaction(force_rollback=True):
        db.execute("delete from events; delete from members; delete from entities")
        for path in ("/", "/search?q=quillon", f"/events/{event['id']}"):
            assert "Nightjar" in text_of(client.get(path))


def test_an_incident_opens_with_its_story_and_a_timeline(client, cli, workspace):
    filing = {"name": "Halvira Foods", "occurred": "2024-02-20", "reported": "2024-04-02", "affected": 12000}
    load(
        workspace, "filings", [filing | {"vendor": "Quillon Hosting", "data_types": ["Medical records"]}], kind="notice"
    )
    load(workspace, "leakindex", [claim("Halvira Foods"), claim("Belmora Steel")])
    resolve(workspace)
    event = client.event("halvira")["id"]
    page = LexborHTMLParser(client.get(f"/events/{event}").text)
    assert page.css_first(".story").text() == (
        "Halvira Foods had a ransomware attack on 20 Feb 2024. Nightjar claimed it. It affected 12,000 people, and "
        "involved health data. It came through Quillon Hosting. Official notices confirm it: filings."
    )
    steps = ["20 Feb 2024 Breach began", "1 Mar 2024 Claimed by Nightjar", "2 Apr 2024 Notice filed"]
    assert [step.text() for step in page.css(".timeline li > div")] == steps
    assert page.css_first(".story").text() in cli("show", event[:8]).out
    assert "Nightjar claimed a ransomware attack on Belmora Steel" in text_of(
        client.get(f"/events/{client.event('belmora')['id']}")
    )


def test_a_search_is_paged_and_shows_a_mistake_in_its_form(client, workspace):
    load(workspace, "leakindex", [claim("Mills", domain=f"mill{number}.com") for number in range(105)])
    resolve(workspace)
    second = client.get("/search?sort=date&page=2")
    assert "51 to 100 of 105" in text_of(second)
    assert LexborHTMLParser(second.text).css_first("[rel=prev]").attributes["href"] == "?sort=date&page=1"
    for path in ("/search?q=mills&actor=nightjra", "/counts?q=mills&since=yesterday"):
        form = LexborHTMLParser(client.get(path).text).css_first("main form")
        assert form.css_first("[name=q]").attributes["value"] == "mills" and form.css_first("[role=alert]")
