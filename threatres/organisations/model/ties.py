"""Ties between two organisations."""

from enum import StrEnum
from typing import NamedTuple

from threatres.model.markings import Tlp

# The entity type of decisions on ties. It keeps them from replacing a decision on identity between the same records.
FAMILY = "family"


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


class TieEnd(NamedTuple):
    """One of the two organisations of a tie."""

    name: str
    key: str = ""
    domain: str = ""
    # A listing, or a report that stands for its victim. Without one, only the name or the domain is known.
    record_id: str | None = None


class IndexedTie(NamedTuple):
    """A tie with both its ends keyed. `relation` says what `right` is to `left`."""

    relation: Relation
    since: str
    until: str
    left: TieEnd
    right: TieEnd

    def reversed(self) -> "IndexedTie":
        return self._replace(relation=self.relation.inverse, left=self.right, right=self.left)


class SourcedTie(NamedTuple):
    tie: IndexedTie
    # The source's name and title. A person's decision has no name, and its author in the title.
    source: str
    source_title: str
    tlp: Tlp
    # The id of the record or the decision that states it.
    stated_in: str
