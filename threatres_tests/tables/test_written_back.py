import io
from datetime import date, datetime

from xlsxwriter import Workbook

from threatres.tables.reader import read_table
from threatres.tables.writer import WrittenBack, sheet_chunks


def written_back(data, form):
    table = read_table(data, as_saved=True)
    original = WrittenBack(table.separator, len(table.header))
    return b"".join(sheet_chunks(form, table.header, table.rows, original=original))


def typed_cells(book):
    rows = read_table(book, as_saved=True).rows
    return [(getattr(cell, "value", cell), getattr(cell, "number_format", None)) for row in rows for cell in row]


def test_a_workbook_keeps_its_numbers_dates_and_formats():
    cells = [
        (1234.5, '#,##0.00 "€"'),
        (0.15, "0%"),
        (42, "000000"),
        (date(2024, 3, 1), "dd/mm/yyyy"),
        (datetime(2024, 3, 1, 9, 30), "dd/mm/yyyy hh:mm"),
        (True, ""),
        ("007", None),
    ]
    with Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, "ABCDEFG")
        for column, (value, number_format) in enumerate(cells, 1):
            sheet.write(3, column, value, book.add_format({"num_format": number_format}) if number_format else None)
    assert typed_cells(written_back(file.getvalue(), "xlsx")) == cells
    assert b"1234.5,15%,000042,2024-03-01," in written_back(file.getvalue(), "csv")


def test_a_csv_keeps_its_separator_and_its_plain_columns_become_numbers():
    data = b"Spend;Share;Since;Code;Unclear\r\n12,50;15%;2024-03-01;007;1.234\r\n"
    assert written_back(data, "csv") == b"\xef\xbb\xbf" + data
    values = [value for value, _ in typed_cells(written_back(data, "xlsx"))]
    assert values == [12.5, 0.15, date(2024, 3, 1), "007", "1.234"]


def test_a_semicolon_file_holds_no_formula_when_it_is_split_at_commas():
    assert written_back(b"Name;Note\nQuill;a,=1+1\n", "csv").endswith(b"Quill;a,'=1+1\r\n")
