"""Finds a host's domain by the copy of the public suffix list that ships with tldextract.

Only its file is used. Importing tldextract loads an HTTP client, which would add a tenth of a second to most commands.
A test holds the results to those of tldextract.
"""

import re
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_RULE = re.compile(r"^[.*!]*\w\S*", re.MULTILINE)


@cache
def _endings() -> dict[str, bool]:
    """Each rule of the list and each of its shorter endings, with whether that is a rule itself."""
    package = find_spec("tldextract")
    assert package and package.origin
    rules = _RULE.findall(Path(package.origin).with_name(".tld_set_snapshot").read_text("utf-8"))
    endings = dict.fromkeys(rules, True)
    for ending in rules:
        while (ending := ending.partition(".")[2]) and ending not in endings:
            endings[ending] = False
    return endings


def domain_under_suffix(host: str) -> str:
    """`shop.norvale.co.uk` gives `norvale.co.uk`. Empty when the host is a suffix, or has no listed one."""
    endings, labels = _endings(), host.split(".")
    matched, suffix_length = "", 0
    for length, label in enumerate(map(_decoded, labels[::-1]) if "xn--" in host else labels[::-1], 1):
        ending = label + matched
        if ending not in endings:
            # `*.ck` makes any label before `ck` a suffix, and `!www.ck` is an exception to that.
            if f"*{matched}" in endings:
                suffix_length = length - 1 if f"!{ending}" in endings else length
            break
        if endings[ending]:
            suffix_length = length
        matched = f".{ending}"
    return ".".join(labels[-suffix_length - 1 :]) if 0 < suffix_length < len(labels) else ""


def _decoded(label: str) -> str:
    """The list writes international labels in their own script."""
    import idna

    with suppress(UnicodeError, IndexError):
        return idna.decode(label) if label.startswith("xn--") else label
    return label
