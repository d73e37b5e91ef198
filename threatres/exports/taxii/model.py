"""What a TAXII client asks for, and what it is given."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

LARGEST_PAGE = 1000


@dataclass(frozen=True)
class ObjectFilter:
    """An empty list matches every object."""

    added_after: datetime | None
    ids: list[str]
    types: list[str]
    versions: list[datetime]
    limit: int


class ServedObject(NamedTuple):
    id: str
    date_added: datetime
    version: datetime
    # The STIX object, as JSON.
    content: str


class Refresh(NamedTuple):
    """The state of the store that a clearance's objects were made from."""

    terms: str
    last_change: datetime | None
