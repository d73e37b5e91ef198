"""Stores a person's correction of the values of a victim or an incident. It shows after `apply`."""

from collections.abc import Iterable

from threatres.incidents.model.corrections import CORRECTABLE, as_decided, read_values
from threatres.incidents.store.corrections import record_to_follow
from threatres.model.decisions import Decider, Decision, Verdict
from threatres.model.entities import EVENT, VICTIM
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.ids import parse_id
from threatres.resolution.store import decisions
from threatres.resolution.store.records import current_id
from threatres.review.service.decide import Action, store_action
from threatres.store.database import Database


def correct(db: Database, id: str, typed: Iterable[tuple[str, str]], decider: Decider) -> Action:
    """`typed` has pairs of a field and its text. A record's id stands for its incident, and a name is its victim's."""
    if not (values := read_values(typed)):
        raise Refusal("name a field and its value")
    if not (found := decisions.entities_holding(db, current_id(db, parse_id(id)))):
        raise NotFound(f"no entity has or holds the id {id}")
    entity = found[0]
    if entity.type not in CORRECTABLE:
        raise Refusal(
            "only a victim or an incident can be corrected; for a threat entity, use `threatres entities edit`"
        )
    if entity.type == VICTIM and (of_incident := values.keys() - CORRECTABLE[VICTIM]):
        raise Refusal(f"{min(of_incident)} belongs to an incident; `threatres show {entity.id}` lists their ids")
    record = record_to_follow(db, entity.id)
    decided = []
    for field, value in values.items():
        entity_type = EVENT if entity.type == EVENT and field in CORRECTABLE[EVENT] else VICTIM
        decided.append(Decision(entity_type, Verdict.CORRECTED, record, value=as_decided(field, value)))
    return store_action(db, INCIDENTS, decider, decided)
