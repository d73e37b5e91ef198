"""A source as the store remembers it."""

from dataclasses import dataclass

from threatres.model.markings import Reliability, Tlp
from threatres.model.records import Kind


@dataclass(frozen=True)
class StoredSource:
    """The terms that a source last declared. Its records keep them even if the declaration is later removed."""

    name: str
    title: str
    kind: Kind
    # The group of sources that it belongs to, one of those in `groups.py`.
    asset_group: str
    licence: str
    credit: str
    reliability: Reliability
    redistributable: bool
    tlp: Tlp
    # Sources that this one is known to copy from.
    copies: list[str]
