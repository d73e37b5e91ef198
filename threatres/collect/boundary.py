"""The boundary: nothing is ever collected from threat-actor infrastructure. No setting relaxes it."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit

from threatres.model.errors import Refusal
from threatres.sources.registry import built_in

# A gateway either keeps the hidden name and adds its own ending (x.onion.ws), or has one of these names.
_HIDDEN_LABEL = re.compile(r"onion|i2p|[a-z2-7]{52,}|(tor2web|onion2web|tor-gateways|i2phides).*")
_GATEWAYS = frozenset({"darknet.to", "hiddenservice.net", "torstorm.org", "onionlink.org", "t2w.pw", "4tor.ml"})


class BoundaryViolation(Refusal):
    """A request was about to go to a host, or through a proxy, that no source may use."""


def host_of(address: str) -> str:
    """The host of a URL or bare host name, as it would be looked up; empty when there is none."""
    try:
        host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
        return host.encode("idna").decode().lower().rstrip(".")
    except ValueError:
        return ""


def leak_hosts_in(addresses: Iterable[str]) -> set[str]:
    """The hosts of leak-site addresses. A relative path has none."""
    hosts = {host_of(address).removeprefix("www.") for address in addresses}
    return {host for host in hosts if re.fullmatch(r"[\w-]+([.:]+[\w-]+)+", host)}


def why_forbidden(host: str, leak_hosts: Collection[str]) -> str | None:
    """Why no source may contact this host, or None if it is allowed."""
    labels = host.split(".")
    parents = {".".join(labels[start:]) for start in range(len(labels))}
    if any(map(_HIDDEN_LABEL.fullmatch, labels)) or parents & _GATEWAYS:
        return f"{host} is a hidden service or a gateway to one"
    if not parents.isdisjoint(leak_hosts) and host not in _catalogue_hosts():
        return f"{host} is given by a catalogue as a leak site"
    return None


def check_request(url: str, declared: Collection[str], leak_hosts: Collection[str]) -> None:
    host = host_of(url)
    if not url.startswith(("http://", "https://")):
        raise BoundaryViolation("refused: only http and https are collected")
    if reason := why_forbidden(host, leak_hosts):
        raise BoundaryViolation(f"refused: {reason}")
    if host not in {host_of(f"[{name}]" if ":" in name else name) for name in declared}:
        raise BoundaryViolation(f"refused: {host} is not a declared host of this source")


def check_proxies(leak_hosts: Collection[str]) -> None:
    """An ordinary web proxy is fine. A SOCKS proxy is how Tor and I2P are reached."""
    # Screening and exports use this module too, and need no HTTP client.
    from urllib.request import getproxies

    for scheme, proxy in getproxies().items():
        if scheme not in ("http", "https", "all"):
            continue
        if proxy.lower().startswith("socks"):
            raise BoundaryViolation(f"refused: {scheme}_proxy is a SOCKS proxy")
        if reason := why_forbidden(host_of(proxy), leak_hosts):
            raise BoundaryViolation(f"refused: the proxy {reason}")


def _catalogue_hosts() -> set[str]:
    # Only hosts declared in code: a host named in the settings must not be able to exempt itself.
    return {host for source in built_in().values() if source.endpoint for host in source.endpoint.hosts}
