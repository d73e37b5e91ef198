"""The records that judges are shown, and their answers."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from threatres.model.access import User
from threatres.model.decisions import Verdict
from threatres.model.markings import Tlp
from threatres.review.judges.rules import Answer, Case, Exhibit
from threatres.review.store.review_queue import open_items
from threatres.store.clearance import reader
from threatres.store.database import Database, array, column


class Answered(NamedTuple):
    model: int
    prompt: int
    answer: Answer
    asked_at: datetime | None = None
    applied_at: datetime | None = None


class Item(NamedTuple):
    """Of the review queue."""

    id: str
    scope: str


def exhibits(db: Database, records: Iterable[str]) -> dict[str, Exhibit]:
    query = """select o.record_id, o.source, o.type, o.fields, greatest(s.tlp, (o.fields ->> 'tlp')::tlp, (
            select max(greatest(e.tlp, x.tlp)) from members m join entities e on e.id = m.entity_id
            join sources x on x.name = any(e.sources) where m.record_id = o.record_id))::text
        from current_observations o join sources s on s.name = o.source where o.record_id = any(%s::uuid[])"""
    found = db.execute(query, [array(records)])
    return {record: Exhibit(source, kind, fields, Tlp(level)) for record, source, kind, fields, level in found}


def answers(db: Database) -> dict[Case, dict[str, Answered]]:
    """By case and judge, the newest first."""
    query = f"""select entity_type, left_record, right_record, judge, {", ".join(Answered._fields)}
        from judge_answers order by asked_at desc"""
    found: dict[Case, dict[str, Answered]] = {}
    for entity_type, left, right, judge, model, prompt, answer, *times in db.execute(query):
        found.setdefault(Case(entity_type, left, right), {})[judge] = Answered(model, prompt, Answer(answer), *times)
    return found


def save_answer(db: Database, case: Case, judge: str, answered: Answered) -> None:
    db.execute(
        """insert into judge_answers (entity_type, left_record, right_record, judge, model, prompt, answer)
        values (%s, %s, %s, %s, %s, %s, %s) on conflict (entity_type, left_record, right_record, judge)
        do update set model = excluded.model, prompt = excluded.prompt, answer = excluded.answer, asked_at = now()""",
        [*case, judge, answered.model, answered.prompt, answered.answer.value],
    )


def mark_applied(db: Database, case: Case) -> None:
    query = "update judge_answers set applied_at = now() where (entity_type, left_record, right_record) = (%s, %s, %s)"
    db.execute(query, case)


def watched_records(db: Database) -> set[str]:
    """Records that match a supplier or once did, with all the others of their victims."""
    query = """with matched as (select record_id from supplier_matches union select unnest(records) from dismissals)
        select record_id from matched union select record_id from members where entity_id in (
            select entity_id from members join matched using (record_id) where entity_type = 'victim')"""
    return set(column(db, query))


def open_cases(db: Database, user: User) -> dict[Case, Item]:
    """The likeliest first. People's order puts watched and disputed items first, and a judge must not learn those."""
    query = f"""select entity_type, from_record, to_record, id, scope from ({open_items(user)}) l
        where from_record <> to_record order by confidence desc, id"""
    found = db.execute(query, reader(db, user) | {"type": None, "item": None})
    return {Case.about(*one[:3]): Item(*one[3:]) for one in found}


def human_verdicts(db: Database) -> dict[Case, Verdict]:
    """One for each action, since an unmerge stores many. Record ids are hashes, so their order tells nothing."""
    query = """select * from (
            select distinct on (action) entity_type, left_record, right_record, verdict from decisions_in_force
            where tier = 'human' and verdict in ('same', 'different', 'junk') order by action, id
        ) d order by least(left_record, right_record), greatest(left_record, right_record)"""
    return {Case.about(*one[:3]): Verdict(one[3]) for one in db.execute(query)}


def entity_types(db: Database) -> list[str]:
    query = "select type from entity_types union select entity_type from links union select entity_type from decisions"
    return sorted(column(db, query))
