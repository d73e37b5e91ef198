"""Model judges work through the review queue. Asking changes nothing; applying is a step of its own."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from threatres.model.access import OWNER, User
from threatres.model.decisions import Decision
from threatres.model.errors import Refusal
from threatres.resolution.store import decisions
from threatres.review.judges import store as stored
from threatres.review.judges.panel import Hearing, Panel, configured_judges
from threatres.review.judges.rules import CONTESTED, Answer, Case, agreement, decision, expected_answer, score
from threatres.review.judges.settings import JudgeSettings
from threatres.review.store import review_queue
from threatres.store.database import Database, Row, exclusive, snapshot
from threatres.workspace import Workspace

Judges = Mapping[str, JudgeSettings]
Types = Collection[str]

TOGETHER = "together"


def required_judges(workspace: Workspace, least: int = 2) -> Judges:
    judges = configured_judges(workspace.settings)
    if len(judges) < least:
        raise Refusal(
            f"this needs {least} or more model judges, and {workspace.settings.file} has {len(judges)}; "
            "each is a table [judges.NAME] with url, model and runs"
        )
    return judges


def hear_queue(workspace: Workspace, limit: int, types: Types = ()) -> Row:
    """Ask about up to `limit` open cases that have not been heard, and that two judges may see."""
    with _sitting(workspace, types) as (db, panel):
        cases = _of_types(stored.open_cases(db, OWNER), types)
        due = (one for one in panel.hearings(cases) if len(one.judges) > 1 and one.unasked and not one.applied)
        heard = list(islice(due, limit))
        figures = {"cases_open": len(cases), "cases_heard": len(heard), "questions_asked": panel.ask(heard)}
        totals = verdicts(db, panel.judges, OWNER, types)
        return figures | {name: totals[name] for name in ("would_apply", "for_a_person")}


def apply_verdicts(workspace: Workspace, types: Types = ()) -> Row:
    """Record what the dry run showed, and move what the judges contest up the queue. No judge is asked."""
    with _sitting(workspace, types) as (db, panel), db.transaction():
        if not panel.answered:
            raise Refusal("no judge has been asked yet; `threatres judges run` is the dry run")
        items = stored.open_cases(db, OWNER)
        recorded: Counter[str] = Counter()
        disputed = outranked = 0
        for hearing in _heard(panel, _of_types(items, types)):
            item = items[hearing.case]
            if agreed := _decision(hearing, panel.judges):
                stored.mark_applied(db, hearing.case)
                try:
                    decisions.record(db, item.scope, [agreed])
                    recorded[agreed.verdict.value] += 1
                except decisions.Outranked:
                    outranked += 1
            elif hearing.outcome.why in CONTESTED:
                note = "; ".join(f"{name}: {answer}" for name, answer in hearing.answers.items())
                review_queue.dispute(db, item.id, " + ".join(hearing.judges), f"{hearing.outcome.why} ({note})")
                disputed += 1
        return {
            "decisions_recorded": recorded.total(),
            "by_verdict": dict(recorded),
            "passed_to_a_person": disputed,
            "outranked": outranked,
        }


def hear_decided(workspace: Workspace, limit: int, types: Types = ()) -> Row:
    """Ask about up to `limit` cases that a person has decided, and score the judges."""
    with _sitting(workspace, types, least=1) as (db, panel):
        if not (cases := _of_types(stored.human_verdicts(db), types)):
            raise Refusal("there is no human decision to score against; make some with `threatres review`")
        # People decide their suppliers' cases first, so the choice of cases would itself tell who is watched.
        due = (one for one in panel.hearings(cases, stored.watched_records(db)) if one.unasked)
        figures = {"human_decisions": len(cases), "questions_asked": panel.ask(list(islice(due, limit)))}
        return figures | {"scores": scores(db, panel.judges, OWNER, types)}


def verdicts(db: Database, judges: Judges, user: User = OWNER, types: Types = ()) -> Row:
    """Open cases that have been heard, those with a verdict first."""
    with snapshot(db):
        panel = Panel(db, judges)
        heard = _heard(panel, _of_types(stored.open_cases(db, user), types)) if judges and panel.answered else ()
        rows = sorted((_row(one, judges) for one in heard if user.cleared_for(one.tlp)), key=lambda r: not r["verdict"])
    return {
        "would_apply": dict(Counter(row["verdict"] for row in rows if row["verdict"])),
        "for_a_person": dict(Counter(row["why"] for row in rows if not row["verdict"])),
        "cases": rows,
    }


def scores(db: Database, judges: Judges, user: User = OWNER, types: Types = ()) -> list[Row]:
    """Each judge, and all together, against the human decisions on file. From stored answers."""
    alone: dict[str, list[tuple[Answer, Answer | None]]] = {name: [] for name in judges}
    together = []
    with snapshot(db):
        human = stored.human_verdicts(db)
        for hearing in _heard(Panel(db, judges), _of_types(human, types)):
            if user.cleared_for(hearing.tlp):
                truth = expected_answer(human[hearing.case])
                for name, answer in hearing.answers.items():
                    alone[name].append((truth, answer))
                if len(hearing.answers) > 1:
                    together.append((truth, agreement(hearing.answers.values()).answer))
    scored = [*alone.items(), *([(TOGETHER, together)] if len(judges) > 1 else [])]
    return [{"judge": name, **score(pairs)} for name, pairs in scored]


@contextmanager
def _sitting(workspace: Workspace, types: Types, least: int = 2) -> Iterator[tuple[Database, Panel]]:
    judges = required_judges(workspace, least)
    with workspace.connect() as db, exclusive(db, "judges"):
        known = stored.entity_types(db) if types else []
        if unknown := set(types) - set(known):
            raise Refusal(f"no entity type {min(unknown)!r}; choose from {', '.join(known) or 'none so far'}")
        yield db, Panel(db, judges)


def _of_types(cases: Iterable[Case], types: Types) -> list[Case]:
    return [case for case in cases if not types or case.entity_type in types]


def _heard(panel: Panel, cases: Iterable[Case]) -> Iterable[Hearing]:
    return (one for one in panel.hearings(case for case in cases if case in panel.answered) if one.answers)


def _decision(hearing: Hearing, judges: Judges) -> Decision | None:
    if hearing.applied or not (answer := hearing.outcome.answer):
        return None
    models = " and ".join(judges[name].model for name in hearing.judges)
    return decision(hearing.case, answer, {name: judges[name].tier for name in hearing.judges}, f"{models} agreed")


def _row(hearing: Hearing, judges: Judges) -> Row:
    agreed, case = _decision(hearing, judges), hearing.case
    left, right = (hearing.exhibits[record].fields for record in (case.left, case.right))
    return {
        **case._asdict(),
        "left_name": str(left.get("name") or left.get("title") or case.left),
        "right_name": str(right.get("name") or right.get("title") or case.right),
        "answers": {name: answer.value for name, answer in hearing.answers.items()},
        "verdict": agreed.verdict.value if agreed else None,
        "tier": agreed.tier.value if agreed else None,
        "why": "its verdict was applied once, and did not stand" if hearing.applied else hearing.outcome.why,
    }
