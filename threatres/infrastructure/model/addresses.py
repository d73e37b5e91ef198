"""Reduces every spelling of an address, network, ASN or host name to one key.

Each `..._key` function returns an empty string for text that is not of its kind.
"""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

from threatres.infrastructure.model.entity_types import ADDRESS, ASN, DOMAIN, NETWORK

MAX_ASN = 2**32 - 1
_MAX_INPUT_LENGTH = 2048
_MAX_HOST_LENGTH = 253
_IPV4_BITS, _IPV6_BITS = 32, 128
# Each half of a dotted AS number, such as `AS1.10`.
_ASN_HALF_BITS = 16

_DEFANGED = re.compile(r" ?[\[({] ?(\.|dot|::?|://|/|@|at) ?[\])}] ?|\\(\.)", re.IGNORECASE)
_SPELLED = {"dot": ".", "at": "@"}
_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = re.compile(r"\.".join([_OCTET] * 4))
# `192.000.002.001` is read as decimal. Other leading zeros are refused, because some programs read them as octal.
_PADDED = re.compile(r"[0-9]{3}(\.[0-9]{3}){3}")
_WITH_PORT = re.compile(r"\[(.+)\](?::\d{1,5})?|([^:]+):\d{1,5}")
_URL = re.compile(r"(?:[a-z]+://(?:[^/?#@]*@)?)?([^/?#@]+)(?:[/?#].*)?", re.IGNORECASE)
_ASN = re.compile(r"(?:asn?[ -]?)?([0-9]{1,10})|asn? ?([0-9]{1,5})\.([0-9]{1,5})", re.IGNORECASE)
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}")


class ResourceKey(NamedTuple):
    type: str
    text: str


class NumberRange(NamedTuple):
    """A run of addresses or of AS numbers, both ends included."""

    first: int
    last: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def covers(self, other: "NumberRange") -> bool:
        return self.first <= other.first and other.last <= self.last


def refang(text: str) -> str:
    """Undo `[.]`, `(dot)`, `[:]`, `[at]` and `hxxp`, in a value or a whole document."""
    text = _DEFANGED.sub(lambda mark: _SPELLED.get((mark[1] or "").lower(), mark[1] or mark[2]), text)
    return re.sub(r"\bhxxp(?=s?:)", "http", text, flags=re.IGNORECASE)


def address_key(text: str) -> str:
    """`192.0.2.1` or `2001:db8::1`, from any spelling, with or without a port."""
    if _IPV4.fullmatch(text):
        return text
    text = _without_port(refang(text).strip()).partition("%")[0]
    if _PADDED.fullmatch(text):
        text = ".".join(str(int(octet)) for octet in text.split("."))
    try:
        address = ip_address(text)
    except ValueError:
        return ""
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)


def network_key(text: str) -> str:
    """The key of a network that is written as a prefix or as `first - last`."""
    first, dash, last = refang(text).partition("-")
    if dash:
        return range_key(first.strip(), last.strip())
    start, slash, length = first.strip().partition("/")
    try:
        return str(ip_network(f"{address_key(start)}/{length}", strict=False)) if slash else ""
    except ValueError:
        return ""


def range_key(first: str, last: str) -> str:
    """A prefix where the range is exactly one, and otherwise `first-last`."""
    first, last = address_key(first), address_key(last)
    if not first or not last or (":" in first) != (":" in last):
        return ""
    start = _number(first)
    size = _number(last) - start + 1
    return "" if size < 1 else _prefix(first, start, size) or f"{first}-{last}"


def counted_key(first: str, count: int) -> str:
    """The key of the IPv4 range that starts at `first` and has `count` addresses."""
    first = address_key(first)
    if not first or ":" in first or count < 1 or (start := _number(first)) + count > 2**_IPV4_BITS:
        return ""
    return _prefix(first, start, count) or f"{first}-{IPv4Address(start + count - 1)}"


def asn_key(text: str) -> str:
    """`AS64500`, also from `64500` or the dotted `AS1.10`; `AS64500-AS64510` for a block."""
    if (number := _asn_number(text)) is not None:
        return f"AS{number}"
    first, last = map(_asn_number, text.partition("-")[::2])
    if first is None or last is None or last < first:
        return ""
    return f"AS{first}" if first == last else f"AS{first}-AS{last}"


def domain_key(text: str) -> str:
    """A host name in lower-case ASCII."""
    try:
        host = refang(text).strip().strip(".").encode("idna").decode().lower()
    except UnicodeError:
        return ""
    return host if len(host) <= _MAX_HOST_LENGTH and _HOST.fullmatch(host) else ""


def parse_key(text: str) -> ResourceKey | None:
    """The key of whatever a person may paste: an address, network, ASN, host name or URL, defanged or not."""
    if len(text) > _MAX_INPUT_LENGTH:
        return None
    text = refang(text).strip()
    for kind, read in ((ADDRESS, address_key), (NETWORK, network_key), (ASN, asn_key)):
        if key := read(text):
            return ResourceKey(kind, key)
    if not (url := _URL.fullmatch(text)):
        return None
    # Without a scheme, an address before a slash is a mistyped prefix and not a URL.
    if "://" in text and (key := address_key(url[1])):
        return ResourceKey(ADDRESS, key)
    return ResourceKey(DOMAIN, key) if (key := domain_key(_without_port(url[1]))) else None


def number_range(key: str) -> NumberRange:
    """The numbers that the key of an address, a network or an ASN covers."""
    first, _, last = key.partition("-")
    if key.startswith("AS"):
        return NumberRange(int(first.removeprefix("AS")), int((last or first).removeprefix("AS")))
    first, _, length = first.partition("/")
    start = _number(first)
    if length:
        return NumberRange(start, start + 2 ** ((_IPV6_BITS if ":" in first else _IPV4_BITS) - int(length)) - 1)
    return NumberRange(start, _number(last) if last else start)


def first_address(key: str) -> str:
    return re.split("[-/]", key)[0]


def parent_domains(key: str) -> list[str]:
    """Turn `a.mill.example` into `a.mill.example` and `mill.example`."""
    labels = key.split(".")
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]


def _prefix(first: str, start: int, size: int) -> str:
    """The range as a prefix, if its size is a power of two and its start is a multiple of that."""
    if size & (size - 1) or start % size:
        return ""
    return f"{first}/{(_IPV6_BITS if ':' in first else _IPV4_BITS) + 1 - size.bit_length()}"


def _without_port(text: str) -> str:
    found = _WITH_PORT.fullmatch(text)
    return found[1] or found[2] if found else text


def _number(address: str) -> int:
    if ":" in address:
        return int(IPv6Address(address))
    return int.from_bytes(bytes(map(int, address.split("."))))


def _asn_number(text: str) -> int | None:
    found = _ASN.fullmatch(text.strip())
    if not found or (found[3] and int(found[3]) >= 2**_ASN_HALF_BITS):
        return None
    number = int(found[1]) if found[1] else (int(found[2]) << _ASN_HALF_BITS) + int(found[3])
    return number if number <= MAX_ASN else None
