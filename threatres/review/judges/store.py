"""The records that judges are shown, and their answers."""

from collections.abc import Iterable
from dataclasses import dataclass

from threatres.model.decisions import Verdict
from threatres.review.judges.rules import Case, JudgeAnswer, RecordExcerpt
from threatres.review.store.review_queue import OPEN_LINKS
from threatres.store.database import Database, array, column, fetch_all


@dataclass(frozen=True)
class StoredAnswer:
    entity_type: str
    left_record: str
    right_record: str
    judge: str
    # Digests of the judge's settings and of the prompt. The answer counts only while both are unchanged.
    model: int
    prompt: int
    answer: JudgeAnswer
    applied: bool


@dataclass(frozen=True)
class QueuedCase:
    # The id of the item in the review queue.
    id: str
    scope: str
    entity_type: str
    from_record: str
    to_record: str


def excerpts(db: Database, records: Iterable[str]) -> dict[str, RecordExcerpt]:
    """By record id."""
    # The marking must count sources and entities that the reader may not see, so it is read from the whole tables.
    query = """select o.record_id, o.source, o.type, o.fields, greatest(s.tlp, (o.fields ->> 'tlp')::tlp, (
            select max(greatest(e.tlp, x.tlp))
            from threatres.members m join threatres.entities e on e.id = m.entity_id
            join threatres.sources x on x.name = any(e.sources) where m.record_id = o.record_id)) as tlp
        from current_observations o join threatres.sources s on s.name = o.source where o.record_id = any(%s::uuid[])"""
    return {excerpt.record_id: excerpt for excerpt in fetch_all(db, RecordExcerpt, query, [array(records)])}


def answers(db: Database) -> dict[Case, dict[str, StoredAnswer]]:
    """By case and judge, the newest first."""
    query = """select entity_type, left_record, right_record, judge, model, prompt, answer,
        applied_at is not null as applied from judge_answers order by asked_at desc"""
    by_case: dict[Case, dict[str, StoredAnswer]] = {}
    for stored in fetch_all(db, StoredAnswer, query):
        by_case.setdefault(Case(stored.entity_type, stored.left_record, stored.right_record), {})[stored.judge] = stored
    return by_case


def save_answer(db: Database, case: Case, judge: str, model: int, prompt: int, answer: JudgeAnswer) -> None:
    db.execute(
        """insert into judge_answers (entity_type, left_record, right_record, judge, model, prompt, answer)
        values (%s, %s, %s, %s, %s, %s, %s) on conflict (entity_type, left_record, right_record, judge)
        do update set model = excluded.model, prompt = excluded.prompt, answer = excluded.answer, asked_at = now()""",
        [case.entity_type, case.left, case.right, judge, model, prompt, answer.value],
    )


def mark_applied(db: Database, case: Case) -> None:
    query = "update judge_answers set applied_at = now() where (entity_type, left_record, right_record) = (%s, %s, %s)"
    db.execute(query, [case.entity_type, case.left, case.right])


def watched_records(db: Database) -> set[str]:
    """Records that match a supplier or once did, with all the others of their victims."""
    query = """with matched as (select record_id from supplier_matches union select unnest(records) from dismissals)
        select record_id from matched union select record_id from members where entity_id in (
            select entity_id from members join matched using (record_id) where entity_type = 'victim')"""
    return set(column(db, query))


def open_cases(db: Database) -> dict[Case, QueuedCase]:
    """The likeliest merges first. The review queue's own order would show a judge which suppliers are watched."""
    query = f"""select id, scope, entity_type, from_record, to_record from ({OPEN_LINKS}) l
        where from_record <> to_record order by confidence desc, id"""
    return {
        Case.about(queued.entity_type, queued.from_record, queued.to_record): queued
        for queued in fetch_all(db, QueuedCase, query)
    }


def human_verdicts(db: Database) -> dict[Case, Verdict]:
    """One verdict for each action, since an unmerge stores many. They are ordered by record id, which is a hash."""
    query = """select entity_type, left_record, right_record, verdict from (
            select distinct on (action) * from decisions_in_force
            where tier = 'human' and verdict in ('same', 'different', 'junk') order by action, id
        ) d order by least(left_record, right_record), greatest(left_record, right_record)"""
    found = db.execute(query)
    return {Case.about(entity_type, left, right): Verdict(verdict) for entity_type, left, right, verdict in found}


def entity_types(db: Database) -> list[str]:
    query = "select type from entity_types union select entity_type from links union select entity_type from decisions"
    return sorted(column(db, query))
