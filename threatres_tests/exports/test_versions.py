"""What a consumer sees over several exports."""

import re
from datetime import date

import pytest

from threatres.exports.store import open_ledger
from threatres.model.ids import make_id
from threatres.model.markings import Tlp
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import assert_valid_stix, exported, misp_events, stix_objects

MILLS = claim("Harrowgate Mills", key="1")
WEAVERS = claim("Brindle Weavers", "2024-03-09", key="2")


@pytest.fixture
def store(workspace):
    revise(workspace, MILLS, WEAVERS)
    return workspace


def revise(workspace, *rows):
    load(workspace, "index", rows)
    resolve(workspace, accept=True)


def by_id(objects):
    return {
        stix_object["id"]: stix_object
        for stix_object in objects
        if stix_object["type"] not in ("note", "marking-definition")
    }


def test_exporting_again_gives_the_same_bytes_whatever_went_between(store, db):
    exported(store, "stix"), exported(store, "misp")
    db.execute("update exported_versions set created = created - 500, modified = modified - 500")
    first = exported(store, "stix"), exported(store, "misp")
    exported(store, "stix", {"tlp_version": 1, "include_restricted": True})
    assert (exported(store, "stix"), exported(store, "misp")) == first


def test_a_batch_that_fails_stores_no_version(db):
    owner = make_id("event", "1")
    with pytest.raises(OSError, match="disk full"), open_ledger(db, "stix tlp2", [owner]) as ledger:
        # Enough that some have reached the server.
        for number in range(2000):
            ledger.version_of(owner, make_id("object", str(number)), "content")
        raise OSError("disk full")
    assert value(db, "select count(*) from exported_versions") == 0


def test_a_filter_changes_no_object(store):
    revise(store, MILLS, WEAVERS, claim("Harrowgate Mills Ltd", "2020-01-01", "kestrel", domain="hgmills.co.uk"))
    whole, part = by_id(stix_objects(store)), by_id(stix_objects(store, actor=("nightjar",)))
    assert len(part) < len(whole)
    assert all(whole[name] == stix_object for name, stix_object in part.items())


def test_variants_never_share_a_version(store):
    (tlp_2,), (tlp_1,) = (stix_objects(store, "incident", {"tlp_version": tlp}, text="brindle") for tlp in (2, 1))
    assert (tlp_1["id"], tlp_1["created"]) == (tlp_2["id"], tlp_2["created"])
    assert tlp_1["modified"] > tlp_2["modified"]


def test_only_a_changed_object_gets_a_new_version(store):
    before, feed = by_id(stix_objects(store)), misp_events(store)
    revise(store, MILLS | {"affected": 90}, WEAVERS)
    (changed,) = (
        stix_object for stix_object in by_id(stix_objects(store)).values() if stix_object != before[stix_object["id"]]
    )
    assert changed["type"] == "incident"
    assert changed["created"] == before[changed["id"]]["created"]
    assert changed["modified"] > before[changed["id"]]["modified"]
    risen = [
        new["info"] for old, new in zip(feed, misp_events(store), strict=True) if new["timestamp"] > old["timestamp"]
    ]
    assert [info.split(":")[0] for info in risen] == ["Harrowgate Mills"]


@pytest.mark.parametrize("form", ["stix", "misp"])
def test_exports_at_two_clearances_leave_each_other_alone(store, form):
    secrets = [MILLS | {"vendor": "Ferrule Hosting"}, claim("Hidden Looms", key="3"), claim("Quiet Dyers", key="4")]
    load(store, "partner", secrets, tlp=Tlp.AMBER)
    resolve(store, accept=True)
    exported(store, form)
    load(store, "partner", [claim("Hidden Looms", key="4")], tlp=Tlp.AMBER)
    resolve(store, accept=True)
    green, red = exported(store, form, clearance=Tlp.GREEN), exported(store, form)
    assert "Withdrawn" in str(red) and "amber" in str(red)
    assert not re.search("Withdrawn|revoked|amber", str(green), re.IGNORECASE)
    assert (exported(store, form, clearance=Tlp.GREEN), exported(store, form)) == (green, red)


def test_a_corrected_actor_revokes_the_old_attribution(store):
    stix_objects(store)
    revise(store, MILLS | {"actor": "kestrel"}, WEAVERS)
    assert [stix_object["relationship_type"] for stix_object in stix_objects(store) if stix_object.get("revoked")] == [
        "attributed-to"
    ]


def test_a_merge_revokes_what_it_retires_and_an_unmerge_issues_new_ids(store):
    before = by_id(stix_objects(store))
    feed = {event["uuid"]: event for event in misp_events(store)}
    revise(store, MILLS, WEAVERS | {"name": "Harrowgate Mills"})
    assert_valid_stix(exported(store, "stix"))
    revoked = by_id(stix_object for stix_object in stix_objects(store, text="harrowgate") if stix_object.get("revoked"))
    assert sorted(stix_object["type"] for stix_object in revoked.values()) == [
        "identity",
        "incident",
        "relationship",
        "relationship",
    ]
    assert all(stix_object["modified"] > before[name]["modified"] for name, stix_object in revoked.items())
    assert not [
        stix_object for stix_object in stix_objects(store, since=date(2030, 1, 1)) if stix_object.get("revoked")
    ]
    (withdrawn,) = (event for event in misp_events(store) if event["info"].startswith("Withdrawn"))
    assert withdrawn["timestamp"] > feed[withdrawn["uuid"]]["timestamp"]

    revise(store, MILLS, WEAVERS | {"sector": "Textiles"})
    after = by_id(stix_objects(store))
    assert {name: after[name] for name in revoked} == revoked
    assert (
        len(
            [
                stix_object
                for stix_object in after.values()
                if stix_object["type"] == "incident" and not stix_object.get("revoked")
            ]
        )
        == 2
    )
    assert_valid_stix(exported(store, "stix"))
    (back,) = (event for event in misp_events(store) if event["uuid"] == withdrawn["uuid"])
    assert back["timestamp"] > withdrawn["timestamp"]
    assert "Withdrawn" not in back["info"]
