"""Lists the names of threat entities, and works out which of them are the actors of incidents."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from threatres.model.ids import make_id
from threatres.normalize.actors import canonical_actor
from threatres.normalize.vocabulary import any_pattern
from threatres.threats.model.entity_types import INTRUSION_SET, MALWARE, THREAT_ACTOR
from threatres.threats.model.names import threat_key
from threatres.threats.rules.descriptions import PublishedThreat
from threatres.threats.rules.ransomware import RANSOM

# Unrelated threats share names with extortion groups: Snake is also a spy group, and Hive a router implant.
# So an entity can be a claiming group only if its own text speaks of extortion.
_ACTOR_EXTORTION = re.compile(any_pattern("extortion_terms"), re.IGNORECASE)
_EXTORTION = {
    THREAT_ACTOR: _ACTOR_EXTORTION,
    INTRUSION_SET: _ACTOR_EXTORTION,
    MALWARE: RANSOM,
}
_MIN_ALIAS_LENGTH = 3


class _NameRank(IntEnum):
    """When several entities have a group's name, those with the lowest rank are that group."""

    PINNED = 0
    TITLE = 1
    ALIAS = 2


class ThreatName(NamedTuple):
    """A row of `threat_names`."""

    id: str
    entity_id: str
    key: str
    name: str
    # The group that the name identifies, as `events.actor` spells it.
    actor: str | None
    # If not, the name is tied to incidents only while no leak site goes by it.
    may_claim: bool


# By entity type and group, then by rank: the ids of the entities that have the group's name.
_Candidates = dict[tuple[str, str], dict[_NameRank, set[str]]]


def threat_names(threats: Sequence[PublishedThreat]) -> Iterator[ThreatName]:
    extortionists: _Candidates = {}
    others: _Candidates = {}
    for threat in threats:
        if threat.type in _EXTORTION:
            extorts = _speaks_of_extortion(threat)
            for name, rank in _ranked_names(threat).items():
                may_claim = extorts or rank is _NameRank.PINNED
                if (may_claim or threat.type != MALWARE) and (actor := canonical_actor(name)):
                    candidates = extortionists if may_claim else others
                    candidates.setdefault((threat.type, actor), {}).setdefault(rank, set()).add(threat.id)
    extorting = {actor for _, actor in extortionists}
    for threat in threats:
        for name in _ranked_names(threat):
            actor = canonical_actor(name)
            by_rank = (extortionists if actor in extorting else others).get((threat.type, actor))
            is_group = by_rank and threat.id in _identified(actor, by_rank)
            name_id = make_id("name", f"{threat.id}:{name}")
            yield ThreatName(
                name_id, threat.id, threat_key(name), name, actor if is_group else None, actor in extorting
            )


def _identified(actor: str, by_rank: dict[_NameRank, set[str]]) -> set[str]:
    """Several entities can share a title, as versions of one family do. A shared or short alias identifies none."""
    rank = min(by_rank)
    if rank is _NameRank.ALIAS and (len(by_rank[rank]) > 1 or len(actor) < _MIN_ALIAS_LENGTH):
        return set()
    return by_rank[rank]


def _speaks_of_extortion(threat: PublishedThreat) -> bool:
    stated = (record.fields.get(name, "") for record in threat.records for name in ("name", "description", "tags"))
    return any(_EXTORTION[threat.type].search(str(value)) for value in stated)


def _ranked_names(threat: PublishedThreat) -> dict[str, _NameRank]:
    golden = threat.description.golden
    return {
        **dict.fromkeys(golden.get("aliases", ()), _NameRank.ALIAS),
        **dict.fromkeys(golden.get("name", ()), _NameRank.TITLE),
        **dict.fromkeys(threat.pinned_names, _NameRank.PINNED),
    }
