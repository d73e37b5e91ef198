"""How an incident is related to a supplier, and the ties that bring in the incidents of other organisations."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.rules.readings import owners


class Relation(StrEnum):
    """Closest first."""

    OWN = "own"
    POSSIBLE = "possible match"
    FAMILY = "family"
    # The incident is a customer's, and came through the supplier.
    THROUGH = "through it"

    @property
    def closeness(self) -> int:
        """0 for the closest."""
        return _CLOSENESS[self]


_CLOSENESS = {relation: rank for rank, relation in enumerate(Relation)}


class MatchedSupplier(NamedTuple):
    """A supplier, with the ids of the victims that it is a hit for and of those that it may be."""

    supplier: Supplier
    hit_victims: frozenset[str]
    possible_victims: frozenset[str]


class Tie(NamedTuple):
    """Why another organisation's incidents concern a supplier."""

    supplier: Supplier
    # `FAMILY` brings in all the victim's incidents, and `THROUGH` only the one that holds the record.
    relation: Relation
    # What the other organisation is to the supplier, such as `its subsidiary, by GLEIF`. Its name is shown after this.
    label: str
    # The id of one of its records, or else its names and domains, which are then matched as a supplier's are.
    target: str | Supplier
    # The marking of the source that states the tie.
    tlp: Tlp = Tlp.CLEAR


def stated_parents(matched: Iterable[MatchedSupplier]) -> Iterator[Tie]:
    """The parents that the user's sheet gives."""
    for supplier, _, _ in matched:
        for parent in (*supplier.parents, *owners(supplier)):
            yield Tie(supplier, Relation.FAMILY, "its parent, as the sheet says", read_supplier([parent]))
