"""Classifies a host name by its text, without looking it up."""

from ipaddress import ip_address


def is_literal_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return host == "localhost" or (is_literal_address(host) and ip_address(host).is_loopback)
