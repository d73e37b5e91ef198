import io

import pytest
from xlsxwriter import Workbook

from threatres.model.errors import BadPayload
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.sheets import ChosenColumns, read_supplier_sheet

NAMES = ["Norvale Freight", "Quillon Press", "Müller Tessaro", "Orlop Marine", "Zephyrine Labs"]
DOMAINS = ["norvale.io", "quillon.fr", "tessaro.de", "orlop.co.uk", "zephyrine.com"]
BOTH = [Supplier((name,), (domain,)) for name, domain in zip(NAMES, DOMAINS, strict=True)]


def sheet(header, row):
    return header + "".join(row.format(n=n, d=d, i=i) for i, (n, d) in enumerate(zip(NAMES, DOMAINS, strict=True)))


def read(text, **columns):
    return read_supplier_sheet(text if isinstance(text, bytes) else text.encode(), ChosenColumns(**columns))


def workbook(**sheets):
    with Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for at, row in enumerate(rows):
                page.write_row(at, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("name,domain\n", "{n},{d}\n"),
        ("Supplier review\n\nVendor ID;Vendor Name *;Web Site\r\n", "V00{i};{n};https://www.{d}/about\r\n"),
        ("Name\tCompany\tContact e-mail\n", "Pat Doe{i}\t{n}\tPat <pat@mail.{d}>\n"),
        ("Supplier,Name,URL\n", "1000{i},{n},{d}\n"),
        ("Company,Vendor,Supplier type,Notes\n", "Buyer Holdings,{n},Hardware,{d}\n"),
        ("supplierName,Owner email,Raised by,Website\n", "{n},kim@buyer{i}.com,lee@buyer.com,{d}\n"),
        ("Vendor,Name,Website\n", "SUPPLIER-00{i},**{n}**,{d}\n"),
        ("Vendor,Name,Website\n", "NOR{i}FR,{n},{d}\n"),
        ("Vendor,Name,Website\n", "V-{i},{n},{d}\n"),
        ("Name,Legal entity,Website\n", "{n},Buyer Holdings Ltd,{d}\n"),
        ("Name,Sub-processor,Website\n", "{n},Yes,{d}\n"),
        ("Name,Supplier,Website\n", "{n},TRUE,{d}\n"),
        ("LIFNR;NAME1;URL\n", "000010{i};{n};{d}\n"),
        ("Key IT supplier,Tier,Website\n", "{n},Gold,{d}\n"),
        ("Supplier,Manufacturer,Website\n", "{n},Wexcombe{i} Tools,{d}\n"),
        ("Lieferant;Webseite\n", "{n};{d}\n"),
        ("Name of third party,Primary domain\n", "{n},{d}\n"),
        ("", "{n},{d}\n"),
        ("", "{i},{d},{n}\n"),
    ],
)
def test_the_columns_are_found(header, row):
    assert read(sheet(header, row)).suppliers == BOTH


def test_a_plain_list_keeps_every_line_and_its_commas():
    lines = ["Norvale Freight, Inc.", "Quillon Press", "Company", "orlop.co.uk", "Tessaro, Orlop & Quill"]
    assert read("\n\n  \n".join(lines)).table.rows == read("\n".join(lines)).table.rows == [[line] for line in lines]
    assert read("\n".join(["Supplier list 2024", "Name", *NAMES])).table.rows == [[name] for name in NAMES]


def test_every_worksheet_with_suppliers_is_read_and_the_others_are_named():
    book = workbook(
        Cover=[["Annual review"]],
        Europe=[["Supplier", "Tier"], [NAMES[0], 1]],
        Asia=[["Tier", "Supplier", "Website"], [2, NAMES[1], DOMAINS[1]]],
    )
    found = read(book)
    assert found.table.header == ["Supplier", "Tier", "Website", "worksheet"]
    assert found.table.rows == [[NAMES[0], "1", "", "Europe"], [NAMES[1], "2", DOMAINS[1], "Asia"]]
    assert "'Cover' was NOT read" in found.table.notes[-1]


def test_unknown_columns_are_asked_for_and_can_be_given():
    text = sheet("Wer,Wo,Netz\n", "{n},Lyon,{d}\n")
    with pytest.raises(BadPayload, match=r"'Wer', 'Wo', 'Netz'.*--name-column"):
        read(text)
    assert read(text, names=["wer"]).suppliers == BOTH
    assert read(sheet("", "{n},Lyon\n"), names=["1"]).suppliers == [Supplier((name,)) for name in NAMES]
    with pytest.raises(BadPayload, match="no column 'Who'"):
        read(text, names=["Who"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Vendor,Spend\nV1001,5\nV1002,7\n", "cannot tell which column"),
        ("Name,Company\nQuill Press Ltd,Orlop Marine LLC\nTarn Foods,Wexcombe Inc\n", "both 'Company' and 'Name'"),
        ("Legal entity,Paid to\nBuyer Ltd,Orlop LLC\nBuyer Ltd,Tarn Foods\n", "both 'Legal entity' and 'Paid to'"),
        ("# Our suppliers\n\nWe review all of these yearly.\n\nNorvale\nQuill\nOrlop\nTarn\n", "page of text"),
        ("name,domain\n", "no rows"),
        ("name,domain\nNorvale, Inc.,norvale.io\nOrlop,o.io\n", "needs quotes"),
    ],
)
def test_a_sheet_that_cannot_be_read_is_refused(text, cause):
    with pytest.raises(BadPayload, match=cause):
        read(text)


def test_trading_names_count_too():
    assert read("DBA,Legal name\nOrlop,Quillon Press\n").suppliers == [Supplier(("Quillon Press", "Orlop"))]


@pytest.mark.parametrize(
    ("name", "address", "domains"),
    [
        ("Norvale", "pat@gmail.com; https://shop.norvale.io/x", ("norvale.io",)),
        ("Norvale", "https://www.linkedin.com/company/norvale", ()),
        ("Norvale (norvale.io)", "n/a", ("norvale.io",)),
        ("pat@gmail.com", "", ()),
        ("Dropbox International", "dropbox.com", ("dropbox.com",)),
        ("facebook.com/norvale", "", ()),
    ],
)
def test_a_shared_domain_belongs_only_to_its_provider(name, address, domains):
    assert read_supplier([name], [address]).domains == domains


def test_a_website_that_most_rows_share_is_still_theirs():
    assert {supplier.domains for supplier in read(sheet("Name,Website\n", "{n},www{i}.norvale.io\n")).suppliers} == {
        ("norvale.io",)
    }


def test_whoever_added_a_row_is_not_the_supplier_even_in_a_short_sheet():
    assert read("Vendor,Added by\nNorvale,kim@buyer.com\n").suppliers == [Supplier(("Norvale",))]


def test_two_columns_that_name_the_same_organisations_are_both_read():
    found = read("Name,Legal entity\nOrlop,Orlop Marine Ltd\nQuillon,Quillon Press SA\n")
    assert found.suppliers[0].names == ("Orlop Marine Ltd", "Orlop")


def test_a_row_of_totals_keeps_its_place_and_is_no_supplier():
    found = read("Vendor,Spend\nNorvale,5\nOrlop,7\nTotal,12\n")
    assert (found.suppliers, len(found.table.rows)) == ([Supplier(("Norvale",)), Supplier(("Orlop",)), None], 3)
