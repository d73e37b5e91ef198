"""Keeps leak-site addresses out of exports, in whatever field a catalogue put them."""

import re
from collections.abc import Callable

REMOVED = "[address removed]"
_LONGEST_TEXT = 500
_ADDRESS = re.compile(
    r"magnet:\?\S*|(?<![\w-])(?P<site>(?:h..ps?\[?:\]?//)?(?P<host>[\w-]+(?:(?:\.|\[\.\])[\w-]+)+)(?::\d+)?)(?P<path>/\S*)?",
    re.IGNORECASE,
)


def without_leak_addresses(text: str, is_leak_site: Callable[[str], object]) -> str:
    """Replace leak-site addresses and cut long text. Other links lose their path, which can lead to stolen files."""

    def replace(found: re.Match[str]) -> str:
        if not found["host"] or is_leak_site(found["host"].lower().replace("[.]", ".")):
            return REMOVED
        # "Acme S.A./Acme Ltd" is not a link.
        return found["site"] if "//" in found["site"] else found[0]

    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT].rpartition(" ")[0] + "…"
    return _ADDRESS.sub(replace, text) if "." in text or ":" in text else text
