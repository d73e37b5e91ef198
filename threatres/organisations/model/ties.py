"""Ties between two organisations."""

from enum import StrEnum
from typing import NamedTuple


class Relation(StrEnum):
    """What the other organisation is to this one."""

    PARENT = "parent"
    SUBSIDIARY = "subsidiary"
    BRAND = "brand"
    BRAND_OWNER = "brand_owner"
    FORMER_NAME = "former_name"
    LATER_NAME = "later_name"

    @property
    def inverse(self) -> "Relation":
        return _INVERSES[self]


_PAIRS = {
    Relation.PARENT: Relation.SUBSIDIARY,
    Relation.BRAND_OWNER: Relation.BRAND,
    Relation.LATER_NAME: Relation.FORMER_NAME,
}
_INVERSES = _PAIRS | {other: relation for relation, other in _PAIRS.items()}


class StatedTie(NamedTuple):
    """A tie as a list, a record or a person states it."""

    relation: Relation
    name: str
    # The other organisation's key in the same list, if the list gives one.
    list_key: str = ""
    # When the tie began and ended, or when a former name was in use. ISO dates at the stated precision, or empty.
    since: str = ""
    until: str = ""
