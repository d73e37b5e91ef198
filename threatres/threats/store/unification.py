"""The versions of the unification rule, and the records that it works on."""

from collections.abc import Collection

from threatres.collect.store.observations import last_observation
from threatres.model.groups import ACTORS
from threatres.model.records import Observation
from threatres.store.database import Database
from threatres.threats.model.unification import Rule, RuleVersion


def versions(db: Database) -> list[RuleVersion]:
    """Oldest first, starting with the rule as shipped."""
    saved = db.execute("select rule, last_observation, on_existing from unification_rules order by id")
    return [RuleVersion(Rule(), 0, True), *(RuleVersion(Rule.model_validate(rule), *rest) for rule, *rest in saved)]


def current_rule(db: Database) -> Rule:
    return versions(db)[-1].rule


def add_version(db: Database, rule: Rule, author: str, on_existing: bool) -> None:
    query = "insert into unification_rules (rule, last_observation, on_existing, author) values (%s, %s, %s, %s)"
    db.execute(query, [rule.model_dump_json(), last_observation(db), on_existing, author])


def merged_under(db: Database) -> dict[str, int]:
    """For each record that was merged by decision, the position in `versions` of the rule at that time."""
    query = """select record, max((select count(*) from unification_rules where saved_at < decided_at))
        from decisions_in_force, unnest(array[left_record, right_record]) record
        where scope = %s and verdict = 'same' group by record"""
    return dict(db.execute(query, [ACTORS]).fetchall())


def records(db: Database, sources: Collection[str]) -> tuple[list[Observation], list[Observation]]:
    """The versions that count, and those that no longer do."""
    query = """select exists (select from superseded s where s.seq = o.seq), seq, record_id, source, type, fields
        from observations o where source = any(%s)"""
    found: tuple[list[Observation], list[Observation]] = [], []
    for is_superseded, *observation in db.execute(query, [list(sources)]).fetchall():
        found[is_superseded].append(Observation._make(observation))
    return found


def current_record(db: Database, record_id: str) -> Observation | None:
    query = "select seq, record_id, source, type, fields from current_observations where record_id = %s"
    found = db.execute(query, [record_id]).fetchone()
    return Observation._make(found) if found else None
