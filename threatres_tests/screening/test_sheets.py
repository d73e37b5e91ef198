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
    assert read("\n\n  \n".join(lines)).rows == read("\n".join(lines)).rows == [[line] for line in lines]
    assert read("\n".join(["Supplier list 2024", "Name", *NAMES])).rows == [[name] for name in NAMES]


def test_every_worksheet_with_suppliers_is_read_and_the_others_are_named():
    book = workbook(
        Cover=[["Annual review"]],
        Europe=[["Supplier", "Tier"], [NAMES[0], 1]],
        Asia=[["Tier", "Supplier", "Website"], [2, NAMES[1], DOMAINS[1]]],
    )
    found = read(book)
    assert found.header == ["Supplier", "Tier", "Website", "worksheet"]
    assert found.rows == [[NAMES[0], "1", "", "Europe"], [NAMES[1], "2", DOMAINS[1], "Asia"]]
    assert "'Cover' was NOT read" in found.notes[-1]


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
