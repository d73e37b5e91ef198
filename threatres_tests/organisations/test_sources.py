"""The parsers of the reference lists, on invented rows and on the real files."""

import csv
import gzip
import io
import json
import re
import tarfile
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest

from threatres.collect.service.collect import collect
from threatres.model.errors import BadPayload
from threatres.organisations.model.listings import Listing, Product
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.rules.products import ProductMakers
from threatres.organisations.sources import wikidata_organisations
from threatres.organisations.store.products import product_makers
from threatres.sources.registry import built_in
from threatres_tests.builders import load

LISTS = ("sec_names", "ror", "universities", "dotgov", "datenanfragen", "kev", "wikidata_organisations")
ROR_RECORD = {
    "id": "https://ror.org/01",
    "names": [
        {"value": "TGH", "types": ["acronym"]},
        {"value": "Tarnwick General Hospital", "types": ["ror_display", "label"]},
        {"value": "Tarnwick Infirmary", "types": ["alias"]},
    ],
    "domains": ["tgh.example"],
    "links": [{"type": "wikipedia", "value": "https://en.wikipedia.org/wiki/Tarnwick"}],
    "locations": [{"geonames_details": {"country_code": "US", "country_subdivision_code": "OR"}}],
    "types": ["funder", "healthcare"],
    "relationships": [
        {"type": "parent", "label": "Norvale Health", "id": "https://ror.org/02"},
        {"type": "related", "label": "Quillon College", "id": "https://ror.org/03"},
    ],
}


def parse(source, content):
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return built_in()[source].read(data, "")


def listings(source, content):
    return {record.key: Listing.from_fields(record.fields) for record in parse(source, content).records}


def zipped(files):
    with ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return data.getvalue()


def sparql_reply(rows):
    variables = ["item", "field", "value", "other", "since", "until"]
    bindings = [{name: {"value": value} for name, value in zip(variables, row, strict=False) if value} for row in rows]
    return {"head": {"vars": variables}, "results": {"bindings": bindings}}


@pytest.mark.parametrize(
    "table",
    [
        "name,start_date,end_date,cik\nNORVALE CORP /DE/,2020-01-28,,0000042\n"
        "TARN/WICKET INC/NV,2001-03-29,2020-01-28,42",
        "Filers\n\nCIK;Name;Start date;End date\n42;TARN/WICKET INC;29.03.2001;28.01.2020\n"
        ";;;\n42;NORVALE CORP;28.01.2020;",
    ],
)
def test_a_filer_has_its_former_names_with_their_dates(table):
    former = StatedTie(Relation.FORMER_NAME, "TARN/WICKET INC", "", "2001-03-29", "2020-01-28")
    assert listings("sec_names", table) == {"42": Listing("NORVALE CORP", named_since="2020-01-28", ties=[former])}


def test_public_bodies_of_one_name_are_kept_apart_by_state():
    parsed = parse(
        "dotgov",
        "Domain name,Domain type,Organization name,Suborganization name,City,State,Security contact email\n"
        "tarnwickor.gov,City,City of Tarnwick,,Tarnwick,OR,ann@tarnwickor.gov\n"
        "tarnwickpd.gov,City,City of Tarnwick,,Tarnwick,OR,(blank)\n"
        "tarnwicktx.gov,City,City of Tarnwick,,Tarnwick,TX,(blank)\n"
        "weights.gov,Federal - Executive,Department of Measures,Bureau of Weights,Washington,DC,(blank)\n"
        "nobody.gov,City,,,,,",
    )
    oregon, texas, bureau = (Listing.from_fields(record.fields) for record in parsed.records)
    assert (oregon.websites, oregon.region, texas.region) == (["tarnwickor.gov", "tarnwickpd.gov"], "OR", "TX")
    assert (bureau.name, bureau.region) == ("Bureau of Weights", "")
    assert bureau.ties == [StatedTie(Relation.PARENT, "Department of Measures")]
    assert [row.position for row in parsed.rejected] == [5]
    assert "ann@" not in str(parsed.records)


@pytest.mark.parametrize(
    "content",
    [
        [ROR_RECORD],
        {"items": [ROR_RECORD]},
        zipped({"v2-ror-data.json": [ROR_RECORD]}),
        zipped({"v1-ror-data_schema_v2.json": [ROR_RECORD], "v1-ror-data.json": [{"name": "Schema 1"}]}),
    ],
)
def test_ror_gives_names_domains_and_ownership(content):
    assert listings("ror", content) == {
        "https://ror.org/01": Listing(
            "Tarnwick General Hospital",
            aliases=["Tarnwick Infirmary"],
            acronyms=["TGH"],
            websites=["tgh.example"],
            country="US",
            region="OR",
            sector="Healthcare",
            ties=[StatedTie(Relation.PARENT, "Norvale Health", "https://ror.org/02")],
        )
    }


def test_a_damaged_company_file_is_quarantined_and_the_rest_load():
    company = {"slug": "norvale", "name": "Norvale GmbH", "runs": ["Quillo", "Tarnwick AG (ehem.)"]}
    files = {"companies/a.json": json.dumps(company), "companies/b.json": "{", "suggested-companies/c.json": "{"}
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(f"data-master/{name}")).size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    parsed = parse("datenanfragen", data.getvalue())
    assert Listing.from_fields(parsed.records[0].fields).ties == [
        StatedTie(Relation.BRAND, "Quillo"),
        StatedTie(Relation.FORMER_NAME, "Tarnwick AG"),
    ]
    assert len(parsed.rejected) == 1


def test_wikidata_rows_are_gathered_by_item():
    item, parent = "http://www.wikidata.org/entity/Q10", "http://www.wikidata.org/entity/Q20"
    rows = [
        (item, "name", "Quillo"),
        (item, "alias", "Quillo, Tarn & Co"),
        (item, "country", "DE"),
        (item, "industry", "banking"),
        (item, "parent", "Norvale", parent, "2016-01-01T00:00:00Z", "http://www.wikidata.org/.well-known/genid/1"),
        (item, "official_name", "Tarnwick AG", "", "", "2019-06-30T00:00:00Z"),
        (parent, "website", "https://unnamed.example"),
    ]
    ties = [
        StatedTie(Relation.FORMER_NAME, "Tarnwick AG", until="2019-06-30"),
        StatedTie(Relation.PARENT, "Norvale", "Q20", "2016"),
    ]
    expected = Listing("Quillo", aliases=["Quillo, Tarn & Co"], country="DE", sector="banking", ties=ties)
    assert listings("wikidata_organisations", sparql_reply(rows)) == {"Q10": expected}


@pytest.mark.parametrize("source", LISTS)
@pytest.mark.parametrize("content", [b"<html><title>Busy</title></html>", b"[]", b"{}", b'[{"a": 1}]', b"a,b\n1,2"])
def test_other_data_is_refused(source, content):
    with pytest.raises(BadPayload):
        parse(source, content)


def collect_twice(configure, loopback, name):
    workspace = configure(f'[sources.{name}]\nmirror = "{loopback.url}"\nseconds_between_requests = 0')
    today = datetime.now(UTC).date()
    return [collect(workspace, workspace.registry.get(name), today, today, lambda _: None) for _ in range(2)]


def test_ror_follows_zenodo_to_the_newest_dump_once_a_week(workspace, configure, loopback):
    file = {"links": {"self": "https://zenodo.org/api/records/1/files/dump.zip/content"}}
    loopback.route("/api/communities", {"hits": {"hits": [{"files": [file]}]}})
    loopback.route("/api/records/1", zipped({"v2-ror-data.json": [ROR_RECORD]}))
    first, second = collect_twice(configure, loopback, "ror")
    assert (first.added, first.errors, second.payloads, len(loopback.requests)) == (1, [], 0, 2)


def test_wikidata_is_asked_for_pages_and_never_for_a_name(workspace, configure, loopback, monkeypatch):
    monkeypatch.setattr(wikidata_organisations, "ITEMS_PER_PAGE", 2)
    paging = re.compile(r'"(\d)"\)\) } ORDER BY \?item LIMIT 2 OFFSET (\d+)')

    def query_of(request):
        return parse_qs(urlsplit(request.path).query)["query"][0]

    def page(request):
        digit, offset = map(int, paging.search(query_of(request)).groups())
        numbers = range(digit, 31, 10)[offset : offset + 2]
        return sparql_reply([(f"Q{number}", "name", f"Norvale {number}") for number in numbers])

    loopback.route("/sparql", page)
    first, second = collect_twice(configure, loopback, "wikidata_organisations")
    assert (first.added, first.errors, second.payloads) == (31, [], 0)
    assert len({paging.sub("", query_of(request)) for request in loopback.requests}) == 1


def test_a_product_is_found_only_by_a_name_that_means_nothing_else():
    courier = Product("SENDit Courier", "Norvale")
    shared = [Product("TarnBox", "Norvale"), Product("TarnBox", "Quillon")]
    makers = ProductMakers([courier, Product("Ledger", "Quillon"), Product("Multiple Products", "Quillon"), *shared])
    assert {makers.product_named(name) for name in ("sendit", "SENDit Courier", "Norvale SENDit")} == {courier}
    assert makers.product_named("Quillon Ledger").maker == "Quillon"
    assert not any(map(makers.product_named, ("Ledger", "Courier", "TarnBox", "Norvale", "Quillon Multiple Products")))


def test_stored_products_give_their_maker(workspace, db):
    assert not product_makers(db).product_named("SENDit")
    catalogue = {"vulnerabilities": [{"cveID": "CVE-1", "vendorProject": "Norvale ", "product": "SENDit Courier"}]}
    (record,) = parse("kev", catalogue).records
    load(workspace, "kev", [record.fields | {"type": record.type}])
    assert product_makers(db).product_named("SENDit") == Product("SENDit Courier", "Norvale")


@pytest.mark.parametrize(
    ("source", "at_least"),
    [
        ("sec_names", 7897),
        ("ror", 11_024),
        ("universities", 10_251),
        ("dotgov", 13_000),
        ("datenanfragen", 3069),
        ("kev", 1404),
    ],
)
def test_the_real_lists_load(shared, source, at_least):
    (file,) = (shared / "data/organisations" / source).iterdir()
    parsed = parse(source, file.read_bytes())
    assert len(parsed.records) >= at_least
    assert not parsed.rejected


def test_real_wikidata_values_load(shared):
    samples = shared / "data/organisation_samples"
    with pytest.raises(BadPayload, match="another query"):
        parse("wikidata_organisations", (samples / "wikidata_sparql_reply.json").read_bytes())
    with gzip.open(samples / "wikidata_banks_2022.csv.gz", "rt") as file:
        banks = [row for row in csv.DictReader(file) if row["bankLabel.xml:lang"]]
    columns = {"name": "bankLabel.value", "website": "website.value", "country": "countryLabel.value"}
    rows = [(bank["bank.value"], field, bank[column]) for bank in banks for field, column in columns.items()]
    found = listings("wikidata_organisations", sparql_reply(rows))
    assert len(found) == len({bank["bank.value"] for bank in banks})
    assert sum(bool(listing.websites and listing.country) for listing in found.values()) > 500
