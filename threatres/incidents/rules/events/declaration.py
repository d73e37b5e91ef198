"""How an event rule is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from threatres.incidents.rules.declaration import ResolutionRule, RuleBranch
from threatres.incidents.rules.events.pairs import PairKind, RecordPair
from threatres.model.values import Value


class Certainty(IntEnum):
    # The match holds only if the record matches no rival event equally well.
    POSSIBLE = 0
    # The same, but it may also bring two stories of one press source into one event.
    LIKELY = 1
    # The match holds by itself.
    CERTAIN = 2


POSSIBLE, LIKELY, CERTAIN = Certainty


class Grade(NamedTuple):
    strength: float
    certainty: Certainty = POSSIBLE


class PairAgreement(Value, frozen=True):
    """What a branch's test found in a pair of records."""

    # The evidence, as users read it.
    text: str
    # Whether the pair earns the branch's `better_grade`.
    is_better: bool = False
    # For a branch with `fading_days`, how far apart the records are.
    days_apart: int = 0


@dataclass(frozen=True, kw_only=True)
class EventBranch(RuleBranch):
    candidates: tuple[PairKind, ...]
    test: Callable[[RecordPair], PairAgreement | None]
    certainty: Certainty = POSSIBLE
    # Replaces the strength and the certainty when the test finds a better agreement. `needs` says when that is.
    better_grade: Grade | None = None
    # When this is set, closer records join first: a match loses 1 of its strength over this many days.
    fading_days: int | None = None
    # Matches with rival events fit equally well when their `days_apart` differ by no more than this.
    tie_days: int = 0
    # Whether it may join claims that are further apart than their window.
    overrides_windows: bool = False


@dataclass(frozen=True, kw_only=True)
class EventRule(ResolutionRule[EventBranch]):
    # Whether its matches can form a chain that drifts in time, so that an event's breach dates must be held together.
    can_drift: bool = False
