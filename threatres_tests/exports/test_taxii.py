"""The TAXII server, through the OASIS client."""

import pytest
import requests
from taxii2client.common import TokenAuth
from taxii2client.v21 import Server, as_pages

from threatres.exports.taxii.api import TAXII
from threatres.model.decisions import Decider
from threatres.model.markings import Tlp
from threatres.review.service import decide
from threatres.store.database import column
from threatres.web.owner_secret import owner_secret
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import stix_objects
from threatres_tests.web.client import listening

OBJECTS = "/taxii2/threatres/collections/incidents/objects/"


def everything(collection, **filters):
    pages = as_pages(collection.get_objects, per_request=4, **filters)
    return [stix_object for page in pages for stix_object in page.get("objects", ())]


def test_a_client_gets_the_export_in_pages_and_then_only_what_changed(workspace, db, incidents):
    with listening(workspace) as address:
        with pytest.raises(requests.HTTPError, match="401"):
            Server(f"{address}/taxii2/", user="any", password="guessed").refresh()
        assert Server(f"{address}/taxii2/", auth=TokenAuth(owner_secret(workspace.settings))).title == "threatres"
        server = Server(f"{address}/taxii2/", user="any", password=owner_secret(workspace.settings))
        (collection,) = server.default.collections
        assert (collection.can_read, collection.can_write) == (True, False)
        assert everything(collection) == stix_objects(workspace)
        (first, *others) = everything(collection, type="incident")
        assert len(others) == 4
        assert collection.get_object(first["id"])["objects"] == [first]
        assert collection.object_versions(first["id"])["versions"] == [first["modified"]]
        latest = collection.get_manifest()["objects"][-1]["date_added"]
        assert everything(collection, added_after=latest) == []

        load(workspace, "press", [claim("Halvira Foods")])
        twice = column(db, "select unnest(array_agg(id)) from events group by victim_id having count(*) = 2")
        decide.merge(db, twice, Decider("ada"))
        resolve(workspace)
        changed = everything(collection, added_after=latest, type="incident")
        assert sorted(incident["name"].split()[0] for incident in changed) == ["Halvira", "Withdrawn"]
        assert [incident.get("revoked") for incident in changed].count(True) == 1


def test_each_clearance_gets_its_own_objects_and_a_raised_marking_hides_at_once(workspace, db, incidents, client):
    load(workspace, "own", [claim("Halvira Foods")], tlp=Tlp.AMBER)
    resolve(workspace)
    assert "Halvira" in client.get(OBJECTS).text
    client.become(clearance="green")
    assert "Brindle" in (shown := client.get(OBJECTS).text) and "Halvira" not in shown
    db.execute("update sources set tlp = 'amber' where name = 'registry'")
    assert "Quillon" in (shown := client.get(OBJECTS).text) and "Brindle" not in shown


def test_errors_are_in_taxiis_form(client):
    for status, response in (
        (400, client.get(OBJECTS, params={"added_after": "yesterday"})),
        (400, client.get(OBJECTS, params={"match[typ]": "incident"})),
        (403, client.post(OBJECTS, json={})),
        (404, client.get(f"{OBJECTS}incident--0/")),
        (404, client.get("/taxii2/threatres/collections/another/")),
        (406, client.get(OBJECTS, headers={"accept": "application/taxii+json;version=2.0"})),
    ):
        assert (response.status_code, response.json()["http_status"]) == (status, str(status))
        assert response.headers["content-type"] == TAXII
