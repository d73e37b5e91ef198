"""Records of threat feeds to entities, under the versions of the rule. The order of the input does not matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.clustering import judged
from threatres.threats.model.entity_types import ALIASED_TYPES, EDIT, MALWARE, OTHER_OBJECT, RELATIONSHIP, TYPES
from threatres.threats.model.names import threat_key
from threatres.threats.model.unification import RuleVersion, governing
from threatres.threats.rules.matching import Names, match

# Raise this when a change to matching or consolidation can change a stored result.
UNIFICATION_VERSION = 1


class Unification(NamedTuple):
    """Positions refer to `observations`, which is ordered oldest first, with edits last."""

    observations: list[Observation]
    groupings: dict[str, Grouping]
    skipped: dict[int, str]
    # A record's position to that of its edit, which is a member of the same entity.
    edits: dict[int, int]


def unify(
    current: Iterable[Observation],
    earlier: Iterable[Observation],
    versions: Sequence[RuleVersion],
    decisions: Sequence[Decision] = (),
) -> Unification:
    """`earlier` holds the versions of records that no longer count."""
    ordered = sorted(current, key=lambda one: (one.type == EDIT, one.fields.get("created", "9999"), one.record_id))
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    skipped = {node: reason for node, one in enumerate(ordered) if (reason := _skip_reason(one, junk))}
    position = {one.record_id: node for node, one in enumerate(ordered) if node not in skipped and one.type != EDIT}
    edits = {}
    for node, one in enumerate(ordered):
        if one.type == EDIT and one.fields["amends"] in position:
            edits[position[one.fields["amends"]]] = node
        elif one.type == EDIT:
            skipped[node] = "an edit of a record that does not count"
    history = {one.record_id: [one] for one in ordered}
    for one in sorted(earlier, reverse=True):
        history.get(one.record_id, []).append(one)

    def admitted(node: int, record: Observation) -> Fields:
        """The latest version that arrived while the rule applied to it. Nothing else may regroup anything."""
        for one in history[ordered[node].record_id]:
            if versions[governing(versions, one.seq)].rule.admits(record.type, record.source):
                return one.fields
        return {}

    groupings = {}
    for entity_type in TYPES:
        nodes = [node for node in position.values() if ordered[node].type == entity_type]
        stated = {node: fields for node in nodes if (fields := admitted(node, ordered[node]))}
        for node in stated.keys() & edits.keys():
            stated[node] = amended(stated[node], admitted(edits[node], ordered[node]))
        own = [one for one in decisions if one.entity_type == entity_type and one.left in position]
        pins = {threat_key(one.value, entity_type): one for one in own if one.verdict is Verdict.ALIAS and one.value}
        names = {node: _names(ordered[node], fields, pins) for node, fields in stated.items()}
        pinned = [
            pins[title]._replace(verdict=Verdict.SAME, right=ordered[node].record_id)
            for node in nodes
            if pins and (title := threat_key(ordered[node].fields.get("name", ""), entity_type)) in pins
        ]
        decided = judged([*own, *pinned], entity_type, {ordered[node].record_id: node for node in nodes})
        grouping = match(nodes, {node: one for node, one in names.items() if one.title}, decided)
        groupings[entity_type] = _with_edits(grouping, edits, ordered)
    return Unification(ordered, groupings, skipped, edits)


def amended(fields: Fields, edit: Fields) -> Fields:
    """An edit's values replace the record's, and those that it lists as `cleared` go."""
    return {name: value for name, value in fields.items() if name not in edit.get("cleared", ())} | edit


def _skip_reason(one: Observation, junk: set[str]) -> str:
    if one.record_id in junk:
        return "judged junk"
    if one.fields.get("revoked"):
        return "revoked or deprecated"
    return {RELATIONSHIP: "a relationship", OTHER_OBJECT: "not an entity"}.get(one.type, "")


def _names(record: Observation, fields: Fields, pins: Mapping[str, Decision]) -> Names:
    title = threat_key(fields.get("name", ""), record.type)
    aliases: set[str] = set()
    if record.type in ALIASED_TYPES:
        # A pinned name belongs to the entity that it is pinned to, whoever else lists it.
        listed = {threat_key(alias, record.type) for alias in fields.get("aliases", ())} - pins.keys()
        aliases = {title, *listed, *(name for name, pin in pins.items() if pin.left == record.record_id)} - {""}
    # STIX 2.0 has no `is_family`, and its malware objects describe families.
    return Names(record.source, title, frozenset(aliases), record.type != MALWARE or fields.get("is_family", True))


def _with_edits(grouping: Grouping, edits: Mapping[int, int], ordered: Sequence[Observation]) -> Grouping:
    for members in grouping.clusters:
        for node in [node for node in members if node in edits]:
            members.append(edit := edits[node])
            grouping.placed_by[edit] = Edge(1, node, edit, EDIT, f"by {ordered[edit].fields['author']}")
    return grouping
