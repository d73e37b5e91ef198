"""Groups the records of threat feeds into entities, under each version of the rule. Input order does not matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.clustering import decided_edges
from threatres.threats.model.entity_types import ALIASED_TYPES, EDIT, MALWARE, OTHER_OBJECT, RELATIONSHIP, TYPES
from threatres.threats.model.names import threat_key
from threatres.threats.model.unification import RuleVersion, governing_version
from threatres.threats.rules.matching import MatchKeys, match
from threatres.threats.rules.ransomware import with_ransomware_marked
from threatres.threats.rules.versions import without_version

# Raise this when a change to matching or consolidation can change a stored result.
UNIFICATION_VERSION = 4
# A record without a creation date sorts after those that have one.
_UNDATED = "9999"


class Unification(NamedTuple):
    """Positions refer to `observations`, which is ordered oldest first, with edits last."""

    observations: list[Observation]
    groupings: dict[str, Grouping]
    # The records that are in no entity, each with the reason.
    skipped: dict[int, str]
    # From a record to its edit, which is a member of the same entity.
    edits: dict[int, int]


def unify(
    current: Iterable[Observation],
    superseded: Iterable[Observation],
    versions: Sequence[RuleVersion],
    decisions: Sequence[Decision] = (),
) -> Unification:
    """`superseded` has the earlier versions of the `current` records."""
    ordered = sorted(
        current, key=lambda record: (record.type == EDIT, record.fields.get("created", _UNDATED), record.record_id)
    )
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    skipped = {node: reason for node, record in enumerate(ordered) if (reason := _skip_reason(record, junk))}
    position = {
        record.record_id: node for node, record in enumerate(ordered) if node not in skipped and record.type != EDIT
    }
    edits = {}
    for node, record in enumerate(ordered):
        if record.type == EDIT and record.fields["amends"] in position:
            edits[position[record.fields["amends"]]] = node
        elif record.type == EDIT:
            skipped[node] = "an edit of a record that does not count"
    newest_first = {record.record_id: [record] for record in ordered}
    for record in sorted(superseded, reverse=True):
        newest_first.get(record.record_id, []).append(record)

    def matchable_fields(node: int, record: Observation) -> Fields:
        """The fields of the node's latest version that arrived while the rule covered `record`'s type and source.

        Matching reads only these, so a revision that arrives while the rule is off regroups nothing.
        """
        for observation in newest_first[ordered[node].record_id]:
            if versions[governing_version(versions, observation.seq)].rule.admits(record.type, record.source):
                return observation.fields
        return {}

    groupings = {}
    for entity_type in TYPES:
        nodes = [node for node in position.values() if ordered[node].type == entity_type]
        matchable = {node: fields for node in nodes if (fields := matchable_fields(node, ordered[node]))}
        for node in matchable.keys() & edits.keys():
            matchable[node] = amended(matchable[node], matchable_fields(edits[node], ordered[node]))
        of_type = [
            decision for decision in decisions if decision.entity_type == entity_type and decision.left in position
        ]
        # An alias decision pins a name to an entity. Every record with that title then joins the entity.
        pins = {
            threat_key(decision.value, entity_type): decision
            for decision in of_type
            if decision.verdict is Verdict.ALIAS and decision.value
        }
        pinned_merges = [
            pins[title]._replace(verdict=Verdict.SAME, right=ordered[node].record_id)
            for node in nodes
            if pins and (title := threat_key(ordered[node].fields.get("name", ""), entity_type)) in pins
        ]
        decided = decided_edges(
            [*of_type, *pinned_merges], entity_type, {ordered[node].record_id: node for node in nodes}
        )
        all_keys = {node: _match_keys(ordered[node], fields, pins) for node, fields in matchable.items()}
        if entity_type == MALWARE:
            all_keys = with_ransomware_marked(all_keys, matchable)
        grouping = match(nodes, {node: keys for node, keys in all_keys.items() if keys.title}, decided)
        groupings[entity_type] = _with_edits(grouping, edits, ordered)
    return Unification(ordered, groupings, skipped, edits)


def amended(fields: Fields, edit: Fields) -> Fields:
    """A record's fields with an edit's values, and without those that the edit lists as `cleared`."""
    return {name: value for name, value in fields.items() if name not in edit.get("cleared", ())} | edit


def _skip_reason(record: Observation, junk: set[str]) -> str | None:
    if record.record_id in junk:
        return "judged junk"
    if record.fields.get("revoked"):
        return "revoked or deprecated"
    return {RELATIONSHIP: "a relationship", OTHER_OBJECT: "not an entity"}.get(record.type)


def _match_keys(record: Observation, fields: Fields, pins: Mapping[str, Decision]) -> MatchKeys:
    title = without_version(threat_key(fields.get("name", ""), record.type), record.type)
    aliases: set[str] = set()
    if record.type in ALIASED_TYPES:
        # A pinned name counts only for the record that it is pinned to, even if others list it.
        keys = {threat_key(alias, record.type) for alias in fields.get("aliases", ())} - pins.keys()
        listed = {without_version(key, record.type) for key in keys} - pins.keys()
        aliases = {title, *listed, *(name for name, pin in pins.items() if pin.left == record.record_id)} - {""}
    # STIX 2.0 has no `is_family`, and its malware objects describe families.
    return MatchKeys(record.source, title, frozenset(aliases), record.type != MALWARE or fields.get("is_family", True))


def _with_edits(grouping: Grouping, edits: Mapping[int, int], ordered: Sequence[Observation]) -> Grouping:
    """Add each edit to the cluster of the record that it amends."""
    for members in grouping.clusters:
        for node in [node for node in members if node in edits]:
            members.append(edit := edits[node])
            grouping.placed_by[edit] = Edge(1, node, edit, EDIT, f"by {ordered[edit].fields['author']}")
    return grouping
