"""How a victim rule is declared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.declaration import ResolutionRule, RuleBranch
from threatres.incidents.rules.victims.finder import CandidateFinder
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import NameLikeness, VictimOutcome, WeighedLikeness, judge_by_evidence

Found = TypeVar("Found")


@dataclass(frozen=True, kw_only=True)
class VictimBranch(RuleBranch, Generic[Found]):
    candidates: CandidateFinder[Found]
    # Looks at one candidate. It gives outcomes, or likenesses that say how much evidence they need.
    test: Callable[[VictimIndex, Found], Iterable[VictimOutcome | NameLikeness]]
    # Turns all the branch's likenesses into outcomes, once their evidence has been found.
    judge: Callable[[Corpus, Iterable[WeighedLikeness]], Iterable[VictimOutcome]] = judge_by_evidence


@dataclass(frozen=True, kw_only=True)
class VictimRule(ResolutionRule[VictimBranch[Any]]):
    pass
