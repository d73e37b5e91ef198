"""What ties a threat entity to others: relationships that sources state, and the names under which groups claim."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threatres.model.entities import DECLINED, DISPUTED, Description, Link
from threatres.model.markings import TLP_RANK, Tlp
from threatres.model.records import Observation
from threatres.normalize.actors import canonical_actor
from threatres.threats.model.entity_types import MALWARE, RELATIONSHIP, THREAT_ACTOR
from threatres.threats.model.names import threat_key

# Snake is a spy group and Hive a router implant, as well as names under which others extort.
_EXTORTS = {
    MALWARE: re.compile("ransom", re.IGNORECASE),
    **dict.fromkeys((THREAT_ACTOR, "intrusion-set"), re.compile("ransom|extort|financially.motivated", re.IGNORECASE)),
}
_SHORTEST_ALIAS = 3
_PINNED, _TITLE, _ALIAS = range(3)


class Entity(NamedTuple):
    id: str
    type: str
    description: Description
    records: list[Observation]
    # Names that a decision pinned to it.
    pinned: list[str]


def stated_links(
    entities: Sequence[Entity], relationships: Sequence[tuple[Observation, Tlp]]
) -> Iterator[tuple[str, Link]]:
    """A link shows to whoever sees both its ends, so a statement that is marked higher than both makes none."""
    # An id means the stating source's own record, if it has one. MISP refers to ATT&CK's objects by their bare UUID.
    by_id: dict[tuple[str | None, str], tuple[Entity, Observation]] = {}
    for entity in entities:
        for record in entity.records:
            if uuid := _uuid(record.fields.get("source_id", "")):
                by_id[record.source, uuid] = by_id[None, uuid] = entity, record
    stated = [
        (
            one,
            tlp,
            one.fields.get("source_ref", ""),
            one.fields.get("relationship_type", ""),
            one.fields.get("target_ref", ""),
        )
        for one, tlp in relationships
    ]
    stated += [
        (one, entity.description.tlp, one.fields.get("source_id", ""), verb, target)
        for entity in entities
        for one in entity.records
        for verb, _, target in (related.rpartition(" ") for related in one.fields.get("related", ()))
    ]
    for statement, tlp, source_ref, verb, target_ref in stated:
        left, right = (
            by_id.get((statement.source, _uuid(ref))) or by_id.get((None, _uuid(ref)))
            for ref in (source_ref, target_ref)
        )
        if not left or not right or left[0] is right[0] or verb in ("", DECLINED, DISPUTED):
            continue
        if TLP_RANK[tlp] <= max(TLP_RANK[end[0].description.tlp] for end in (left, right)):
            records = statement.record_id, right[1].record_id
            evidence = f"{RELATIONSHIP} in record {statement.record_id}"
            yield (
                left[0].type,
                Link(verb, left[0].id, right[0].id, f"stated by {statement.source}", 1, *records, evidence),
            )


def names_of(entities: Sequence[Entity]) -> Iterator[tuple[str, str, str, str | None]]:
    """Entity id, key, name and the claiming group that the name identifies, for each name of each entity."""
    ranked = {entity.id: _ranked_names(entity) for entity in entities}
    claims: dict[tuple[str, str], dict[int, set[str]]] = {}
    for entity in entities:
        if entity.type in _EXTORTS:
            stated = (one.fields.get(name, "") for one in entity.records for name in ("name", "description", "tags"))
            extorts = any(_EXTORTS[entity.type].search(str(value)) for value in stated)
            for name, rank in ranked[entity.id].items():
                if (extorts or rank == _PINNED) and (actor := canonical_actor(name)):
                    claims.setdefault((entity.type, actor), {}).setdefault(rank, set()).add(entity.id)
    for entity in entities:
        for name in ranked[entity.id]:
            by_rank = claims.get((entity.type, actor := canonical_actor(name)), {_ALIAS: set()})
            holders = by_rank[best := min(by_rank)]
            # Several titles can be versions of one family. An alias of several entities identifies none.
            identifies = entity.id in holders and (
                best != _ALIAS or (len(holders) == 1 and len(actor) >= _SHORTEST_ALIAS)
            )
            yield entity.id, threat_key(name), name, actor if identifies else None


def _ranked_names(entity: Entity) -> Mapping[str, int]:
    golden = entity.description.golden
    kinds = ((golden.get("aliases", ()), _ALIAS), (golden.get("name", ()), _TITLE), (entity.pinned, _PINNED))
    return {name: rank for names, rank in kinds for name in names}


def _uuid(reference: str) -> str:
    return reference.rpartition("--")[2]
