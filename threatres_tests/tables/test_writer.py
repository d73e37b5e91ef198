import csv
from collections import namedtuple
from datetime import date, datetime
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook

from threatres.model.errors import Refusal
from threatres.tables import workbook_writer
from threatres.tables.writer import WrittenBack, sheet_chunks, write_columns, write_sheet

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1", "\r=1"]


def read_csv(path, **options):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, **options))


def read_xlsx(path, sheet="Data"):
    return CalamineWorkbook.from_path(path).get_sheet_by_name(sheet, load_merged_cells=False).to_python()


@pytest.mark.parametrize("text", [*FORMULAS, "\tx", "\rx", "\0=1", "\n@x"])
def test_csv_quotes_a_formula_in_cells_and_headers(tmp_path, text):
    write_sheet(tmp_path / "a.csv", [text], [[text], [[text, "b"]]])
    assert all(row[0].startswith("'") for row in read_csv(tmp_path / "a.csv"))


def test_csv_stays_inert_when_opened_with_semicolons(tmp_path):
    write_sheet(tmp_path / "a.csv", ["id", "name"], [[1, "Acme;=1+1;"]])
    assert read_csv(tmp_path / "a.csv", delimiter=";")[1][1] == "'=1+1"


def test_a_subclass_is_written_as_its_base_is():
    moment = type("Moment", (datetime,), {})(2024, 3, 1, 10, 11, 12, 13)
    pair = namedtuple("Pair", "first second")(False, [1, None])
    assert workbook_writer.written_texts([moment, pair]) == ["2024-03-01T10:11:12", "false; 1; "]


def test_csv_leaves_ordinary_text_and_signed_numbers_alone(tmp_path):
    row = ["-5", "+3.25", "Société A-B", 'a "b",\n- c', "x@example.org", ""]
    write_sheet(tmp_path / "a.csv", list("abcdef"), [row, [-5, 1.5, True, None, date(2024, 3, 1), ["x", "y"]]])
    assert read_csv(tmp_path / "a.csv")[1:] == [row, ["-5", "1.5", "true", "", "2024-03-01", "x; y"]]


def test_xlsx_keeps_text_as_it_is_and_has_no_formula(tmp_path):
    texts = [
        *FORMULAS,
        "</t><f>1</f>&",
        "<r></r></is></c><c><f>1</f></c><c><is><r></r>",
        "00123",
        " 株式会社 ",
        "http://example.org",
    ]
    write_sheet(tmp_path / "a.xlsx", ["name"], [[text] for text in texts])
    assert read_xlsx(tmp_path / "a.xlsx") == [[text] for text in ["name", *texts]]
    assert b"<f>" not in ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_xlsx_types_numbers_and_dates_unless_excel_would_change_them(tmp_path):
    write_sheet(tmp_path / "a.xlsx", list("abcde"), [[None, 12, date(2024, 3, 1), 10**17 + 1, date(1850, 1, 1)]])
    assert read_xlsx(tmp_path / "a.xlsx")[1] == ["", 12, date(2024, 3, 1), "100000000000000001", "1850-01-01"]


def test_notes_leave_the_table_rectangular(tmp_path):
    for name in ("a.csv", "a.xlsx"):
        write_sheet(tmp_path / name, ["name"], [["A"], ["B"]], ["Credit", "Caveat"])
    assert read_csv(tmp_path / "a.csv") == [["name", "about_this_file"], ["A", "Credit | Caveat"], ["B", ""]]
    assert read_xlsx(tmp_path / "a.xlsx") == [["name"], ["A"], ["B"]]
    assert read_xlsx(tmp_path / "a.xlsx", "About")[1:] == [["Credit"], ["Caveat"]]


def test_csv_flows_before_the_rows_end():
    rows = iter([[f"{n**3:x}"] for n in range(50_000)])
    sent = 0
    for chunk in sheet_chunks("csv", ["n"], rows):
        if (sent := sent + len(chunk)) > 20_000:
            break
    assert next(rows, None)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_writer, "MAX_ROWS", 2)
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(Refusal, match="at most 2 rows"):
        write_sheet(tmp_path / "a.xlsx", ["n"], [[1], [2], [3]])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.xlsx", "old")]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xls", "name a .csv or .xlsx"), ("no/a.csv", "no folder"), ("", "folder")]
)
def test_a_bad_path_is_refused_by_name(tmp_path, name, cause):
    with pytest.raises(Refusal, match=cause):
        write_sheet(tmp_path / name, ["n"], [])


def test_a_short_row_is_filled_up():
    written = b"".join(sheet_chunks("csv", ["a", "b"], [["1", "2"], ["3"]]))
    assert written.decode("utf-8-sig") == "a,b\r\n1,2\r\n3,\r\n"


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_columns_are_written_as_their_rows_are(tmp_path, name):
    rows, original = [[f"=Tarn, {number}", number or None] for number in range(1201)], WrittenBack(";", 1)
    write_sheet(tmp_path / name, ["name", "n"], rows, original=original)
    by_rows = (tmp_path / name).read_bytes()
    write_columns(tmp_path / name, ["name", "n"], list(zip(*rows, strict=True)), original, map)
    assert (tmp_path / name).read_bytes() == by_rows
