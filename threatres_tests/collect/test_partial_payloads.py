"""Replies and files that lack a column."""

import json
from datetime import UTC, datetime

import pytest

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import payloads_of
from threatres.model.decisions import Decider
from threatres.operations.service.redaction import redact
from threatres.store.database import column, value
from threatres_tests.loopback import Reply

ATTACK = {"victim": "Norvale", "date": f"{datetime.now(UTC):%F}", "domain": "norvale.example"}
FULL = """Business Name,Start of Breach,Date Reported,Montanans Affected
Norvale,1/2/2021,3/14/2021,5
Norvale,2/2/2021,3/14/2021,7
Quillon Press,,3/15/2021,9
"""
WITHOUT_BREACH = """Business Name,Date Reported,Montanans Affected
Norvale,3/14/2021,7
Norvale,3/14/2021,5
Quillon Press,3/15/2021,10
"""


def current(db, *names):
    rows = column(db, "select fields from current_observations")
    return sorted(tuple(fields.get(name, "") for name in names) for fields in rows)


def replay(workspace, db, source):
    loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
    loader.replay(payloads_of(db, source))
    return loader.loaded


def test_a_renamed_column_keeps_known_values_and_an_emptied_cell_does_not(poll, loopback, workspace, db):
    replies = [{"country": "DEU"}, {"cc": "DEU"}, {"cc": "DEU", "summary": "new"}, {"country": ""}, {"cc": "AUT"}]
    loopback.route("/", *([ATTACK | changes] for changes in replies))
    seen, added = [], []
    for _ in replies:
        added.append(poll("cyberwatch", force=True).loaded.added)
        seen += current(db, "country", "description")
    assert seen == [("DE", ""), ("DE", ""), ("DE", "new"), ("", "new"), ("", "new")]
    assert added == [1, 0, 1, 1, 0]
    assert (replay(workspace, db, "cyberwatch").added, current(db, "country", "description")) == (0, [("", "new")])


@pytest.mark.parametrize(
    ("source", "document"),
    [
        ("comparitech", {"slug": "n", "organization_name": "Norvale", "location": {"country": "DE"}}),
        ("vcdb", {"incident_id": "n", "victim": {"victim_id": "Norvale", "country": ["DE"]}}),
    ],
)
def test_a_renamed_key_in_nested_json_keeps_known_values(import_file, db, source, document):
    for key in ("country", "cc"):
        assert import_file(source, json.dumps([document]).replace("country", key)).errors == []
    assert current(db, "country") == [("DE",)]


def test_a_value_that_comes_from_an_absent_flag_is_kept(import_file, db):
    import_file("hibp", "Name,Title,IsSpamList\nn,Norvale,true")
    import_file("hibp", "Name,Title,Spam\nn,Norvale,true")
    assert current(db, "not_a_victim") == [("spam list",)]


def test_the_same_narrow_reply_again_keeps_what_a_file_added(poll, loopback, import_file, db):
    loopback.route("/", Reply([ATTACK], 200, {"ETag": '"1"'}), Reply(status=304), [ATTACK])
    poll("cyberwatch")
    for country in ("DE", "AT"):
        import_file("cyberwatch", json.dumps([ATTACK | {"country": country}]))
        poll("cyberwatch", force=True)
        assert current(db, "country") == [(country,)]


@pytest.mark.parametrize(
    "files", [(FULL, WITHOUT_BREACH), (WITHOUT_BREACH, FULL, WITHOUT_BREACH)], ids=["after", "before"]
)
def test_an_extract_without_one_date_states_the_same_records(import_file, workspace, db, files):
    assert [import_file("mt_doj", text).errors for text in files] == [[]] * len(files)
    expected = [("Norvale", "2021-01-02", 5), ("Norvale", "2021-02-02", 7), ("Quillon Press", "", 10)]
    assert current(db, "name", "occurred", "residents") == expected
    assert (replay(workspace, db, "mt_doj").added, current(db, "name", "occurred", "residents")) == (0, expected)


def test_an_extract_row_on_another_day_is_another_record(import_file, db):
    import_file("mt_doj", FULL)
    import_file("mt_doj", "Business Name,Start of Breach\nNorvale,1/2/2021\nNorvale,1/13/2021\nQuillon Press,\n")
    assert value(db, "select count(*) from current_observations") == 5


def test_a_file_with_no_date_at_all_is_refused(import_file):
    assert (
        "no column 'Start of Breach'"
        in import_file("mt_doj", "Business Name,Montanans Affected\nNorvale,5\n").errors[0]
    )


def test_a_redaction_holds_for_a_record_that_is_known_under_two_keys(import_file, workspace, db):
    import_file("mt_doj", "Business Name,Date Reported\nQuibble Vandersnoot,3/14/2021\n")
    full = "Business Name,Start of Breach,Date Reported\nQuibble Vandersnoot,1/2/2021,3/14/2021\n"
    import_file("mt_doj", full)
    redact(workspace, value(db, "select record_id from current_observations"), ["name"], Decider("ada", "a person"))
    import_file("mt_doj", full + "Norvale,1/2/2021,3/14/2021\n")
    stored = [*map(workspace.archive.get, workspace.archive.stored()), *column(db, "select fields from observations")]
    assert (len(current(db, "name")), "Vandersnoot" in str(stored)) == (2, False)
