import io

import pytest
from pypdf import PdfWriter

from threatres.model.errors import BadPayload
from threatres.tables import pdf
from threatres.tables.reader import read_table
from threatres_tests.tables.files import as_pdf

HEADER = ["Number", "Name", "Reported", "Residents"]
ROWS = [[f"2026-{number}", f"Müller & Söhne {number}", "15-Jul-26", "1,200"] for number in range(7)]


def read(data):
    return read_table(data, ["Name", "Reported"])


def joined(*documents, password=None):
    writer = PdfWriter()
    for document in documents:
        writer.append(io.BytesIO(document))
    if password:
        writer.encrypt(password)
    writer.write(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("open_bottom", [False, True], ids=["closed", "last row without its border"])
def test_a_table_runs_over_pages_without_their_titles_and_headers(open_bottom):
    table = read(as_pdf([HEADER, *ROWS], rows_per_page=3, open_bottom=open_bottom))
    assert (table.header, table.rows, table.notes) == (HEADER, ROWS, [])


def test_wrapped_and_overlong_text_stays_in_its_cell():
    name = "The Very Long Name of a Regional Hospital Group, Inc."
    rows = [["2026-\n1413", "Norvale\nFreight", "15-Jul-\n26", "5"], ["2026-2", name, "1/2/2026", "7"]]
    expected = [["2026-1413", "Norvale Freight", "15-Jul-26", "5"], rows[1]]
    assert read(as_pdf([HEADER, *rows])).rows == expected


def test_a_row_that_a_page_break_cuts_is_one_row():
    rows = [["1", "Norvale", "1/2/2026", "5"], ["", "Freight", "", ""]]
    assert read(as_pdf([HEADER, *rows], rows_per_page=1)).rows == [["1", "Norvale Freight", "1/2/2026", "5"]]


def test_a_page_of_rows_without_lines_is_named():
    table = read(joined(as_pdf([HEADER, *ROWS]), as_pdf([HEADER, *ROWS], ruled=False)))
    assert (table.rows, [note[:30] for note in table.notes]) == (ROWS, ["Page 2 of the PDF was NOT read"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_pdf([HEADER, *ROWS], ruled=False), "no table of text whose cells are drawn with lines"),
        (as_pdf([HEADER, *ROWS])[:-400], "not a readable PDF"),
        (joined(as_pdf([HEADER, *ROWS]), password="invented"), "encrypted"),
    ],
    ids=["no lines", "truncated", "encrypted"],
)
def test_a_pdf_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadPayload, match=cause):
        read(data)


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_DRAWING_BYTES", "MAX_LINES_ON_A_PAGE"])
def test_a_pdf_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(pdf, limit, 2)
    with pytest.raises(BadPayload, match="more than the limit"):
        read(as_pdf([HEADER, *ROWS], rows_per_page=3))
