"""What a victim rule can say about its candidates, and how a likeness of names is weighed against the evidence."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.circumstances import Circumstance
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, NEAR, NEVER, NONE, EvidenceLevel, PairEvidence, strongest_evidence
from threatres.incidents.rules.victims.locations import Waiver
from threatres.model.values import Value

# The confidence of a link between records that stay apart, when there is no evidence but the name. Each level of
# evidence adds a tenth.
NAME_ONLY_CONFIDENCE = 0.2
_LEVELS_PER_CONFIDENCE = 10


class Containment(NamedTuple):
    """A name that is a part of a longer title."""

    name_key: str
    title_key: str


class SameVictim(Value, frozen=True):
    """Join each of `rights` to `left`."""

    left: int
    rights: Sequence[int]
    text: str
    # Among the joins of one strength, those with more evidence are made first.
    level: EvidenceLevel = NONE
    waiver: Waiver = Waiver.NONE
    containment: Containment | None = None


class NearMiss(NamedTuple):
    """Two records that stay apart, and go to the review queue with the reason."""

    left: int
    right: int
    text: str
    reason: str
    confidence: float


class RelatedVictims(NamedTuple):
    """Two records of different organisations that are linked, such as a parent and its branch."""

    left: int
    right: int
    text: str
    confidence: float


class HasNamesakes(NamedTuple):
    """Several organisations have the name of this record, so a likeness to that name always needs evidence."""

    first_record: int


VictimOutcome = SameVictim | NearMiss | RelatedVictims | HasNamesakes


class NameLikeness(Value, frozen=True):
    """Two groups of records with similar names. They join if the evidence between them reaches `needs`."""

    needs: EvidenceLevel
    lefts: list[int]
    rights: list[int]
    text: str
    # What else counts as `NEAR` for this likeness, when no dates are near.
    circumstances: tuple[Circumstance, ...] = ()
    # The shorter name's words are spread through the longer name, and are not its start or its end.
    scattered: bool = False
    containment: Containment | None = None


class WeighedLikeness(Value, frozen=True):
    likeness: NameLikeness
    # What it needs once namesakes are taken into account.
    needs: EvidenceLevel
    evidence: PairEvidence

    @property
    def text(self) -> str:
        return f"{self.likeness.text}; {self.evidence.text}" if self.evidence.text else self.likeness.text

    def joined(self) -> SameVictim:
        evidence = self.evidence
        return SameVictim(
            evidence.left, [evidence.right], self.text, evidence.level, _waiver(evidence), self.likeness.containment
        )

    def declined(self, reason: str) -> NearMiss:
        return NearMiss(self.evidence.left, self.evidence.right, self.text, reason, self._confidence)

    def related(self) -> RelatedVictims:
        return RelatedVictims(self.evidence.left, self.evidence.right, self.text, self._confidence)

    @property
    def _confidence(self) -> float:
        return NAME_ONLY_CONFIDENCE + self.evidence.level / _LEVELS_PER_CONFIDENCE


def weigh(corpus: Corpus, likeness: NameLikeness, with_namesakes: Container[int]) -> WeighedLikeness:
    """Find the evidence for a likeness. `with_namesakes` holds the first record of each name that has namesakes."""
    needs, lefts, rights = likeness.needs, likeness.lefts, likeness.rights
    if lefts[0] in with_namesakes or rights[0] in with_namesakes:
        needs = max(needs, NEAR)
    evidence = strongest_evidence(corpus, lefts, rights) if needs else PairEvidence(NONE, lefts[0], rights[0])
    for circumstance in likeness.circumstances:
        if needs is NEAR and not evidence.level:
            evidence = circumstance(corpus, lefts, rights) or evidence
    return WeighedLikeness(likeness, needs, evidence)


def judge_by_evidence(_: Corpus, likenesses: Iterable[WeighedLikeness]) -> Iterator[VictimOutcome]:
    """Join each likeness that has the evidence it needs, and decline the others."""
    for weighed in likenesses:
        if weighed.evidence.level >= weighed.needs:
            yield weighed.joined()
        elif weighed.needs is NEVER:
            yield weighed.declined("the endings differ")
        else:
            yield weighed.declined("similar names, and no further evidence")


def joined_by(
    evidence: PairEvidence, text: str, waiver: Waiver = Waiver.NONE, containment: Containment | None = None
) -> SameVictim:
    """Join the two records of some evidence. `text` says how their names are alike."""
    text = f"{text}; {evidence.text}" if evidence.text else text
    return SameVictim(evidence.left, [evidence.right], text, NONE, max(waiver, _waiver(evidence)), containment)


def _waiver(evidence: PairEvidence) -> Waiver:
    """Sources often give one incident different countries, so firm evidence of one incident outweighs them."""
    return Waiver.COUNTRY if evidence.level >= FIRM else Waiver.NONE
