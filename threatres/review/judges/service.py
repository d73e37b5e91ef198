"""Has model judges work through the review queue. Asking them decides nothing; applying is a separate step."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from threatres.model.decisions import Decision
from threatres.model.errors import Refusal
from threatres.resolution.store import decisions
from threatres.review.judges import store
from threatres.review.judges.model import (
    AppliedFigures,
    CalibrationFigures,
    DryRunFigures,
    JudgedCase,
    JudgeScore,
    ProposedVerdicts,
)
from threatres.review.judges.panel import CaseResult, Panel, configured_judges
from threatres.review.judges.rules import (
    CONTESTED,
    FEWEST_JUDGES,
    Case,
    ScoredAnswer,
    agreement,
    decision,
    expected_answer,
    score,
)
from threatres.review.judges.settings import JudgeSettings
from threatres.review.store import review_queue
from threatres.store.clearance import current_reader
from threatres.store.database import Database, exclusive, snapshot
from threatres.workspace import Workspace

Judges = Mapping[str, JudgeSettings]
Types = Collection[str]

TOGETHER = "together"


def required_judges(workspace: Workspace, least: int = FEWEST_JUDGES) -> Judges:
    judges = configured_judges(workspace.settings)
    if len(judges) < least:
        raise Refusal(
            f"this needs {least} or more model judges, and {workspace.settings.file} has {len(judges)}; "
            "each is a table [judges.NAME] with url, model and runs"
        )
    return judges


def ask_about_queue(workspace: Workspace, limit: int, types: Types = ()) -> DryRunFigures:
    """Ask about up to `limit` open cases that still lack an answer, and that at least two judges may see."""
    with _open_panel(workspace, types) as (db, panel):
        cases = _of_types(store.open_cases(db), types)
        unanswered = (
            result
            for result in panel.results(cases)
            if len(result.judges) >= FEWEST_JUDGES and result.unasked and not result.applied
        )
        to_ask = list(islice(unanswered, limit))
        questions_asked = panel.ask(to_ask)
        proposed = proposed_verdicts(db, panel.judges, types)
    return DryRunFigures(
        cases_open=len(cases),
        cases_heard=len(to_ask),
        questions_asked=questions_asked,
        would_apply=proposed.would_apply,
        for_a_person=proposed.for_a_person,
    )


def apply_verdicts(workspace: Workspace, types: Types = ()) -> AppliedFigures:
    """Record what the dry run showed, and move the cases that the judges contest up the queue. No judge is asked."""
    with _open_panel(workspace, types) as (db, panel), db.transaction():
        if not panel.stored_answers:
            raise Refusal("no judge has been asked yet; `threatres judges run` is the dry run")
        open_cases = store.open_cases(db)
        recorded: Counter[str] = Counter()
        disputed = outranked = 0
        for result in _answered(panel, _of_types(open_cases, types)):
            queued = open_cases[result.case]
            if agreed := _agreed_decision(result, panel.judges):
                store.mark_applied(db, result.case)
                try:
                    decisions.record(db, queued.scope, [agreed])
                    recorded[agreed.verdict.value] += 1
                except decisions.Outranked:
                    outranked += 1
            elif result.outcome.why in CONTESTED:
                note = "; ".join(f"{name}: {answer}" for name, answer in result.answers.items())
                review_queue.dispute(db, queued.id, " + ".join(result.judges), f"{result.outcome.why} ({note})")
                disputed += 1
    return AppliedFigures(
        decisions_recorded=recorded.total(), by_verdict=dict(recorded), passed_to_a_person=disputed, outranked=outranked
    )


def calibrate(workspace: Workspace, limit: int, types: Types = ()) -> CalibrationFigures:
    """Ask about up to `limit` cases that a person has decided, and score the judges."""
    with _open_panel(workspace, types, least=1) as (db, panel):
        if not (cases := _of_types(store.human_verdicts(db), types)):
            raise Refusal("there is no human decision to score against; make some with `threatres review`")
        # People decide their suppliers' cases first, so sending those to a hosted judge would show who is watched.
        unanswered = (result for result in panel.results(cases, store.watched_records(db)) if result.unasked)
        questions_asked = panel.ask(list(islice(unanswered, limit)))
        return CalibrationFigures(len(cases), questions_asked, scores(db, panel.judges, types))


def proposed_verdicts(db: Database, judges: Judges, types: Types = ()) -> ProposedVerdicts:
    """The open cases that have stored answers, those with a verdict first."""
    with snapshot(db):
        panel = Panel(db, judges)
        open_cases = store.open_cases(db) if judges and panel.stored_answers else {}
        results = _within_clearance(db, _answered(panel, _of_types(open_cases, types)))
        cases = sorted((_judged_case(result, judges) for result in results), key=lambda case: not case.verdict)
    return ProposedVerdicts(
        would_apply=dict(Counter(case.verdict.value for case in cases if case.verdict)),
        for_a_person=dict(Counter(case.why for case in cases if not case.verdict)),
        cases=cases,
    )


def scores(db: Database, judges: Judges, types: Types = ()) -> list[JudgeScore]:
    """Score each judge's stored answers, and their agreed answers, against the human decisions on file."""
    by_judge: dict[str, list[ScoredAnswer]] = {name: [] for name in judges}
    together = []
    with snapshot(db):
        human = store.human_verdicts(db)
        for result in _within_clearance(db, _answered(Panel(db, judges), _of_types(human, types))):
            expected = expected_answer(human[result.case])
            for name, answer in result.answers.items():
                by_judge[name].append(ScoredAnswer(expected, answer))
            if len(result.answers) >= FEWEST_JUDGES:
                together.append(ScoredAnswer(expected, agreement(result.answers.values()).answer))
    separate = [score(name, answers) for name, answers in by_judge.items()]
    return [*separate, score(TOGETHER, together)] if len(judges) >= FEWEST_JUDGES else separate


@contextmanager
def _open_panel(workspace: Workspace, types: Types, least: int = FEWEST_JUDGES) -> Iterator[tuple[Database, Panel]]:
    judges = required_judges(workspace, least)
    with workspace.connect() as db, exclusive(db, "judges"):
        known = store.entity_types(db) if types else []
        if unknown := set(types) - set(known):
            raise Refusal(f"no entity type {min(unknown)!r}; choose from {', '.join(known) or 'none so far'}")
        yield db, Panel(db, judges)


def _of_types(cases: Iterable[Case], types: Types) -> list[Case]:
    return [case for case in cases if not types or case.entity_type in types]


def _answered(panel: Panel, cases: Iterable[Case]) -> Iterable[CaseResult]:
    results = panel.results(case for case in cases if case in panel.stored_answers)
    return (result for result in results if result.answers)


def _within_clearance(db: Database, results: Iterable[CaseResult]) -> Iterable[CaseResult]:
    """A case can be marked higher than its two records, because the entities that hold them count too."""
    reader = current_reader(db)
    return (result for result in results if reader.cleared_for(result.tlp))


def _agreed_decision(result: CaseResult, judges: Judges) -> Decision | None:
    if result.applied or not (answer := result.outcome.answer):
        return None
    models = " and ".join(judges[name].model for name in result.judges)
    return decision(result.case, answer, {name: judges[name].tier for name in result.judges}, f"{models} agreed")


def _judged_case(result: CaseResult, judges: Judges) -> JudgedCase:
    agreed, case = _agreed_decision(result, judges), result.case
    return JudgedCase(
        entity_type=case.entity_type,
        left=case.left,
        right=case.right,
        left_name=result.excerpts[case.left].name,
        right_name=result.excerpts[case.right].name,
        answers={name: answer.value for name, answer in result.answers.items()},
        verdict=agreed.verdict if agreed else None,
        tier=agreed.tier if agreed else None,
        why="its verdict was applied once, and did not stand" if result.applied else result.outcome.why,
    )
