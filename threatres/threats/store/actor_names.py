"""The names that threat feeds give to actors and malware, for resolving incidents."""

from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.store.database import Database, fetch_all
from threatres.threats.model.entity_types import INTRUSION_SET, MALWARE, THREAT_ACTOR

_NAMED = """select e.type = %(malware)s as is_malware, e.title, array_agg(n.name) as names
    from threat_names n join entities e on e.id = n.entity_id
    where e.type = any(%(types)s) and e.tlp = %(clear)s and e.owning_group is null
    group by e.id, e.type, e.title"""


class NamedThreat(NamedTuple):
    is_malware: bool
    title: str
    names: list[str]


def public_threat_names(db: Database) -> list[NamedThreat]:
    """Only those that every reader may see, because a merge shows that two names are one actor."""
    parameters = {"malware": MALWARE, "types": [THREAT_ACTOR, INTRUSION_SET, MALWARE], "clear": Tlp.CLEAR.value}
    return fetch_all(db, NamedThreat, _NAMED, parameters)
