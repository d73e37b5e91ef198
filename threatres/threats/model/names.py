"""The key by which the names of threat entities are compared."""

import re
import unicodedata

from threatres.threats.model.entity_types import ALIASED_TYPES, THREAT_ACTOR

# A prefix such as "Malware - ". A hyphen with no space beside it is part of the name, as in "Tool-X".
_PREFIX = re.compile(r"\s*(?:threat[\s_-]*actor|intrusion[\s_-]*set|malware|tool)(?:\s*:|\s+[-–—]|[-–—]\s)")
_IGNORED = re.compile(r"[\s_.:\u2010-\u2015-]")
_IPV4 = re.compile(r"\d+(?:\.\d+){3}")


def threat_key(name: str, entity_type: str = THREAT_ACTOR) -> str:
    """Turn `Threat Actor: APT-29` into `apt29`."""
    name = unicodedata.normalize("NFKC", name).casefold()
    if entity_type in ALIASED_TYPES and (prefix := _PREFIX.match(name)):
        name = name[prefix.end() :]
    # Without their dots, 1.11.1.1 and 11.1.1.1 would be one indicator.
    return name if _IPV4.fullmatch(name) else _IGNORED.sub("", name)
