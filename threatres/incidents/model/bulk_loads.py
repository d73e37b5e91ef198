"""A day on which a catalogue lists very many claims by one group. Their date may be only that of the load."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class BulkLoad:
    source: str
    actor: str
    day: date
    names: int
