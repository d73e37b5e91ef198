"""Chooses the title, golden values, TLP and half-life of a threat entity."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from threatres.model.access import EVERYONE
from threatres.model.entities import Description
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Observation
from threatres.model.sources import StoredSource
from threatres.normalize.intervals import interval
from threatres.resolution.rules.consolidation import Policy, consolidate, highest, lowest, most_trusted, union
from threatres.threats.model.entity_types import MAX_NAME_LENGTH, STANDALONE, UNIFIED
from threatres.threats.model.names import threat_key
from threatres.threats.model.unification import Criterion, Mode, UnificationRule
from threatres.threats.rules.unify import Unification, amended
from threatres.threats.rules.versions import without_version

Value = TypeVar("Value")

POLICIES: dict[str, Policy] = {
    **dict.fromkeys(("name", "aliases", "tags", "motivations", "capabilities", "external_ids"), union),
    **dict.fromkeys(("description", "country", "sophistication", "resource_level", "is_family"), most_trusted),
    **dict.fromkeys(("identity_class", "pattern", "objective"), most_trusted),
    "start_time": lowest,
    "end_time": highest,
    "observed_time": highest,
    "confidence": lowest,
}
# In days, for a record that states no half-life.
_DEFAULT_HALF_LIFE = 720
_HALF_LIFE_BY_TYPE = {"indicator": 30, "observed-data": 30, "infrastructure": 180, "campaign": 360}


class ThreatAttributes(NamedTuple):
    """What a threat entity has beyond other entities. These are the columns of `threat_entities`."""

    status: str
    source_name: str
    reliability: str
    half_life: int
    # When it was last observed.
    dated: date | None


class PublishedThreat(NamedTuple):
    id: str
    type: str
    description: Description
    attributes: ThreatAttributes
    records: list[Observation]
    # The names that alias decisions gave it.
    pinned_names: list[str]


def record_tlp(record: Observation, sources: Mapping[str, StoredSource]) -> Tlp:
    return Tlp(record.fields.get("tlp") or sources[record.source].tlp)


def describe_threat(
    unification: Unification, members: Sequence[int], rule: UnificationRule, sources: Mapping[str, StoredSource]
) -> tuple[Description, ThreatAttributes]:
    observations, edits = unification.observations, unification.edits
    first = observations[members[0]]
    criterion = rule.criterion(first.type) or Criterion()
    edit_of = {node: observations[edits[node]] for node in members if node in edits}
    fields = {
        node: amended(observations[node].fields, edit_of[node].fields if node in edit_of else {})
        for node in members
        if observations[node].type == first.type
    }
    # The preferred source goes first, then the most reliable, then the most recently modified.
    by_trust = sorted(fields, key=lambda node: fields[node].get("modified", ""), reverse=True)
    by_trust.sort(key=lambda node: sources[observations[node].source].reliability)
    by_trust.sort(key=lambda node: observations[node].source != criterion.preferred_source)
    preferred = [node for node in by_trust if observations[node].source == criterion.preferred_source]

    def with_edit(node: int) -> list[Observation]:
        """A record's edit, and the record with only the fields that the edit leaves as they are."""
        if not (edit := edit_of.get(node)):
            return [observations[node]]
        unedited = {name: value for name, value in fields[node].items() if name not in edit.fields}
        return [edit, observations[node]._replace(fields=unedited)]

    has_preferred_confidence = any("confidence" in fields[node] for node in preferred)
    policies = POLICIES | {"confidence": most_trusted} if has_preferred_confidence else POLICIES
    golden, provenance = consolidate([record for node in by_trust for record in with_edit(node)], policies)
    # An edit can raise a record's TLP, but not lower it.
    markings = {
        node: strictest(record_tlp(record, sources) for record in (observations[node], edit_of.get(node)) if record)
        for node in by_trust
    }
    default_half_life = _HALF_LIFE_BY_TYPE.get(first.type, _DEFAULT_HALF_LIFE)
    half_lives = {node: fields[node].get("half_life", default_half_life) for node in by_trust}
    if len(by_trust) > 1:
        tlp = _by_mode(criterion.tlp_mode, markings, preferred, criterion.custom_tlp, TLP_RANK.__getitem__)
        half_life = _by_mode(criterion.half_life_mode, half_lives, preferred, criterion.custom_half_life, int)
        status, owner, reliability = UNIFIED, rule.owning_group, rule.reliability
    else:
        tlp, half_life = markings[by_trust[0]], half_lives[by_trust[0]]
        status, owner, reliability = STANDALONE, first.source, sources[first.source].reliability
    titles = (fields[node].get(name) for name in ("name", "pattern", "source_id") for node in by_trust)
    title = next(filter(None, titles), first.record_id)[:MAX_NAME_LENGTH]
    if len(by_trust) > 1 and (key := threat_key(title)) != (group := without_version(key, first.type)):
        # The entity holds several versions, so it is not named after one of them.
        names = (fields[node].get("name", "") for node in by_trust)
        title = next((name for name in names if threat_key(name) == group), title)
    owning_group = owner if status == UNIFIED and owner != EVERYONE else None
    source_names = sorted({observations[node].source for node in members})
    observed = interval(golden.get("observed_time", ""))
    return (
        Description(title, source_names, tlp, golden, provenance, owning_group),
        ThreatAttributes(status, owner, reliability, half_life, date.fromordinal(observed.first) if observed else None),
    )


def _by_mode(
    mode: Mode,
    stated: Mapping[int, Value],
    preferred: Sequence[int],
    custom: Value | None,
    rank: Callable[[Value], int],
) -> Value:
    """Choose among the contributors' values. `preferred` acts as `highest` if the preferred source gave none."""
    if mode == "custom" and custom:
        return custom
    among = preferred if mode == "preferred" and preferred else stated
    return (min if mode == "lowest" else max)((stated[node] for node in among), key=rank)
