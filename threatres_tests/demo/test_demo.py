import json
from datetime import datetime

import pytest

from threatres.demo.catalogues import in_italian_time, invent, truth_key
from threatres.demo.scoring import PairAccuracy, pair_accuracy
from threatres.incidents.catalogues import ransomfeed
from threatres.settings import Settings
from threatres.store.database import value
from threatres.workspace import Workspace


def test_the_demo_runs_the_whole_pipeline_and_leaves_the_real_store_alone(workspace, db, cli):
    ran = cli("demo", "--records", 1500, "--json")
    assert ran.code == 0, ran.err
    result = ran.json
    assert 1500 == result["observations_total"] > result["events_total"] > result["victims_total"]
    assert result["against_the_known_truth"]["precision"] > 0.99
    assert result["against_the_known_truth"]["recall"] > 0.8
    assert [alert["kind"] for alert in result["alerts"]][:2] == ["digest", "incident"]
    assert len(result["example"]["observations"]) > 3
    assert value(db, "select count(*) from observations") == 0
    assert not Workspace(Settings(home=result["home"])).server.running()

    again = cli("demo", "--records", 1)
    assert again.code == 0, again.err
    assert "What to open next" in again.out


def test_the_demo_ends_on_one_screen_with_a_supplier_hit_and_a_vendor_incident(cli):
    ran = cli("demo", "--records", 100)
    assert ran.code == 0, ran.err
    assert len(ran.out.splitlines()) <= 24
    text = " ".join(ran.out.split())
    assert "100 records became" in text
    assert "A supplier was hit: " in text
    assert "A vendor was breached: Ledgerwisp" in text
    assert "Your supplier Harrowgill College Inc. is among those named." in text
    assert "vendors show Ledgerwisp" in text


def test_the_demo_deletes_nothing_that_it_did_not_make(cli):
    mine = Workspace().settings.folder("demo") / "notes.txt"
    mine.write_text("mine")
    assert "did not make" in cli("demo").err
    assert mine.exists()


def test_the_catalogues_are_seeded():
    first, again, other = (list(invent(200, datetime(2025, 1, 1), seed).files()) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seen", ["2025-03-03T23:00:00.5", "2025-03-03T23:00:01", "2025-07-03T22:00:00"])
def test_a_post_around_midnight_in_italy_is_found_in_the_truth(seen):
    local, reported = in_italian_time(datetime.fromisoformat(seen))
    (record,) = ransomfeed.parse(
        json.dumps([{"date": local, "victim": "Norvale", "gang": "nightjar"}]).encode()
    ).records
    assert truth_key("", "", record.fields["reported"]) == truth_key("", "", reported.isoformat())


def test_pair_accuracy_counts_false_merges_and_splits():
    placed = [(1, "a"), (1, "a"), (1, "b"), (2, "b")]
    assert pair_accuracy(placed) == PairAccuracy(precision=0.5, recall=0.3333)
