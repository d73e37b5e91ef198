"""Names of threat entities, reduced to a key that two spellings share."""

import re
import unicodedata

from threatres.threats.model.entity_types import ALIASED_TYPES, THREAT_ACTOR

# A hyphen needs a space beside it, or it is part of a name such as "Tool-X".
_PREFIX = re.compile(r"\s*(?:threat[\s_-]*actor|intrusion[\s_-]*set|malware|tool)(?:\s*:|\s+[-–—]|[-–—]\s)")
_IGNORED = re.compile(r"[\s_.:\u2010-\u2015-]")
_IPV4 = re.compile(r"\d+(?:\.\d+){3}")


def threat_key(name: str, entity_type: str = THREAT_ACTOR) -> str:
    name = unicodedata.normalize("NFKC", name).casefold()
    if entity_type in ALIASED_TYPES and (prefix := _PREFIX.match(name)):
        name = name[prefix.end() :]
    # Without their dots, 1.11.1.1 and 11.1.1.1 would be one indicator.
    return name if _IPV4.fullmatch(name) else _IGNORED.sub("", name)
