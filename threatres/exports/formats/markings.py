"""The published STIX marking definitions for TLP. They are fixed objects, and are embedded unaltered."""

from threatres.model.markings import Tlp
from threatres.model.stix_markings import TLP_1_IDS, TLP_2_IDS

_EXTENSION = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"
_TLP_1_NAMES = {Tlp.CLEAR: "white"}


def _in_tlp_1(level: Tlp) -> Tlp:
    """TLP 1 has no AMBER+STRICT, and AMBER would widen its audience."""
    return Tlp.RED if level is Tlp.AMBER_STRICT else level


def tlp_name(level: Tlp, version: int) -> str:
    return level.value if version == 2 else _TLP_1_NAMES.get(level, _in_tlp_1(level).value)


def marking_definition(level: Tlp, version: int) -> dict[str, object]:
    name = tlp_name(level, version)
    common: dict[str, object] = {"type": "marking-definition", "spec_version": "2.1", "name": f"TLP:{name.upper()}"}
    if version == 2:
        return common | {
            "id": TLP_2_IDS[level],
            "created": "2022-10-01T00:00:00.000Z",
            "extensions": {_EXTENSION: {"extension_type": "property-extension", "tlp_2_0": name}},
        }
    return common | {
        "id": TLP_1_IDS[_in_tlp_1(level)],
        "created": "2017-01-20T00:00:00.000Z",
        "definition_type": "tlp",
        "definition": {"tlp": name},
    }
