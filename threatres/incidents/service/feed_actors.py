"""Gives the rules the aliases that the store's threat feeds know."""

from threatres.incidents.rules.actor_aliases import FeedActors
from threatres.normalize.actors import canonical_actor
from threatres.store.database import Database
from threatres.threats.store.actor_names import public_threat_names


def feed_actors(db: Database) -> FeedActors:
    """Sorted, so that the result changes only when a name does."""
    threats = public_threat_names(db)
    name_lists = {tuple(sorted(set(map(canonical_actor, threat.names)) - {""})) for threat in threats}
    malware = {canonical_actor(threat.title) for threat in threats if threat.is_malware}
    return FeedActors(sorted(names for names in name_lists if len(names) > 1), sorted(malware))
