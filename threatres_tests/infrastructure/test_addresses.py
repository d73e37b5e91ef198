from ipaddress import IPv4Address, IPv6Address, summarize_address_range

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threatres.infrastructure.model.addresses import (
    address_key,
    counted_key,
    number_range,
    parse_key,
    range_key,
    refang,
)

SPELLINGS = {
    ("address", "192.0.2.1"): [
        *("192.0.2.1", " 192[.]0[.]2[.]1 ", "192(.)0(dot)2 [.] 1", "192.000.002.001", "192.0.2.1:443"),
        *("::ffff:192.0.2.1", "hxxp://192.0.2[.]1:8080/gate.php", r"192\.0\.2\.1"),
    ],
    ("address", "2001:db8::1"): [
        *("2001:DB8::1", "2001:0db8:0000:0000:0000:0000:0000:0001", "[2001:db8::1]:22", "2001[:]db8[:][:]1"),
        *("2001:db8::1%eth0", "https://[2001:db8::1]/", "2001:db8::0.0.0.1"),
    ],
    ("network", "192.0.2.0/24"): ["192.0.2.7/24", "192.0.2.0 - 192.0.2.255", "192.0.2[.]0/255.255.255.0"],
    ("network", "192.0.2.0-192.0.2.191"): ["192.0.2.0-192.0.2.191"],
    ("network", "2001:db8::/32"): ["2001:0DB8:0::/32", "2001:db8::-2001:db8:ffff:ffff:ffff:ffff:ffff:ffff"],
    ("asn", "AS64500"): ["AS64500", "64500", "as 64500", "ASN064500", "AS0.64500", "64500-64500"],
    ("asn", "AS65546"): ["AS1.10"],
    ("asn", "AS64500-AS64510"): ["64500-64510", "AS64500 - AS64510"],
    ("domain", "mill.example"): ["MILL.example.", "mill[.]example", "hxxps[://]user@mill[dot]example:8443/a?b"],
    ("domain", "xn--mhle-0ra.example"): ["Mühle.example"],
}


@pytest.mark.parametrize("key", SPELLINGS)
def test_every_spelling_has_one_key(key):
    assert {text: parse_key(text) for text in SPELLINGS[key]} == dict.fromkeys(SPELLINGS[key], key)


@pytest.mark.parametrize(
    "text",
    [
        *("", "mill", "192.0.2", "192.0.2.256", "010.0.2.1", "192.0.2.0/33", "AS4294967296", "1.10", "9-3"),
        *("192.0.2.9-192.0.2.1", "192.0.2.1-2001:db8::1", "a" * 70 + ".example", "x\x00.example", "1" * 5000),
    ],
)
def test_text_that_is_not_a_key(text):
    assert parse_key(text) is None


def test_refanging_leaves_prose_alone():
    assert refang("See (a) hxxps://mill[.]example. Done.") == "See (a) https://mill.example. Done."


def test_a_count_need_not_be_a_power_of_two():
    assert counted_key("192.0.2.0", 192) == "192.0.2.0-192.0.2.191"
    assert counted_key("255.255.255.0", 512) == counted_key("192.0.2.0", 0) == ""


@given(st.sampled_from([(IPv4Address, 0), (IPv6Address, 1 << 120)]), st.integers(0, 64), st.integers(0, 64))
def test_ranges_agree_with_the_standard_library(family, start, more):
    kind, base = family
    first, last = kind(base + start), kind(base + start + more)
    prefixes = list(summarize_address_range(first, last))
    key = range_key(first.exploded, last.exploded)
    assert key == (str(prefixes[0]) if len(prefixes) == 1 else f"{first}-{last}")
    assert number_range(key) == (int(first), int(last))
    assert address_key(first.exploded) == str(first)
