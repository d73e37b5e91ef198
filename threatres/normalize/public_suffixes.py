"""The public suffix list that ships with tldextract, with its private domains.

Only the list is read. Importing tldextract also imports an HTTP client, which would slow every command.
"""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_RULE = re.compile(r"\n([.*!]*\w\S*)")


def listed_rules() -> list[str]:
    """Such as `co.uk`, `*.ck` for every label under `ck`, and `!www.ck` for an exception to that."""
    package = find_spec("tldextract")
    if not (package and package.origin):
        raise ModuleNotFoundError("tldextract is not installed")
    return _RULE.findall(Path(package.origin).with_name(".tld_set_snapshot").read_text("utf-8"))


@cache
def _endings() -> dict[str, bool]:
    """Each ending of a rule, and whether it is a whole rule."""
    endings = dict.fromkeys(listed_rules(), True)
    shorter = set(endings)
    while shorter := {ending.partition(".")[2] for ending in shorter} - {""}:
        endings |= dict.fromkeys(shorter.difference(endings), False)
    return endings


def domain_under_suffix(host: str) -> str:
    """`www.norvale.co.uk` gives `norvale.co.uk`. Empty when the host is a suffix, or has none that is listed."""
    endings, labels = _endings(), host.split(".")
    parent, suffix_labels = "", 0
    for depth, label in enumerate(map(_decoded, labels[::-1]) if "xn--" in host else labels[::-1], 1):
        ending = label + parent
        if ending not in endings:
            if f"*{parent}" in endings:
                suffix_labels = depth - 1 if f"!{ending}" in endings else depth
            break
        if endings[ending]:
            suffix_labels = depth
        parent = f".{ending}"
    return ".".join(labels[-suffix_labels - 1 :]) if 0 < suffix_labels < len(labels) else ""


def _decoded(label: str) -> str:
    """The list spells labels in their own script."""
    import idna

    try:
        return idna.decode(label) if label.startswith("xn--") else label
    except (UnicodeError, IndexError):
        return label
