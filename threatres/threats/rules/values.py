"""What is shown for a threat entity."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, TypeVar

from threatres.model.entities import Description
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Observation
from threatres.normalize.intervals import interval
from threatres.resolution.rules.consolidation import Policy, consolidate, highest, lowest, most_trusted, union
from threatres.threats.model.entity_types import EVERYONE, STANDALONE, UNIFIED
from threatres.threats.model.unification import Criterion, Mode, Rule
from threatres.threats.rules.unify import Unification, amended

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
# In days, for a record that states none.
_HALF_LIFE, _SHORT_LIVED = 720, {"indicator": 30, "observed-data": 30, "infrastructure": 180, "campaign": 360}


class Conclusion(NamedTuple):
    """A row of `threat_entities`, but for its id."""

    status: str
    source_name: str
    reliability: str
    half_life: int
    dated: date | None


def marking(record: Observation, sources: Mapping[str, Mapping[str, Any]]) -> Tlp:
    return Tlp(record.fields.get("tlp") or sources[record.source]["tlp"])


def conclude(
    unification: Unification, members: Sequence[int], rule: Rule, sources: Mapping[str, Mapping[str, Any]]
) -> tuple[Description, Conclusion]:
    observations, edits = unification.observations, unification.edits
    first = observations[members[0]]
    criterion = rule.criterion(first.type) or Criterion()
    edit_of = {node: observations[edits[node]] for node in members if node in edits}
    fields = {
        node: amended(observations[node].fields, edit_of[node].fields if node in edit_of else {})
        for node in members
        if observations[node].type == first.type
    }
    trusted = sorted(fields, key=lambda node: fields[node].get("modified", ""), reverse=True)
    trusted.sort(key=lambda node: sources[observations[node].source]["reliability"])
    trusted.sort(key=lambda node: observations[node].source != criterion.preferred_source)
    preferred = [node for node in trusted if observations[node].source == criterion.preferred_source]

    def statements(node: int) -> list[Observation]:
        if not (edit := edit_of.get(node)):
            return [observations[node]]
        standing = {name: value for name, value in fields[node].items() if name not in edit.fields}
        return [edit, observations[node]._replace(fields=standing)]

    policies = (
        POLICIES | {"confidence": most_trusted} if any("confidence" in fields[n] for n in preferred) else POLICIES
    )
    golden, provenance = consolidate([one for node in trusted for one in statements(node)], policies)
    # An edit can raise a record's marking, and never lower it.
    markings = {
        node: strictest(marking(one, sources) for one in (observations[node], edit_of.get(node)) if one)
        for node in trusted
    }
    half_lives = {node: fields[node].get("half_life", _SHORT_LIVED.get(first.type, _HALF_LIFE)) for node in trusted}
    if len(trusted) > 1:
        tlp = _by_mode(criterion.tlp_mode, markings, preferred, criterion.custom_tlp, TLP_RANK.__getitem__)
        half_life = _by_mode(criterion.half_life_mode, half_lives, preferred, criterion.custom_half_life, int)
        status, owner, reliability = UNIFIED, rule.owning_group, rule.reliability
    else:
        tlp, half_life = markings[trusted[0]], half_lives[trusted[0]]
        status, owner, reliability = STANDALONE, first.source, sources[first.source]["reliability"]
    named = (fields[node].get(name) for name in ("name", "pattern", "source_id") for node in trusted)
    title = next(filter(None, named), first.record_id)[:500]
    group = owner if status == UNIFIED and owner != EVERYONE else None
    observed = interval(golden.get("observed_time", ""))
    return (
        Description(title, sorted({observations[node].source for node in members}), tlp, golden, provenance, group),
        Conclusion(status, owner, reliability, half_life, date.fromordinal(observed.first) if observed else None),
    )


def _by_mode(
    mode: Mode,
    stated: Mapping[int, Value],
    preferred: Sequence[int],
    custom: Value | None,
    rank: Callable[[Value], int],
) -> Value:
    """Where the preferred source is no contributor, the highest."""
    if mode == "custom" and custom:
        return custom
    among = preferred if mode == "preferred" and preferred else stated
    return (min if mode == "lowest" else max)((stated[node] for node in among), key=rank)
