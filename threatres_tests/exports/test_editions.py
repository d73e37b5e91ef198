import json
from datetime import date

import pytest

from threatres.exports.editions.assets import edition_job
from threatres.exports.editions.service import create_edition, list_editions
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.model.ids import record_id
from threatres.model.markings import Tlp
from threatres.operations.service.redaction import redact
from threatres.orchestration.resources import Store
from threatres.review.service import decide
from threatres.review.service.correct import correct
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import all_text, csv_rows, exported

ADA = Decider("ada")
FIRST = {"edition": "first"}


def fill(workspace):
    names = ("Alder Freight", "Birch Mills", "Cedar Foundry", "Dunlin Optics", "Elder Marine")
    load(workspace, "index", [claim(name, key=name, country="DE") for name in names])
    load(workspace, "mirror", [claim("Cedar Foundry", key="cedar")])
    load(workspace, "own", [claim("Alder Freight", affected=7001), claim("Hidden Looms")], tlp=Tlp.AMBER)
    resolve(workspace)


def change_everything(workspace, db):
    load(workspace, "index", [claim("Dunlin Optics", key="Dunlin Optics", country="FR")])
    new = [claim("Fennel Dairy", str(date.today()), country="DE"), claim("Gorse Plastics", "2020-01-05", country="DE")]
    load(workspace, "press", new)
    decide.merge(db, [record_id("index", name) for name in ("Alder Freight", "Birch Mills")], ADA)
    decide.unmerge(db, [record_id("mirror", "cedar")], ADA)
    decide.junk(db, record_id("index", "Elder Marine"), ADA)
    resolve(workspace)


def test_exports_from_an_edition_never_change_and_name_it(workspace, db):
    fill(workspace)
    live = {level: json.loads(exported(workspace, "json", clearance=level)) for level in (Tlp.RED, Tlp.GREEN)}
    create_edition(db, "first")
    forms = ("csv", "json", "stix", "misp")
    frozen = [all_text(workspace, form, FIRST) for form in forms]
    assert all("Edition first, frozen at" in text for text in frozen)
    change_everything(workspace, db)
    assert [all_text(workspace, form, FIRST) for form in forms] == frozen
    for level, before in live.items():
        after = json.loads(exported(workspace, "json", FIRST, clearance=level))
        assert (after["events"], after["caveats"]) == (before["events"], before["caveats"])
    assert "7001" in frozen[0] and "7001" not in json.dumps(after) and "Hidden" not in json.dumps(after)
    assert "Birch" in all_text(workspace, "csv", FIRST, text="birch mills", country=("DE",))
    assert "last changed at" in csv_rows(workspace)[0]["about_this_file"]
    with pytest.raises(Refusal, match="cannot be filtered by family"):
        exported(workspace, "csv", FIRST, text="birch", family=True)


def test_an_edition_stores_only_what_changed(workspace, db):
    def rows_added_by(name):
        before = value(db, "select count(*) from edition_rows")
        create_edition(db, name)
        return value(db, "select count(*) from edition_rows") - before

    fill(workspace)
    assert rows_added_by("first") > 40
    assert rows_added_by("second") == 0
    load(workspace, "index", [claim("Fennel Dairy")])
    resolve(workspace)
    # An event, two entities, two members and one normalised record.
    assert rows_added_by("third") == 6
    assert edition_job.execute_in_process(resources={"store": Store()}).success
    assert [edition.incidents for edition in list_editions(db)] == [6, 6, 7, 7]
    for name in ("FIRST", "now", "a b", ""):
        with pytest.raises(Refusal, match="edition"):
            create_edition(db, name)


def test_a_diff_gives_each_change_its_cause(workspace, db, cli, client):
    fill(workspace)
    assert cli("edition", "create", "first").code == 0
    change_everything(workspace, db)
    found = cli("edition", "diff", "first", "--country", "DE", "--json").json
    assert {(change["cause"], change["change"], change["victim"].split()[0]) for change in found["changes"]} - {
        ("merge", -1, "Alder"),
        ("merge", -1, "Birch"),
    } == {
        ("new record", 1, "Fennel"),
        ("late report", 1, "Gorse"),
        ("revision", -1, "Dunlin"),
        ("split", 1, "Cedar"),
        ("correction", -1, "Elder"),
    }
    assert (found["earlier_count"], found["later_count"], len(found["changes"])) == (5, 5, 6)
    assert client.api("/editions/first/diff", country="DE")["changes"] == found["changes"]
    assert client.api("/events", country="FR")["total"] == 1
    assert "late report" in cli("edition", "diff", "first").out
    assert "no edition 'frist'" in cli("edition", "diff", "frist").err


def test_a_diff_names_new_rules(workspace, db, cli, configure):
    fill(workspace)
    create_edition(db, "first")
    configure("[resolve]\ndisabled_rules = ['same_name']")
    assert cli("resolve", "--accept").code == 0
    assert {change["cause"] for change in cli("edition", "diff", "first", "--json").json["changes"]} == {"rules"}


def test_a_redaction_reaches_into_an_edition(workspace, db, cli, tmp_path):
    post = {"post_title": "Quibble Vandersnoot", "group_name": "nightjar", "discovered": "2024-03-01 10:00:00"}
    (tmp_path / "posts.json").write_text(json.dumps([post]))
    assert cli("import", "ransomwatch", tmp_path / "posts.json").code == 0
    resolve(workspace)
    create_edition(db, "first")
    redact(workspace, value(db, "select record_id from observations"), ["name"], ADA)
    assert "vandersnoot" not in " ".join(column(db, "select content::text from edition_rows")).lower()
    (event,) = json.loads(exported(workspace, "json", FIRST))["events"]
    assert (event["victim"].split()[0], event["date"], event["actor"]) == ("[redacted", "2024-03-01", "nightjar")


def test_a_search_in_an_edition_knows_the_names_that_were_decided_before_it(workspace, db):
    def found(text, edition=FIRST, clearance=Tlp.RED):
        return len(json.loads(exported(workspace, "json", edition, clearance=clearance, text=text))["events"])

    fill(workspace)
    alias = decide.alias(db, record_id("index", "Birch Mills"), "Yarrow Textiles", ADA)
    correct(db, record_id("index", "Dunlin Optics"), [("name", "Quartz Lenses")], ADA)
    decide.alias(db, value(db, "select record_id from normalized where name = 'Hidden Looms'"), "Umber Weaving", ADA)
    resolve(workspace)
    create_edition(db, "first")
    decide.undo(db, alias.id, ADA)
    decide.alias(db, record_id("index", "Elder Marine"), "Vetch Shipping", ADA)
    resolve(workspace)
    names = ("Yarrow Textiles", "Quartz Lenses", "Umber Weaving", "Vetch Shipping")
    assert [found(name) for name in names] == [1, 1, 1, 0]
    assert [found(name, clearance=Tlp.GREEN) for name in names] == [1, 1, 0, 0]
    assert [found(name, edition={}) for name in names] == [0, 1, 1, 1]
