"""The versions of the unification rule, and what the resolver of threat entities reads and writes."""

from collections.abc import Collection, Iterable

from threatres.collect.store.observations import last_observation
from threatres.model.groups import ACTORS
from threatres.model.records import Observation
from threatres.store.database import Database, columns_of, fetch_all, fetch_first
from threatres.store.syncing import sync_rows
from threatres.threats.model.unification import PublishedLabels, RuleVersion, UnificationRule
from threatres.threats.rules.claiming_groups import ThreatName
from threatres.threats.rules.descriptions import PublishedThreat, ThreatAttributes


def rule_versions(db: Database) -> list[RuleVersion]:
    """Every version of the rule, oldest first. The first is the default rule."""
    versions = [RuleVersion(UnificationRule(), last_observation=0, on_existing=True)]
    query = "select rule, last_observation, on_existing from unification_rules order by id"
    for rule, last_seq, on_existing in db.execute(query):
        versions.append(RuleVersion(UnificationRule.model_validate(rule), last_seq, on_existing))
    return versions


def current_rule(db: Database) -> UnificationRule:
    return rule_versions(db)[-1].rule


def add_rule_version(db: Database, rule: UnificationRule, author: str, on_existing: bool) -> None:
    query = "insert into unification_rules (rule, last_observation, on_existing, author) values (%s, %s, %s, %s)"
    db.execute(query, [rule.model_dump_json(), last_observation(db), on_existing, author])


def versions_at_merge(db: Database) -> dict[str, int]:
    """For each record that was merged by decision, the position in `rule_versions` of the rule at that time."""
    query = """select record, max((select count(*) from unification_rules where saved_at < decided_at))
        from decisions_in_force, unnest(array[left_record, right_record]) record
        where scope = %s and verdict = 'same' group by record"""
    return dict(db.execute(query, [ACTORS]).fetchall())


def current_and_superseded(db: Database, sources: Collection[str]) -> tuple[list[Observation], list[Observation]]:
    """The current version of each record of these sources, and their earlier versions."""
    query = f"select {columns_of(Observation)} from observations o where source = any(%s)"
    is_superseded = "exists (select from superseded s where s.seq = o.seq)"
    return (
        fetch_all(db, Observation, f"{query} and not {is_superseded}", [list(sources)]),
        fetch_all(db, Observation, f"{query} and {is_superseded}", [list(sources)]),
    )


def current_record(db: Database, record_id: str) -> Observation | None:
    query = f"select {columns_of(Observation)} from current_observations where record_id = %s"
    return fetch_first(db, Observation, query, [record_id])


def published_labels(db: Database) -> dict[str, PublishedLabels]:
    """By the id of each record of the entity."""
    query = """select m.record_id, e.id, e.type, e.title, e.tlp::text, e.owning_group
        from threat_entities t join entities e using (id) join members m on m.entity_id = e.id"""
    return {record: PublishedLabels(*labels) for record, *labels in db.execute(query)}


def publish_attributes(db: Database, threats: Iterable[PublishedThreat]) -> None:
    rows = ((threat.id, *threat.attributes) for threat in threats)
    sync_rows(db, "threat_entities", ACTORS, ("id", *ThreatAttributes._fields), rows)


def publish_names(db: Database, names: Iterable[ThreatName]) -> None:
    sync_rows(db, "threat_names", ACTORS, ThreatName._fields, names)
