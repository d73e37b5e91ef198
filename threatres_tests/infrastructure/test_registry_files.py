import gzip
import json
from datetime import UTC, datetime

import pytest

from threatres.infrastructure.model.addresses import parse_key
from threatres.infrastructure.sources.rdap import query_url
from threatres.model.errors import BadPayload, Refusal
from threatres.sources.registry import built_in
from threatres_tests.infrastructure.files import arin_list, delegations, party, rdap_network, warning_list

SOURCES = {name: source for name, source in built_in().items() if source.group == "infrastructure"}


def read(source, data):
    parsed = SOURCES[source].parse(data)
    return {(record.type, record.fields.pop("key")): record.fields for record in parsed.records}


def test_nothing_is_collected_by_default():
    assert {name for name, source in SOURCES.items() if source.endpoint} >= {"rir", "asn_names", "ip_to_asn", "rdap"}
    assert not [name for name, source in SOURCES.items() if source.endpoint and source.enabled]


def test_delegations():
    data = delegations(
        "KE|ipv4|192.0.2.0|192|20100304|allocated|F1",
        "KE|ipv6|2001:DB8::|32|00000000|assigned|F1",
        "ZZ|asn|64500|1||reserved|",
        "|asn|64502|3||available",
        "KE|ipv4|192.0.2.999|8|20100304|allocated|F2",
    )
    held = {"registry": "afrinic", "country": "KE", "holder_id": "afrinic:F1"}
    assert read("rir", gzip.compress(data)) == {
        ("network", "192.0.2.0-192.0.2.191"): held | {"registered": "2010-03-04", "status": "allocated"},
        ("network", "2001:db8::/32"): held | {"status": "assigned"},
        ("asn", "AS64500"): {"registry": "afrinic", "status": "reserved"},
        ("asn", "AS64502-AS64504"): {"registry": "afrinic", "status": "available"},
        ("organisation", "afrinic:F1"): {"registry": "afrinic"},
    }
    parsed = SOURCES["rir"].parse(data)
    assert parsed.as_of == datetime(2024, 1, 5, tzinfo=UTC)
    assert [row.position for row in parsed.rejected] == [8]


def test_a_cut_delegation_file_is_refused():
    data = delegations("KE|asn|64500|1|20100304|allocated|F1", "KE|asn|64501|1|20100304|allocated|F1")
    with pytest.raises(BadPayload, match="truncated"):
        read("rir", data.rpartition(b"\n")[0])


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("LARKNET, US", {"name": "LARKNET", "country": "US"}),
        ("Lark-AS Larkfield Co., Ltd., JP", {"name": "Lark-AS", "holder": "Larkfield Co., Ltd.", "country": "JP"}),
        ("LARK - Larkfield Mills, US", {"name": "LARK", "holder": "Larkfield Mills", "country": "US"}),
        ("REDE COTOVIA LTDA, BR", {"holder": "REDE COTOVIA LTDA", "country": "BR"}),
        ("-Private Use AS-, ZZ", {"name": "Private Use AS"}),
    ],
)
def test_asn_names_as_text_and_as_json(text, fields):
    for data in (f"64500 {text}\r\n", json.dumps({"64500": text})):
        assert read("asn_names", data.encode()) == {("asn", "AS64500"): fields}


@pytest.mark.parametrize(
    ("location", "day"),
    [("x/asn-2016.json.gz", "2016-01-01"), ("x/asn_20240305.txt", "2024-03-05"), ("2016/as20161.txt", None)],
)
def test_an_undated_list_is_dated_by_its_name(location, day):
    as_of = SOURCES["asn_names"].parse_file(b"64500 LARK, US", location).as_of
    assert (as_of and as_of.date().isoformat()) == day


def test_arins_list_gives_abuse_handles_only():
    data = arin_list(("64500-64502", "LARK NET", "T1-ARIN (Tech), A1-ARIN (Abuse), A1-ARIN (Admin)"))
    assert read("asn_names", data) == {
        ("asn", "AS64500-AS64502"): {"arin_name": "LARK NET", "abuse_contact": ["A1-ARIN"]},
        ("contact", "A1-ARIN"): {},
    }


def test_both_shapes_of_routing_table():
    assert read("ip_to_asn", b'first,last,asn,org\n192.0.2.0,192.0.2.99,64500,"Lark, Inc."\n') == {
        ("network", "192.0.2.0-192.0.2.99"): {"asn": "AS64500"},
        ("asn", "AS64500"): {"holder": "Lark, Inc."},
    }
    table = b"::\t::1\t0\tNone\tNot routed\n2001:db8::\t2001:db8::ff\t64500\tNL\tLARK-AS Lark, BV\n"
    assert read("ip_to_asn", table) == {
        ("network", "::/127"): {"routed": False},
        ("network", "2001:db8::/120"): {"asn": "AS64500"},
        ("asn", "AS64500"): {"country": "NL", "name": "LARK-AS", "holder": "Lark, BV"},
    }


def test_rdap_finds_the_holder_among_registrants_and_a_nested_abuse_contact():
    assert read("rdap", rdap_network("192.0.2.0", "192.0.2.255")) == {
        ("network", "192.0.2.0/24"): {
            "name": "LARKFIELD-NET",
            "registry": "ripencc",
            "holder": "Larkfield Mills Ltd",
            "holder_handle": "ORG-LM1-TEST",
            "abuse_contact": ["ABUSE1-TEST"],
            "abuse_email": ["abuse@larkfield.example"],
        },
        ("organisation", "ORG-LM1-TEST"): {"name": "Larkfield Mills Ltd"},
        ("contact", "ABUSE1-TEST"): {"name": "Abuse desk", "email": ["abuse@larkfield.example"]},
    }


def test_neither_a_redacted_registrant_nor_a_registrar_is_a_holder():
    registrar = party("9", "registrar", fn="Names Ltd", entities=[party("", "abuse", email="Abuse@names.example")])
    entities = [party("X1", "registrant", fn="REDACTED FOR PRIVACY"), registrar]
    reply = json.dumps({"objectClassName": "domain", "ldhName": "MILL.EXAMPLE", "entities": entities})
    assert read("rdap", reply.encode())["domain", "mill.example"] == {
        "registrar": "Names Ltd",
        "abuse_contact": ["abuse@names.example"],
        "abuse_email": ["abuse@names.example"],
    }


def test_a_bootstrap_file_names_registries_and_never_a_new_host():
    services = [[["192.0.2.0/24"], ["https://rdap.lacnic.net/rdap/"]], [["198.51.100.0/24"], ["https://x.example/"]]]
    assert read("rdap", json.dumps({"services": services}).encode()) == {
        ("network", "192.0.2.0/24"): {"served_by": "lacnic"}
    }


@pytest.mark.parametrize(
    ("value", "registry", "url"),
    [
        ("192.0.2[.]1", "", "https://rdap.arin.net/registry/ip/192.0.2.1"),
        ("2001:DB8::/32", "ripencc", "https://rdap.db.ripe.net/ip/2001:db8::/32"),
        ("64500", "x.example", "https://rdap.arin.net/registry/autnum/64500"),
        ("hxxp://www.example[.]com/a", "", "https://rdap.verisign.com/com/v1/domain/example.com"),
    ],
)
def test_the_value_is_only_ever_in_the_path(value, registry, url):
    assert query_url(parse_key(value), registry) == url
    assert url.split("/")[2] in SOURCES["rdap"].endpoint.hosts


def test_a_domain_without_a_declared_registry_is_not_asked_about():
    with pytest.raises(Refusal, match="only about"):
        query_url(parse_key("mill.example"))


def test_known_benign_lists():
    assert set(read("known_benign", warning_list("Scanners", "192.0.2.0/28", "192.0.2.77", "short.example"))) == {
        *(("network", "192.0.2.0/28"), ("address", "192.0.2.77"), ("domain", "short.example"))
    }
    assert set(read("known_benign", b"# ours\n192.0.2.9  # monitor\n\n")) == {("address", "192.0.2.9")}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("data", [b"", b"<html><title>Busy</title></html>", b'{"errorCode": 404}', b"a,b\nc,d\n"])
def test_other_bytes_give_no_records(source, data):
    try:
        records = SOURCES[source].parse(data).records
    except BadPayload:
        records = []
    assert not records
