import csv
import subprocess
import sys
from unicodedata import normalize

import pandas as pd
import pytest

import threatres

TABLE = """Victim,Group,Date,Note
Norvale Freight Inc,nightjar,2024-03-01,=1+1
norvalefreight.com,Nightjar,2024-03-14,kept
Norvale Freight,moorhen,2024-09-25,
Unknown,nightjar,2024-03-01,
Unknown,nightjar,2024-03-01,
"""


@pytest.fixture
def dedupe(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, "utf-8")
        ran = cli("dedupe", tmp_path / "in.csv", "-o", tmp_path / "out.csv", *options)
        if ran.code:
            return ran.err
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, delimiter=";" if ";" in text else ","))

    return run


def pattern(rows, column):
    values = [row[column] for row in rows]
    return [values.index(value) for value in values]


def test_every_row_and_column_comes_back_with_ids(dedupe):
    rows = dedupe(TABLE)
    assert list(rows[0]) == ["Victim", "Group", "Date", "Note", "victim_id", "event_id"]
    assert [row["Note"] for row in rows] == ["'=1+1", "kept", "", "", ""]
    assert (pattern(rows, "victim_id"), pattern(rows, "event_id")) == ([0, 0, 0, 3, 4], [0, 0, 2, 3, 4])


def test_ids_do_not_depend_on_order_or_on_how_the_file_was_saved(dedupe):
    header, *lines = (
        TABLE.replace(",", ";").replace("2024-03-01", "01/03/2024").replace("2024-03-14", "14/03/2024").splitlines()
    )
    resaved = dedupe("\n".join(["Claims of the quarter", "", header.upper(), *reversed(lines), ""]))
    assert [row["event_id"] for row in resaved][:1:-1] == [row["event_id"] for row in dedupe(TABLE)][:3]


def test_ids_do_not_depend_on_how_accents_are_encoded(dedupe):
    composed, decomposed = (dedupe(normalize(form, "Name\nSociété Norvale\n"))[0] for form in ("NFC", "NFD"))
    assert composed["Name"] != decomposed["Name"] and composed["victim_id"] == decomposed["victim_id"]


def test_resolving_the_output_again_changes_nothing(dedupe, tmp_path):
    assert dedupe(TABLE) == dedupe((tmp_path / "out.csv").read_text("utf-8"))


def test_a_column_of_the_same_name_is_kept(dedupe):
    (row,) = dedupe("name,victim_id\nNorvale,7\n")
    assert row["victim_id_before"] == "7" != row["victim_id"]


@pytest.mark.parametrize("heading", ["name\n", ""])
def test_names_alone_are_enough(dedupe, heading):
    rows = dedupe(f"{heading}Norvale Freight\nNORVALE FREIGHT LTD\nTarn Dental\n")
    assert (pattern(rows, "victim_id"), pattern(rows, "event_id")) == ([0, 0, 2], [0, 1, 2])


def test_counts_are_read_however_they_are_grouped(dedupe):
    rows = dedupe("name;date;affected\nNorvale;2024-03-01;48\u202f213\nNorvale;2024-09-01;48,213\n")
    assert pattern(rows, "event_id") == [0, 0]


def test_a_header_without_rows(dedupe):
    assert dedupe("name,actor\n") == []


def test_options(dedupe):
    rows = dedupe(TABLE.replace("Victim", "Firm"), "--column", "name=Firm", "--name-window", 5, "--details")
    assert pattern(rows, "event_id")[:2] == [0, 1]
    assert (rows[1]["victim_rule"], rows[1]["confidence"], rows[3]["skipped"]) == (
        "name_in_domain",
        "low",
        "placeholder name",
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("who,date\nNorvale,2024-03-01\n", [], "--column name=HEADER"),
        ("name,date\nNorvale,03/04/2024\n", [], "--day-first"),
        ("name,kind\nNorvale,rumour\n", [], "'rumour', not one of claim"),
        (TABLE, ["--column", "name=Firm"], "no column 'Firm'"),
        (TABLE, ["--disable", "luck"], "no rule 'luck'"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(dedupe, tmp_path, text, options, cause):
    assert cause in dedupe(text, *options)
    assert not (tmp_path / "out.csv").exists()


def test_a_frame_keeps_its_index_and_types():
    frame = pd.DataFrame(
        {
            "name": ["Norvale Freight", "NorvaleFreightInc", None],
            "reported": pd.to_datetime(["2024-03-01", "2024-09-01", None]),
            "affected": [48213, 48213, None],
        },
        index=[7, 7, 3],
    )
    resolved = threatres.dedupe(frame)
    assert resolved.drop(columns=["victim_id", "event_id"]).equals(frame)
    assert pattern(resolved.to_dict("records"), "event_id") == [0, 0, 2]
    assert threatres.dedupe(resolved).equals(resolved)
    assert "event_id" not in frame
    assert threatres.dedupe(frame[:0]).shape == (0, 5)


def test_it_needs_neither_dagster_nor_a_database(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    command = [sys.executable, "-X", "importtime", "-m", "threatres", "dedupe", "in.csv", "-o", "out.csv"]
    imported = {
        line.split()[-1]
        for line in subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stderr.splitlines()
    }
    assert "rapidfuzz" in imported
    assert not imported & {"dagster", "psycopg", "pandas"}
    assert not (tmp_path / "home").exists()


def test_rows_without_an_id_do_not_change_the_ids_of_the_others(dedupe):
    table = "id,name\n1,Norvale Freight\n"
    first, *others = dedupe(f"{table},Tarn Dental\n,Quillsoft\n")
    assert [first] == dedupe(table) and pattern(others, "victim_id") == [0, 1]


def test_everyday_headers_are_recognised(dedupe):
    rows = dedupe(
        "Victim Name,Ransomware Group,Date Posted\nNorvale,nightjar,2024-03-01\nNorvale,nightjar,2024-03-09\n"
    )
    assert pattern(rows, "event_id") == [0, 0]


def test_rows_of_empty_cells_keep_their_place_and_join_nothing(dedupe):
    rows = dedupe("name,actor\nNorvale,\n,\n\n ,\nNorvale Inc,\n")
    assert pattern(rows, "victim_id") == [0, 1, 2, 0]


@pytest.mark.parametrize("setup", ["", "gc.disable()", "gc.freeze(); gc.set_threshold(900, 20, 20)"])
def test_it_leaves_the_garbage_collector_and_the_csv_module_as_it_found_them(setup):
    # A new process, because importing a module must not change them either.
    program = f"""
import csv, gc, pandas, threatres
frame, kept = pandas.DataFrame({{"name": ["Norvale Freight", "Norvale Freight Inc"]}}), []
csv.field_size_limit(4321)
{setup}

def settings():
    frozen = not any(tracked is kept for tracked in gc.get_objects())
    return gc.isenabled(), gc.get_threshold(), frozen, csv.field_size_limit(), csv.list_dialects()

before = settings()
assert threatres.dedupe(frame).victim_id.nunique() == 1
assert settings() == before, (before, settings())
"""
    subprocess.run([sys.executable, "-c", program], check=True)
