"""The groups that incidents are counted under. Each is what a search for that group finds, with all its aliases."""

from typing import NamedTuple

from threatres.incidents.store.tallies import tally
from threatres.store.database import Database
from threatres.threats.store.threats import actors_by_name


class ActorGroup(NamedTuple):
    # The one of its `actors` that has the most incidents, and that one's name as people write it.
    key: str
    name: str
    actors: frozenset[str]
    events: int


def actor_groups(db: Database) -> list[ActorGroup]:
    """With the most incidents first. Two overlap when the threat feeds give one alias to both."""
    query = f"""select value, min(label), sum(events)::int from ({tally(db, "actor")}) t where value is not null
        group by value order by 3 desc, value"""
    rows = db.execute(query).fetchall()
    events = {actor: count for actor, _, count in rows}
    aliases = actors_by_name(db, events)
    groups: dict[frozenset[str], ActorGroup] = {}
    for actor, name, _ in rows:
        actors = frozenset(events.keys() & {actor, *aliases[actor]})
        groups.setdefault(actors, ActorGroup(actor, name, actors, sum(events[member] for member in actors)))
    return sorted(groups.values(), key=lambda group: -group.events)
