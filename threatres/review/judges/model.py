"""What the judges propose and how well they do, as the commands, the page and the API show it."""

from dataclasses import dataclass, field

from threatres.model.decisions import Tier, Verdict


@dataclass(frozen=True)
class JudgedCase:
    entity_type: str
    left: str = field(metadata={"description": "A record id."})
    right: str
    left_name: str
    right_name: str
    answers: dict[str, str] = field(metadata={"description": "By judge."})
    verdict: Verdict | None = field(
        metadata={"description": "What applying would record; null when the case is for a person."}
    )
    tier: Tier | None
    why: str


@dataclass(frozen=True)
class ProposedVerdicts:
    would_apply: dict[str, int] = field(metadata={"description": "Cases by verdict."})
    for_a_person: dict[str, int] = field(metadata={"description": "Cases by reason."})
    cases: list[JudgedCase]


@dataclass(frozen=True)
class JudgeScore:
    judge: str = field(metadata={"description": "Its name, or `together`."})
    cases: int
    right: int
    wrong: int
    false_merges: int
    false_junk: int
    accuracy_percent: float | None = field(metadata={"description": "Among the cases that it settled."})
    review_percent: float | None = field(metadata={"description": "The share that it left to a person."})


@dataclass(frozen=True)
class DryRunFigures:
    cases_open: int
    cases_heard: int
    questions_asked: int
    would_apply: dict[str, int]
    for_a_person: dict[str, int]


@dataclass(frozen=True)
class AppliedFigures:
    decisions_recorded: int
    by_verdict: dict[str, int]
    passed_to_a_person: int
    # Verdicts that were refused because a higher tier had decided the case.
    outranked: int


@dataclass(frozen=True)
class CalibrationFigures:
    human_decisions: int
    questions_asked: int
    scores: list[JudgeScore]
