"""A reader cannot tell a store with restricted records from one without them."""

import gzip
import io
import re
import zipfile

from fastapi import Depends

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.watchlists import import_watchlist
from threatres.model.markings import Tlp
from threatres.store.database import column
from threatres.web.context import CurrentWorkspace, Db, current_user
from threatres_tests.builders import claim, load, resolve

SUPPLIERS = b"name\nNorvale Freight\nSable Hush\nQuillon Dental\n"
# The restricted source, and what only it says.
SECRETS = ("paidfeed", "sablehush.com", "Nightfreight", "greyowl", "Espionage", "Iceland", "whispered")
SEARCHES = ("norvale", "Sable Hush", "Sable Hsuh", "sablehush.com", "Nightfreight", "greyowl", "whispered")
_VARYING = re.compile(r"\d\d:\d\d(:\d\d(\.\d+)?)?|\d{10}|/screen/[\w-]+|bundle--[\w-]+")


def add_restricted_records(workspace):
    terms = {"actor": "greyowl", "sector": "Espionage", "description": "whispered of Norvale Freight"}
    rows = [
        claim("Sable Hush", domain="sablehush.com", country="IS", **terms),
        claim("Norvale Freight d/b/a Nightfreight", "2021-01-05", domain="norvalefreight.com", **terms),
    ]
    load(workspace, "paidfeed", rows, tlp=Tlp.AMBER)
    resolve(workspace, accept=True)
    import_watchlist(workspace, "vendors", SUPPLIERS)
    raise_alerts(workspace)


def readable(response):
    data = response.content
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(archive.read, archive.namelist()))
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode(errors="replace")


def read_everything(client, ids):
    paths = [entry.path for entry in client.app.state.navigation]
    paths += [
        path
        for path in client.app.openapi()["paths"]
        if "{" not in path and "get" in client.app.openapi()["paths"][path]
    ]
    paths += [f"{prefix}?q={text}" for prefix in ("/search", "/api/v1/events") for text in SEARCHES]
    paths += [f"/api/v1/events?{query}" for query in ("repeat_victim=true", "watchlist=vendors", "source=nowhere")]
    paths += [
        f"/api/v1/export?format={form}&include_restricted=true" for form in ("csv", "xlsx", "json", "stix", "misp")
    ]
    paths += ["/api/v1/changes?type=victim", "/watchlists/vendors"]
    paths += [f"/api/v1/watchlists/vendors/{part}" for part in ("matches", "sheet?format=csv")]
    paths += [f"{prefix}/{entity_id}" for entity_id in ids for prefix in ("/id", "/api/v1/entities")]
    paths += [
        f"{prefix}?left={ids[0]}&right={entity_id}"
        for entity_id in ids[1::3]
        for prefix in ("/api/v1/explain", "/compare")
    ]
    read = {path: readable(client.get(path)) for path in paths}
    read["screening"] = readable(client.post("/api/v1/screen?format=csv", files={"file": ("list.csv", SUPPLIERS)}))
    return {path: _VARYING.sub("", text) for path, text in read.items()}


def every_id(db):
    return [
        found for (found,) in db.execute("select id from entities union select record_id from observations order by 1")
    ]


def leaks(read):
    """What a reply holds, other than an echo of its own address."""
    return {(path, word) for path, text in read.items() for word in SECRETS if word in text and word not in path}


def test_nothing_above_the_clearance_shows_anywhere(client, workspace, db, incidents):
    add_restricted_records(workspace)
    client.become("admin", "green")
    assert leaks(read_everything(client, every_id(db))) == set()
    client.become("admin", "amber")
    assert {word for _, word in leaks(read_everything(client, every_id(db)))} == set(SECRETS)


def test_a_route_with_no_clearance_check_of_its_own_shows_nothing_restricted(client, workspace, incidents):
    @client.app.get("/careless", dependencies=[Depends(current_user)])
    def careless(db: Db):
        return column(db, "select distinct source from observations order by 1")

    @client.app.get("/careless-and-open")
    def careless_and_open(db: Db):
        return careless(db)

    @client.app.get("/careless-on-its-own-connection")
    def careless_on_its_own_connection(workspace: CurrentWorkspace):
        with workspace.connect() as db:
            return careless(db)

    add_restricted_records(workspace)
    client.become("admin", "red")
    assert client.get("/careless").json() == ["leakindex", "paidfeed", "registry"]
    assert client.get("/careless-and-open").json() == ["leakindex", "registry"]
    client.become("admin", "green")
    assert client.get("/careless").json() == ["leakindex", "registry"]
    assert client.get("/careless-on-its-own-connection").json() == ["leakindex", "registry"]


def test_restricted_records_move_no_count(client, workspace, incidents):
    import_watchlist(workspace, "vendors", SUPPLIERS)
    raise_alerts(workspace)
    client.become("analyst", "green")
    paths = [
        "/",
        "/counts?by=actor",
        "/search",
        "/watchlists",
        "/api/v1/overview",
        "/api/v1/stats",
        "/api/v1/export?format=csv",
    ]
    paths += [f"/search?q={text}" for text in SEARCHES] + ["/search?repeat_victim=true", "/search?watchlist=vendors"]

    def read():
        return {path: _VARYING.sub("", client.get(path).raise_for_status().text) for path in paths}

    before = read()
    add_restricted_records(workspace)
    for path, text in read().items():
        assert text.splitlines() == before[path].splitlines(), path


def test_raising_a_marking_hides_an_event_until_the_next_resolve(client, workspace, db, incidents):
    event = client.event("quillon")
    load(
        workspace,
        "paidfeed",
        [claim("Quillon Dental", "2024-05-10")],
    )
    resolve(workspace)
    db.execute("update sources set tlp = 'amber' where name = 'paidfeed'")
    assert client.event("quillon")["sources"] == ["leakindex", "paidfeed"]
    client.become("viewer", "green")
    assert client.api("/events", q="quillon")["total"] == 0
    for entity_id in (event["id"], event["victim_id"]):
        assert client.get(f"/api/v1/entities/{entity_id}").json() == {"detail": f"nothing has the id {entity_id}"}
