import csv
import gzip
import json

import pytest

from threatres.model.errors import BadPayload
from threatres.tables.footers import footer_rows
from threatres.tables.markup import html_tables
from threatres.tables.reader import read_table, row_faults
from threatres_tests.tables.files import as_csv, as_html, as_ods, as_tar, as_xlsx, as_zip

HEADER = ["Company", "Website", "Land"]
ROWS = [
    ["Norvale Freight, Inc.", "norvale.example", "Germany"],
    ['Quill; "Press"', "", "France"],
    ["Müller | Söhne", "soehne.example", "Österreich"],
]
TABLE = [HEADER, *ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TITLE = [["Suppliers"], ["Exported:", "2024-03-01"], []]

SAVED = {
    "comma": as_csv(TABLE),
    "semicolon in Windows-1252": as_csv(TABLE, "cp1252", delimiter=";"),
    "tab in UTF-16": as_csv(TABLE, "utf-16", delimiter="\t"),
    "bar with old line ends": as_csv(TABLE, "utf-8-sig", delimiter="|", lineterminator="\r"),
    "declared separator": b"sep=^\r\n" + as_csv(TABLE, delimiter="^"),
    "title": as_csv([*TITLE, *TABLE]),
    "padded title": as_csv([["Suppliers", "", ""], ["", "", ""], *TABLE], delimiter=";"),
    "empty rows and a repeated header": as_csv([[], HEADER, ROWS[0], ["", "", ""], HEADER, *ROWS[1:], []]),
    "no last line end": as_csv(TABLE).rstrip(),
    "fenced": b"```csv\n" + as_csv(TABLE) + b"```",
    "gzip": gzip.compress(as_csv(TABLE)),
    "zip": as_zip({"list.csv": as_csv(TABLE), "__MACOSX/._list.csv": b"\0"}),
    "tar": as_tar({"list.csv": as_csv(TABLE)}),
    "workbook": as_xlsx(Notes=[["Read me"]], Empty=[], List=[*TITLE, *TABLE]),
    "workbook in two sheets": as_xlsx(A=[HEADER, ROWS[0]], B=[HEADER, *ROWS[1:]]),
    "workbook with a hidden sheet": as_xlsx(["Old"], List=TABLE, Old=[*TABLE, *ROWS]),
    "workbook with columns in another order": as_xlsx(A=[HEADER, *ROWS[:2]], B=[HEADER[::-1], ROWS[2][::-1]]),
    "OpenDocument": as_ods([*TITLE, *TABLE]),
    "HTML": as_html([*TITLE, *TABLE]),
    "Markdown": "\n".join(
        [
            "# Our suppliers\n\nWe use these firms, and review them yearly.\n",
            "| Company | Website | Land |\n|---|:-:|---|",
            "| **Norvale Freight, Inc.** | [norvale.example](https://norvale.example) | Germany |",
            '| Quill; "Press" | | France |',
            "| Müller \\| Söhne | soehne.example | Österreich |",
            "\nWrite to us with any questions.",
        ]
    ).encode(),
    "JSON": json.dumps(OBJECTS).encode(),
    "wrapped JSON": json.dumps({"warnings": [], "data": {"count": 3, "items": OBJECTS}}).encode(),
    "JSON lines": "\r\n".join(map(json.dumps, OBJECTS)).encode(),
}


@pytest.mark.parametrize("expected", [HEADER, ["company", "supplier", "suppliers"], []], ids=["known", "partly", "not"])
@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_same_table(form, expected):
    assert read_table(SAVED[form], expected)[:3] == (HEADER, ROWS, True)


def test_known_names_pick_the_sheet_over_a_larger_one():
    book = as_xlsx(Orders=[["Item", "Price"], *[["bolt", 1]] * 50], List=TABLE)
    assert read_table(book, ["company"]).rows == ROWS


@pytest.mark.parametrize(
    "names",
    [
        ["Norvale Freight", "Quill Press"],
        ["Norvale Freight, Inc.", "Quill Press", "Harrow, Birch & Lowe, LLP"],
        ["Norvale Freight, Inc.", "Quill Press, LLC"],
        ["Norvale Freight, Company", "Quill Press, LLC", "Tessel"],
        ["Norvale Freight, Inc."],
    ],
)
@pytest.mark.parametrize("above", [[], ["Company"], ["Our vendors", "", "Company"]])
def test_a_plain_list_keeps_its_first_line_and_its_commas(names, above):
    table = read_table("\n".join([*above, *names]).encode(), ["company", "name"])
    assert (table.rows, table.headed) == ([[name] for name in names], bool(above))


def test_a_file_without_a_header_loses_no_row():
    rows = [["Norvale Freight", "norvale.example.com", "Vendor"], ["Quill Press", "", "Client"]]
    assert read_table(as_csv(rows), ["name", "vendor"])[:3] == (["column 1", "column 2", "column 3"], rows, False)


def test_a_typed_table_may_pad_its_cells_and_leave_out_the_last():
    table = read_table(b'name, domain\nNorvale, "norvale.example"\nQuill "Q" Press, quill.example\nTessel', ["name"])
    assert table.rows == [["Norvale", "norvale.example"], ['Quill "Q" Press', "quill.example"], ["Tessel", ""]]


def test_a_stray_quote_within_a_line_costs_nothing():
    assert read_table(b'name|group\n"Norvale" Freight|a\nQuill|b\n', ["name"]).rows == [
        ["Norvale Freight", "a"],
        ["Quill", "b"],
    ]


def test_an_expected_path_reaches_into_json():
    data = json.dumps([{"victim": {"name": "Norvale"}, "groups": [{"name": "nightjar"}]}, {"groups": []}]).encode()
    assert [row[2:] for row in read_table(data, ["victim.name", "groups.name"]).rows] == [
        ["Norvale", "nightjar"],
        ["", ""],
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (as_csv(TABLE)[:-25], "truncated CSV: the last line"),
        (b'name,note\nNorvale,"cut sho', "quote on line 2 is never closed"),
        (b'name,note\n"Norvale,a\nQuill,b\n"Tessel, Inc.",c\n', "quote on line 2 is never closed"),
        (b"name,year\nNorvale, Inc.,2020\nQuill,2021\n", "line 2 .* more cells than the header"),
        (SAVED["JSON"][:-9], "truncated JSON"),
        (SAVED["JSON lines"][:-9], "truncated JSON.* line 3"),
        (SAVED["gzip"][:-9], "truncated gzip"),
        (SAVED["workbook"][:-99], "truncated"),
        (b'{"error": "slow down", "results": []}', "slow down"),
        (b"<html><title>502 Bad Gateway</title>", "HTML .*502 Bad Gateway"),
        (b"<html><title>504</title><table><tr><td>Error</td><td>Try later</td></tr></table>", "no table of data"),
        (SAVED["HTML"][:-40], "truncated page"),
        (as_ods(TABLE, 'table:number-rows-repeated="90000000"'), "spans more than the limit"),
        (b"%PDF-1.7", "not a readable PDF"),
        (as_zip({"a.csv": b"a", "b.csv": b"b"}), "archive of 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, cause):
    with pytest.raises(BadPayload, match=cause):
        read_table(data, ["name", "company"])


def test_a_tolerant_caller_is_told_which_rows_to_set_aside():
    data = as_csv([HEADER, ["x" * 2**20, "", ""], *ROWS])
    assert list(row_faults(read_table(data, HEADER, tolerant=True))) == [0]
    with pytest.raises(BadPayload, match="200,000 characters"):
        read_table(data, HEADER)


def test_a_long_cell_is_read_and_the_limit_of_the_csv_module_is_put_back():
    limit = csv.field_size_limit()
    assert read_table(b"name,note\nNorvale," + b"x" * 150_000 + b"\n").rows == [["Norvale", "x" * 150_000]]
    with pytest.raises(BadPayload, match="never closed"):
        read_table(b'name,note\nNorvale,"open\nTarn,b\n')
    assert csv.field_size_limit() == limit < 150_000


def test_a_sheet_with_one_more_column_is_read_and_those_left_out_are_named():
    more = [["COMPANY", "Tier", "website", "Land"], ["Tessel", "2", "", "Malta"]]
    table = read_table(as_xlsx(["Old"], A=TABLE, B=more, Old=TABLE, Codes=[["Land", "Code"], ["Malta", "MT"]]), HEADER)
    assert (table.header, table.rows) == (
        [*HEADER, "Tier"],
        [*([*row, ""] for row in ROWS), ["Tessel", "", "Malta", "2"]],
    )
    assert [note.split()[1] for note in table.notes] == ["'Old'", "'Codes'"] and "hidden" in table.notes[0]


def test_html_cells_keep_their_columns_and_their_words():
    rows = "<tr><td rowspan=2>Nor<b>vale</b><br>Freight<td colspan=2>a<td>b<tr><td>c<td>d<td>e"
    assert html_tables(f"<table><tr><td><table>{rows}</table></table>") == [
        [["Norvale Freight", "a", "", "b"], ["Norvale Freight", "c", "d", "e"]]
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1250") for name in ("Łódź Papier", "Dvořák a syn", "Česká kovárna", "Huta Śląska")),
        *((name, "mac_roman") for name in ("Müller", "Böhm Kälte", "Société Norvale", "Hôpital Quill")),
        ("Звенимаш", "cp1251"),
        ("東京製鉄", "shift_jis"),
    ],
)
def test_another_encoding_is_refused_and_not_garbled(name, encoding):
    with pytest.raises(BadPayload, match="save it as CSV UTF-8"):
        read_table(as_csv([["name"], ["Quill"], [name]], encoding), ["name"])


def test_western_text_is_not_taken_for_another_encoding():
    names = ["Ørnes Sjømat", "Peña Frío", "O’Quill – Sons™", "São João Têxtil", "Groß Müller", "£5 Shop", "L’Hôpital"]
    assert read_table(as_csv([["name"], *zip(names)], "cp1252"), ["name"]).rows == [[name] for name in names]


@pytest.mark.parametrize(
    ("lines", "footers"),
    [
        ("Quill,5/Tessel,7/Total,$12.00/Page 1 of 2,", [2, 3]),
        ("Quill,5/Total,7/Tessel,1/Total Quality Freight,2", []),
        ("Quill,Malta/Total,/Tessel,Peru/Total,France", [1]),
        ("Quill,5/Total (2 suppliers),5/Total EUR,5/Total incl. VAT,6/Total FY24,6/Total (France),1", [1, 2, 3, 4]),
        ("Quill,5/Subtotal Europe,5/Tessel,1/Summe,6", [1, 3]),
    ],
)
def test_a_footer_is_told_from_a_company_called_total(lines, footers):
    rows = [line.split(",") for line in lines.split("/")]
    assert footer_rows([row[0] for row in rows], rows.__getitem__) == footers
