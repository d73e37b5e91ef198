"""The publishers' own layouts give the same records as the copies that analysts have made of them."""

import io

import pytest
import xlsxwriter

from threatres.normalize.incident_types import data_types_in
from threatres.sources.registry import built_in
from threatres_tests.incidents.catalogues.services import INDIANA_HEADER, VERMONT_HEADER
from threatres_tests.tables.files import as_csv, as_html, as_pdf, as_xlsx


def parse(source, data):
    parsed = built_in()[source].read(data, "")
    assert (parsed.rejected, parsed.unknown_fields) == ([], set())
    return parsed.records


def older_maine_workbook():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        header = ["Company Whose Data Was Breached", "Date of Breach", "Date of Notification", "Type of Information"]
        sheet.write(0, 0, "DATA BREACH NOTICES")
        sheet.write_row(1, 0, [*header, "Number of Maine Residents Affected"])
        sheet.write_row(
            2, 0, ["Norvale, 12 Elm Road, Tarn, ME 00000", "8/3/2018 (discovered 10/2/18)", 43404, "SSN", 3]
        )
        for row in range(3):
            sheet.write_blank(row, 3664, None, book.add_format({"bold": True}))
    return data.getvalue()


NEWER_MAINE = [
    [
        "Completed Date",
        "Entity Name",
        "City",
        "Date(s) Breach Occurred",
        "Date Breach Discovered",
        "Social Security Number",
    ],
    ["9/11/2020 7:59:16 PM", "Norvale", "Tarn", "03/16/2020", "06/30/2020", "true"],
]
MONTANA = ["BUSINESS NAME", "START OF BREACH", "END OF BREACH", "DATE REPORTED", "MONTANANS AFFECTED"]


@pytest.mark.parametrize(
    ("source", "own", "copy"),
    [
        (
            "me_ag",
            older_maine_workbook(),
            "Name.of.Company,Date.of.the.Breach,Date.of.Notification,ME.Affected\n"
            '"Norvale, 12 Elm Road, Tarn, ME 00000",2018-08-03,2018-10-31,3\n',
        ),
        (
            "me_ag",
            as_xlsx(Notices=NEWER_MAINE),
            "02_03_01_Entity Name,03_01_04_Date(s) Breach Occurred (start),Completed Date\nNorvale,3/16/2020,9/11/2020",
        ),
        (
            "in_ag",
            as_pdf([INDIANA_HEADER, ["1", "Norvale", "6/11/2021", "3/19/2021", "34", "2515"]]),
            "Name of Company or Organization,Date of Notification,Date of the Breach,IN Affected,Total Affected\n"
            "Norvale,6/11/2021,3/19/2021,34,2515",
        ),
        (
            "mt_doj",
            as_html([[*MONTANA, "NOTIFICATION DOCUMENTS"], ["Norvale", "02/03/2021", "", "04/17/2021", "5", "Letter"]]),
            as_csv([MONTANA, ["Norvale", "2/3/2021", "", "4/17/2021", "5"]]).decode(),
        ),
    ],
    ids=["maine to 2018", "maine to 2020", "indiana", "montana"],
)
def test_a_publishers_file_states_the_same_record_as_a_copy(source, own, copy):
    ((record,), (copied,)) = parse(source, own), parse(source, copy.encode())
    assert (record.key, record.fields["name"]) == (copied.key, "Norvale")
    assert record.fields.items() >= copied.fields.items()


def test_south_carolina_keeps_mistyped_dates_and_rows_that_differ_only_in_their_count():
    rows = [["Norvale", "12/19,2024", "4,979"], ["Quillon", "7/10/2020", "162,124"], ["Quillon", "7/10/2020", "1,086"]]
    records = parse("sc_dca", as_html([["Organization Name", "Date Reported", "Affected SC Residents"], *rows]))
    stated = [(record.fields["reported"], record.fields["residents"]) for record in records]
    assert stated == [("2024-12-19", 4979), ("2020-07-10", 162124), ("2020-07-10", 1086)]


def test_vermont_lists_the_data_that_was_breached():
    row = ["8-13--2026", "Norvale", "Health Care", "7\xa0", "Social Security Numbers, Health Records"]
    (record,) = parse("vt_ag", as_html([VERMONT_HEADER, row]))
    assert (record.fields["reported"], record.fields["residents"]) == ("2026-08-13", 7)
    assert [set(data_types_in(text)) for text in record.fields["data_types"]] == [{"national_id"}, {"health"}]


@pytest.mark.parametrize("saved", [as_html, as_pdf])
def test_an_own_source_reads_a_page_or_a_pdf(configure, saved):
    source = configure('[sources.mine]\ncolumns = { name = "Firm", reported = "Filed" }').registry.get("mine")
    (record,) = source.read(saved([["Firm", "Filed"], ["Norvale", "2024-03-01"]]), "").records
    assert record.fields == {"name": "Norvale", "reported": "2024-03-01"}
