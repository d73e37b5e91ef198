"""How far information may be shared, and how far its source can be trusted."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

# Admiralty scale. F means "cannot be judged", so it sorts last without being the worst.
Reliability = Literal["A", "B", "C", "D", "E", "F"]


class Tlp(StrEnum):
    """TLP 2.0, from least to most restrictive. The database's `tlp` type has the same order."""

    CLEAR = "clear"
    GREEN = "green"
    AMBER = "amber"
    AMBER_STRICT = "amber+strict"
    RED = "red"


TLP_RANK = {level: rank for rank, level in enumerate(Tlp)}


def read_marking(text: str) -> Tlp:
    """The marking that a text such as `TLP:AMBER` names. Any other text is RED, since it may be a restriction."""
    name = "".join(text.lower().split()).removeprefix("tlp").lstrip(":-_")
    return Tlp.CLEAR if name in ("", "white") else next((level for level in Tlp if level == name), Tlp.RED)


def strictest(markings: Iterable[Tlp]) -> Tlp:
    """The marking of something made from all of these. An empty list raises an error, and does not give CLEAR."""
    return max(markings, key=TLP_RANK.__getitem__)
