"""Review questions, past decisions and explanations, as the commands, the pages and the API show them."""

from dataclasses import dataclass, field
from datetime import datetime

from threatres.model.decisions import Tier, Verdict
from threatres.model.markings import Tlp
from threatres.model.records import Fields


@dataclass(frozen=True)
class QuestionSide:
    """One of the two entities that a question is about, and the record of it that raised the question."""

    id: str
    type: str
    title: str
    sources: list[str]
    records: int
    record_id: str | None


@dataclass(frozen=True)
class QuestionSideDetails(QuestionSide):
    """The command line shows these fields too."""

    tlp: Tlp
    golden: Fields
    source: str | None
    fields: Fields | None


@dataclass(frozen=True)
class Question:
    """An item of the review queue: are these two the same?"""

    id: str
    entity_type: str
    # Why the rules did not merge them, and the evidence for merging them.
    reason: str
    evidence: str
    dispute: str | None
    watched: bool
    left: QuestionSide
    right: QuestionSide


@dataclass(frozen=True)
class QuestionDetails(Question):
    """The command line shows these fields too."""

    left: QuestionSideDetails
    right: QuestionSideDetails
    scope: str
    confidence: float


@dataclass(frozen=True)
class PastDecision:
    """One action, shown by the first decision that it stored. `left` and `right` are names."""

    id: str
    entity_type: str
    verdict: Verdict
    left: str | None
    right: str | None
    tier: Tier
    author: str
    reason: str
    decided_at: datetime
    undone: bool


@dataclass(frozen=True)
class PastDecisionDetails(PastDecision):
    """The command line and the review page use these fields too."""

    left_record: str
    right_record: str | None


@dataclass(frozen=True)
class ExplainedRecord:
    id: str
    source: str
    name: str | None
    # The ids of the entities that hold it, by entity type.
    entities: dict[str, str]
    # Why resolution left it out, if it did.
    skipped: str | None


@dataclass(frozen=True)
class ExplanationStep:
    """A rule or a link between two records."""

    left: str | None
    right: str | None
    rule: str
    evidence: str | None


@dataclass(frozen=True)
class MergeExplanation:
    """Whether two records are in the same entity of one type, and why."""

    type: str
    merged: bool
    reason: str
    steps: list[ExplanationStep]


@dataclass(frozen=True)
class Explanation:
    records: list[ExplainedRecord]
    verdicts: list[MergeExplanation] = field(
        metadata={"description": "Each has `type`, `merged`, `reason` and `steps`."}
    )
