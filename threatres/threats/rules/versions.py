"""Tells that a title names one version of a known extortion group, so that all its versions are one entity."""

import re

from threatres.normalize.vocabulary import spellings
from threatres.threats.model.entity_types import INTRUSION_SET, MALWARE, THREAT_ACTOR

# Only in these names is a number a version. In `APT28` it is the name.
_GROUPS = {*spellings("actors").values(), *spellings("actor_names")}
_VERSIONED = re.compile(r"(.+?)(?:v?\d{1,2})?(?:ransomware)?(?:v?\d{1,2})?")


def without_version(key: str, entity_type: str) -> str:
    """Takes the result of `threat_key`: `lockbit30` and `lockbit2ransomware` give `lockbit`."""
    found = _VERSIONED.fullmatch(key) if entity_type in (THREAT_ACTOR, INTRUSION_SET, MALWARE) else None
    return found[1] if found and found[1] in _GROUPS else key
