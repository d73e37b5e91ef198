"""The name by which a group is shown. `actors.py` gives the key by which it is compared."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

from threatres.normalize.actors import canonical_actor
from threatres.normalize.names import fold
from threatres.normalize.vocabulary import spellings

_MOST_WORDS = 6


def display_name(actor: str, common_spellings: Mapping[str, str], cell: str) -> str:
    """The first that exists of: the actor's listed name, its common spelling, its spelling in `cell`, and its key."""
    if name := spellings("actor_names").get(actor) or common_spellings.get(actor):
        return name
    return found[1] if (found := readable_spelling(cell)) else actor.capitalize()


@lru_cache(maxsize=1 << 12)
def readable_spelling(cell: str) -> tuple[str, str] | None:
    """The actor that a cell names, with the words of the cell that spell it. None if they have no capital letter."""
    actor = canonical_actor(cell)
    for opening in accumulate(cell.split()[:_MOST_WORDS], "{} {}".format):
        if actor and actor == re.sub(r"^the |[\W_]", "", fold(opening)) and not opening.islower():
            return actor, opening.strip(",;.")
    return None
