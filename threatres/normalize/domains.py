"""Registrable domains, by the public suffix list that ships with tldextract."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from threatres.normalize.vocabulary import words

if TYPE_CHECKING:
    from tldextract import TLDExtract

# Text with no dot this near its start is no address.
_MAX_ADDRESS_START = 500
# A shorter label in front of a domain is a language or a country.
_MIN_TENANT_LENGTH = 3
_ADDRESS = re.compile(r"(?:[a-z]++://)?(?:[\w.+-]++@)?((?:[\w-]++\.)+[\w-]{2,}+)\.?(?::\d+)?(?:[/?#]\S*)?")


@cache
def _splitter() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


@cache
def _suffixes() -> frozenset[str]:
    return frozenset(_splitter().tlds)


@lru_cache(maxsize=1 << 15)
def host_of(text: str) -> str:
    """The host of something written as a host, a URL or a mail address, without `www.`; otherwise empty."""
    if "." not in text[:_MAX_ADDRESS_START]:
        return ""
    address = _ADDRESS.fullmatch(text.strip().lower().replace("[.]", "."))
    return address[1].removeprefix("www.") if address else ""


@lru_cache(maxsize=1 << 16)
def registrable_domain(text: str) -> str:
    """The domain of a host or URL; empty for anything else, a placeholder or a hidden service."""
    host = host_of(text)
    return host and _domain_of(host)


def _domain_of(host: str) -> str:
    suffixes, rest = _suffixes(), host.partition(".")[2]
    # Most hosts are one label on a listed suffix, and need no walk through the list.
    plain = rest in suffixes and host not in suffixes and f"*.{rest}" not in suffixes and "xn--" not in host
    domain = host if plain else _splitter().extract_str(host).top_domain_under_public_suffix
    if "xn--" in domain:
        with suppress(UnicodeError):
            domain = domain.encode().decode("idna")
    return "" if domain in words("placeholder_domains") or domain.endswith(".onion") else domain


def label_of(domain: str) -> str:
    """What a registrable domain spells, in the form of a name key: `norvale-freight.co.uk` gives `norvalefreight`."""
    return domain.partition(".")[0].replace("-", "")


def is_shared(domain: str) -> bool:
    """Whether the domain is listed as one that many organisations use, such as a mail provider's or a directory's."""
    return domain in words("shared_domains")


def is_provider(domain: str, name_key: str) -> bool:
    """Whether the name is that of the domain's own operator."""
    return name_key in (label_of(domain), domain.replace(".", "").replace("-", ""))


def own_domain(text: str, name_key: str) -> str:
    """The registrable domain, unless it is a shared one and the named organisation is not its provider."""
    domain = registrable_domain(text)
    return "" if is_shared(domain) and not is_provider(domain, name_key) else domain


def tenant_of(text: str) -> str:
    """`tarn.hostwell.net` gives `tarn`. Empty for no subdomain, a service such as `shop.`, or a language."""
    host = host_of(text)
    subdomains = host.split(".")[: -registrable_domain(text).count(".") - 1]
    label = subdomains[-1] if subdomains else ""
    return label if len(label) >= _MIN_TENANT_LENGTH and label not in words("service_hosts") else ""
