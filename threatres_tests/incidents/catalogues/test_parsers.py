"""Each parser, on invented rows in the publisher's format."""

import gzip
import json
from datetime import date

import pytest

from threatres.model.errors import BadPayload
from threatres.sources.registry import built_in
from threatres_tests.incidents.catalogues.replies import GRID
from threatres_tests.tables.files import as_csv, as_tar, as_xlsx, as_zip


def parse(source, content):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    return built_in()[source].parse(text.encode() if isinstance(text, str) else text)


def fields(source, content):
    return [record.fields for record in parse(source, content).records]


def keys(source, content):
    return [record.key for record in parse(source, content).records]


CLAIM = {"name": "A&O Norvale", "actor": "nightjar", "reported": "2024-07-01T10:11:12"}
POST = {"post_title": "A&O Norvale", "group_name": "nightjar", "discovered": "2024-07-01 10:11:12.123456"}
RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><item><title>A&amp;O Norvale</title>
<pubDate>Mon, 01 Jul 2024 12:11:12 CEST</pubDate><category>nightjar</category>
<description><![CDATA[It comes from <b>Türkiye</b>. <b>website</b>: <i>N/D</i>]]></description>
</item></channel></rss>"""


@pytest.mark.parametrize("source", ["ransomwatch", "ransomlook", "ransomfeed", "ransomware_live"])
def test_a_claim_and_a_row_without_a_name(source):
    parsed = parse(source, [POST, POST | {"post_title": " "}, POST | {"discovered": "soon", "novel": 1}])
    assert [record.fields for record in parsed.records] == [CLAIM, {"name": "A&O Norvale", "actor": "nightjar"}]
    assert ([row[:2] for row in parsed.rejected], parsed.unknown_fields) == ([(2, "no name")], {"novel"})


def test_ransomfeed_has_one_key_in_its_three_layouts_and_after_a_spreadsheet():
    api = [{"id": 7, "victim": "A&amp;O Norvale", "gang": "nightjar", "date": "2024-07-01 12:11:12"}]
    resaved = "post_title;group_name;discovered\nA&O Norvale;nightjar;7/1/2024 10:11\n"
    found = [keys("ransomfeed", content) for content in ([POST], api, RSS, resaved)]
    assert found == [["A&O Norvale|nightjar|2024-07-01T10:11"]] * 4
    assert fields("ransomfeed", RSS) == [CLAIM | {"country": "TR"}]


def test_ransomware_live_reads_v2_and_keeps_leak_addresses_out_of_records():
    row = {"victim": "A&O Norvale", "group": "nightjar", "discovered": "2024-07-01T10:11:12.1+00:00"}
    parsed = parse("ransomware_live", [row | {"claim_url": "http://leak.invalid/1", "activity": "Not Found"}])
    assert ([record.fields for record in parsed.records], parsed.leak_addresses) == ([CLAIM], {"http://leak.invalid/1"})
    assert keys("ransomware_live", [row]) == keys("ransomware_live", [POST])


def test_cyberwatch_and_hibp():
    report = {"victim": "Norvale", "date": "2024-01-02", "domain": "n/a", "country": "FRA"}
    assert fields("cyberwatch", [report]) == [{"name": "Norvale", "country": "FR", "occurred": "2024-01-02"}]
    breach = {"Name": "Mail1", "Title": "Mail List", "PwnCount": 12, "IsSpamList": True, "IsMalware": False}
    assert fields("hibp", [breach]) == [
        {
            "source_id": "Mail1",
            "name": "Mail List",
            "affected": 12,
            "affected_unit": "accounts",
            "not_a_victim": "spam list",
        }
    ]


WA = [["Id", "Name", "DateStart", "DateSubmitted", "WashingtoniansAffected"]]


@pytest.mark.parametrize(
    "saved",
    [
        as_csv([*WA, ["10,427", "Café Norvale", "2021 Feb 04 12:00:00 AM", "2021 Mar 17 12:00:00 AM", "11,807"]]),
        as_csv(
            [
                ["Notices"],
                [" ID ", "NAME", "date start", "Date_Submitted", WA[0][4]],
                [10427, "Café  Norvale ", "04/02/2021", "17/03/2021", "11.807"],
            ],
            "cp1252",
            delimiter=";",
        ),
        as_xlsx(Sheet=[WA[0][::-1], [11807.0, date(2021, 3, 17), date(2021, 2, 4), "Cafe\u0301 Norvale", 10427.0]]),
        gzip.compress(as_csv([*WA, [10427, "Café Norvale", "2/4/21", "3/17/21", 11807], ["", "Total", "", "", 11807]])),
        [
            {
                "id": "10427",
                "name": "Café Norvale",
                "datestart": "2021-02-04T00:00:00.000",
                "datesubmitted": "2021-03-17T00:00:00.000",
                "washingtoniansaffected": "11807",
            }
        ],
    ],
    ids=["formatted", "day-first", "xlsx", "gzip with totals", "api"],
)
def test_a_resaved_export_gives_the_same_record(saved):
    dates = {"occurred": "2021-02-04", "reported": "2021-03-17"}
    assert parse("wa_ag", saved).records == [
        ("10427", {"source_id": "10427", "name": "Café Norvale", "residents": 11807} | dates, "report")
    ]


def test_rows_whose_id_is_blank_do_not_share_a_key():
    assert len(set(keys("wa_ag", as_csv([*WA, ["", "Norvale"], ["", "Quill"]])))) == 2


def test_hhs_finds_its_lost_headers_in_any_order():
    lost = "javax.faces.component.UIPanel@"
    data = f"{lost}1,State,Breach Submission Date,{lost}2\nNo,VA,04/07/2026,Norvale\n"
    assert keys("hhs_ocr", data) == ["Norvale|VA|2026-04-07"]


RANGE = {"name": "Norvale", "reported": "2021-12-31", "occurred": "2021-01-12", "occurred_end": "2021-03-01"}


@pytest.mark.parametrize(
    ("source", "content"),
    [
        (
            "ca_ag",
            '"Organization Name","Date(s) of Breach  (if known)","Reported Date"\n'
            'Norvale,"01/12/2021,\xa003/01/2021",12/31/2021\n',
        ),
        (
            "ca_ag",
            "Organization Name,Reported Date ,Date(s) of Breach,,\n"
            "Norvale,12/31/2021,1/12/2021, 02/01/2021, 03/01/2021\n",
        ),
        ("or_doj", "Organization,Reported Date,Dates of Breach\nNorvale,12/31/2021,1/12/2021,3/1/2021\n"),
        ("or_doj", GRID),
        (
            "nd_ag",
            "Business Name,Date of Breach,,Date Reported\n"
            "Norvale,January 12 2021\xa0,\xa0March 1 2021,December 31 2021\n",
        ),
        (
            "mt_doj",
            "BUSINESS NAME,START OF BREACH,END OF BREACH,DATE REPORTED\nNorvale,1/12/2021,3/1/2021,12/31/2021\n",
        ),
    ],
    ids=lambda value: value[:6],
)
def test_breach_dates_in_one_cell_or_several_give_one_record(source, content):
    assert parse(source, content).records == [("Norvale|2021-12-31|2021-01-12", RANGE, "report")]


def test_a_cut_oregon_page_is_refused():
    with pytest.raises(BadPayload, match="truncated"):
        parse("or_doj", GRID[:-20])


def test_delaware_has_one_key_though_its_table_mixes_date_orders():
    table = "Organization Name,Date(s) of Breach,Reported Date\nNorvale,05/06/21,07/12/21\n"
    row = {"company_name": "Norvale", "date_of_breach": "2021-05-06T00:00:00.000", "date_of_notice": "2021-12-07"}
    assert keys("de_ag", table) == keys("de_ag", [row]) == ["Norvale|2021-12-07|2021-05-06"]
    stand_in = row | {"date_of_breach": "1971-01-01T00:00:00.000", "total_affected": "NULL"}
    assert fields("de_ag", [stand_in]) == [{"name": "Norvale", "reported": "2021-12-07"}]


@pytest.mark.parametrize(
    ("stated", "name"),
    [
        ("Norvale Freight, Inc., 12 Quay Road, Suite 3, Tessel, ME 04000 (email)", "Norvale Freight, Inc."),
        ("Norvale 360, LLC, One Quay Road, Tessel, ME 04000", "Norvale 360, LLC"),
        ("Norvale Local 655 Pension Plan, P.O. Box 1, Tessel", "Norvale Local 655 Pension Plan"),
        ("Norvale, Pat Example, Privacy Officer, 555-555-0100 (o/b/o Quill)", "Norvale (o/b/o Quill)"),
        ("Harrow, Birch Lowe (paper)", "Harrow, Birch Lowe"),
    ],
)
def test_maine_names_lose_their_address(stated, name):
    table = as_csv([["Name.of.Company", "Date.of.the.Breach", "Date.of.Notification"], [stated, "NA", "2018-10-29"]])
    assert fields("me_ag", table) == [{"name": name, "reported": "2018-10-29"}]


def test_indiana_sets_page_headers_aside():
    header = ["Name of Company or Organization", "Date of Notification", "Date of the Breach"]
    parsed = parse("in_ag", as_csv([header, ["NorvaleInc‐DataBreach"], ["Matter:\xa0Name"], ["QLP*"]]))
    assert ([record.fields["name"] for record in parsed.records], len(parsed.rejected)) == (["NorvaleInc", "QLP"], 1)


def test_massachusetts_numbers_survive_a_pdf_and_a_spreadsheet():
    rows = [["2024-\n1249", "Business Name* Norvale"], [date(2024, 3, 1), "Quill"], ["2024-9", "DUPLICATE OF 2024-3"]]
    book = as_xlsx(Sheet=[["Breach Number", "Reporting Organization Name"], *rows])
    assert [(record.key, record.fields["name"]) for record in parse("ma_ocabr", book).records] == [
        ("2024-1249", "Norvale"),
        ("2024-3", "Quill"),
    ]


def test_hackmageddon_reads_prose_dates_and_marks_stand_ins():
    header = ["Date Reported", "Date Occurred", "Author", "Target", "Link"]
    rows = [
        ["2021-07-02", "Since 01/06/2021", "Nightjar AKA Owl", "Norvale", ""],
        ["2021-07-02", "-", "?", "Multiple targets", ""],
    ]
    assert fields("hackmageddon", as_csv([header, *rows])) == [
        {"name": "Norvale", "actor": "Nightjar", "reported": "2021-07-02", "occurred": "2021-06-01"},
        {"name": "Multiple targets", "reported": "2021-07-02", "not_a_victim": "unnamed"},
    ]


def test_comparitech():
    item = {"slug": "norvale-2018-06", "organization_name": "Norvale", "occurred_month": "2018-06"}
    item |= {"location": {"country": "AU"}, "groups": [{"name": "Nightjar"}], "impact": {"records_affected": 40}}
    (record,) = fields("comparitech", {"data": {"count": 1, "items": [item]}})
    assert [record[name] for name in ("occurred", "country", "actor", "affected")] == ["2018-06", "AU", "Nightjar", 40]


def test_sec_keeps_only_item_1_05_and_pages_to_the_total():
    filing = {"adsh": "0000000001-26-000001", "file_date": "2026-09-01", "ciks": ["0000000001"], "items": ["1.05"]}
    filing["display_names"] = ["Norvale (Holdings) Inc.  (NRV, NRV-A)  (CIK 0000000001)"]
    reply = {"hits": {"total": {"value": 3}, "hits": [{"_source": filing}, {"_source": filing | {"items": ["8.01"]}}]}}
    reshaped = [
        {
            "accession_raw": filing["adsh"],
            "company_edgar": "Norvale (Holdings) Inc.",
            "filing_date": "2026-09-01",
            "cik": 1,
        }
    ]
    assert parse("sec_8k", reply).records == parse("sec_8k", reshaped).records != []
    endpoint, data = built_in()["sec_8k"].endpoint, json.dumps(reply).encode()
    first = endpoint.month(date(2024, 2, 1))
    assert first.endswith("startdt=2024-02-01&enddt=2024-02-29&from=0")
    assert (second := endpoint.next_page(first, data)).endswith("&from=2")
    assert endpoint.next_page(second, data) is None
    with pytest.raises(BadPayload, match="incomplete"):
        parse("sec_8k", reply | {"_shards": {"failed": 1}})


def test_vcdb_has_the_same_records_as_files_and_as_a_joined_list():
    def incident(name, **when):
        return {
            "incident_id": "A",
            "plus": {"master_id": "A"},
            "victim": {"victim_id": name},
            "timeline": {"incident": when},
        }

    incidents = [incident("Norvale", year=2014, month=2, day=3), incident("Norvale", year=2015, day=9)]
    files = {"v/1.json": json.dumps(incidents[0]).encode(), "v/2.JSON": json.dumps(incidents[1]).encode()}
    parsed = parse("vcdb", as_tar(files | {"v/README": b"text", "v/3.json": b"{"}))
    assert parsed.records == parse("vcdb", as_zip({"vcdb.json": json.dumps(incidents)})).records
    assert ([record.key for record in parsed.records], len(parsed.rejected)) == (
        ["a|Norvale|2014-02-03", "a|Norvale|2015"],
        1,
    )


def test_a_directory_date_means_what_it_really_is():
    rows = [{"dump_name": "norvale.example", "breach_date": "2019-01-24", "record_count": "2147483647"}]
    assert fields("breachdirectory", rows) == [{"name": "norvale.example", "reported": "2019-01-24"}]
    assert fields("leakcheck", rows) == [{"name": "norvale.example", "occurred": "2019-01-24"}]
