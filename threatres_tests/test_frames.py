import json
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest
from pyarrow import parquet

import threatres
from threatres.model.errors import Refusal
from threatres_tests.exports.exported import csv_rows


def test_frames_give_what_an_export_gives(workspace, incidents, cli, tmp_path):
    frame = threatres.incidents()
    assert list(frame["event_id"]) == [row["event_id"] for row in csv_rows(workspace)]
    assert (frame["date"].dt.year.min(), frame["affected"].dtype, frame.attrs["tlp"]) == (2022, "Int64", "clear")
    assert {credit["name"] for credit in frame.attrs["credits"]} == {"leakindex", "registry"}
    for since in ("2025-01-01", date(2025, 1, 1), pd.Timestamp("2025-01-01")):
        assert list(threatres.incidents("norvale", since=since, actor="coldfinch")["sources"]) == [["leakindex"]]

    victims = threatres.victims(country=["de", "Czechia"]).set_index("victim")
    assert dict(victims["incidents"]) == {"Norvale Freight": 2, "Ostrava Looms d/b/a Tessellate Fabrics": 1}
    assert victims.loc["Norvale Freight", "domains"] == ["norvalefreight.com"]
    assert dict(threatres.records().groupby("event_id").size()) == dict(frame.set_index("event_id")["records"])
    for read in (threatres.incidents, threatres.victims, threatres.records):
        assert list((empty := read(since="2030-01-01")).columns) == list(read().columns) and empty.empty

    assert cli("export", "-o", tmp_path / "all.parquet").code == 0
    table = parquet.read_table(tmp_path / "all.parquet")
    assert table.column_names == list(frame.columns) and table["sources"].to_pylist() == list(frame["sources"])
    assert json.loads(table.schema.metadata[b"threatres"])["caveats"] == frame.attrs["caveats"]


def test_a_filter_that_would_answer_another_question_is_refused(incidents):
    with pytest.raises(TypeError, match="no filter contry"):
        threatres.incidents(contry="DE")
    for filters in ({"since": "last week"}, {"country": []}, {"actor": "nightjra"}, {"clearance": "purple"}):
        with pytest.raises(Refusal, match=next(iter(filters))):
            threatres.incidents(**filters)


def test_screening_a_frame_keeps_its_rows_index_and_types(incidents):
    suppliers = pd.DataFrame(
        {"Supplier": ["Norvale Freight", None, "Halvira Foods", None], "status": [1.5, None, 3, None]}, [7, 7, 2, 1]
    )
    result = threatres.screen(suppliers)
    assert list(result.index) == [7, 7, 2, 1] and result["original_status"].equals(suppliers["status"])
    assert (list(result["events"]), result["status"].iloc[0], result.attrs["hit"]) == ([2, 0, 0, 0], "hit", 1)
    assert threatres.screen(result).equals(result)
    assert list(suppliers.columns) == ["Supplier", "status"]


def test_incidents_is_both_a_function_and_a_package():
    program = "from threatres import incidents; import threatres.incidents.fields as f; assert callable(incidents)"
    subprocess.run([sys.executable, "-c", program], check=True)
