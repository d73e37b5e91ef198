"""Finds the other organisations whose incidents concern a supplier."""

from collections.abc import Mapping, Sequence

from threatres.screening.model import Supplier
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.ties import MatchedSupplier, Tie, stated_parents
from threatres.screening.service.families import family_ties
from threatres.screening.service.vendors import breached_customers
from threatres.store.database import Database


def find_ties(db: Database, matched: Sequence[MatchedSupplier], lookups: Mapping[Supplier, Lookups]) -> list[Tie]:
    """Every tie of these suppliers that the connection's reader may see. Add a new source of ties to this list.

    Of several ties to one victim, the first is shown. Each source adds what it searches for to the supplier's
    `lookups`, and `changes.py` must know of the rows that it reads.
    """
    return [*stated_parents(matched), *family_ties(db, matched, lookups), *breached_customers(db, matched, lookups)]
