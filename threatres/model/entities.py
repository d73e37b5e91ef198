"""What resolution derives, for any entity type."""

from typing import Any, NamedTuple

from threatres.model.markings import Tlp
from threatres.model.values import Value

VICTIM = "victim"
EVENT = "event"

# The link type of a merge that was considered and declined.
DECLINED = "declined"
# How the reason of such a link starts when a decision declined the merge.
JUDGED_DIFFERENT = "judged different"
# The link type of any other question for a person. Both kinds are in the review queue until they are decided.
DISPUTED = "disputed"


class Edge(Value, frozen=True, order=True):
    """Evidence that two records, given by position, are the same entity. Higher strength is tried first."""

    strength: float
    left: int
    right: int
    rule: str
    evidence: str = ""

    def other_end(self, node: int) -> int:
        return self.right if self.left == node else self.left


class Declined(NamedTuple):
    """An edge that did not lead to a merge, and why."""

    edge: Edge
    reason: str


class Grouping(NamedTuple):
    """Records, by position, grouped into entities. Each cluster lists its oldest record first."""

    clusters: list[list[int]]
    # An edge that attached a record to another. Together they connect each cluster. A record on its own has none.
    placed_by: dict[int, Edge]
    declined: list[Declined]


class Description(NamedTuple):
    """An entity as shown. `provenance` has the shape of `golden`, with the observation behind each value."""

    title: str
    sources: list[str]
    tlp: Tlp
    golden: dict[str, Any]
    provenance: dict[str, Any]
    owning_group: str | None = None


class Link(NamedTuple):
    """A typed edge between two entities, and the records that it rests on."""

    type: str
    from_id: str
    to_id: str
    reason: str
    confidence: float
    from_record: str | None = None
    to_record: str | None = None
    evidence: str = ""
