"""Tells ransomware from the other malware of its name, since a rootkit and a leak site can both be called Medusa."""

import re
from collections.abc import Mapping

from threatres.model.records import Fields
from threatres.threats.rules.matching import MatchKeys

RANSOM = re.compile("ransom", re.IGNORECASE)


def with_ransomware_marked(keys: Mapping[int, MatchKeys], fields: Mapping[int, Fields]) -> dict[int, MatchKeys]:
    """A record is ransomware if its tags say so.

    So is one that shares a name with such a record, unless it has a description that never speaks of ransom.
    """
    tagged = {node for node in keys if any(map(RANSOM.search, fields[node].get("tags", ())))}
    names = {name for node in tagged for name in keys[node].aliases}

    def is_ransomware(node: int) -> bool:
        description = fields[node].get("description")
        may_be = not description or RANSOM.search(f"{fields[node].get('name')} {description}")
        return node in tagged or bool(may_be and not names.isdisjoint(keys[node].aliases))

    return {node: record._replace(is_ransomware=is_ransomware(node)) for node, record in keys.items()}
