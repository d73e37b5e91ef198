"""Finds the events that a piece of text names: by their victim, their actor or their vendor."""

from collections.abc import Mapping

from threatres.incidents.families.rules.recognition import identity_of_supplier, looser_identity
from threatres.incidents.families.store.families import families_of
from threatres.incidents.store.events import Selection
from threatres.incidents.store.name_matching import Relevance, similar_victims, victims_named, victims_with_domain
from threatres.incidents.store.text_search import events_mentioning
from threatres.incidents.vendors.store.lookup import incidents_named, named_members
from threatres.normalize.actors import canonical_actor
from threatres.normalize.domains import label_of, registrable_domain
from threatres.normalize.names import Name, core_tokens, parse_name
from threatres.normalize.vocabulary import spellings
from threatres.store.database import Database, array, column
from threatres.threats.store.threats import actors_named

# A shorter name is similar to too many others.
_SHORTEST_MISSPELT = 4

_OTHER_ACTOR = "(e.actor is null or e.actor <> all(%(named_actors)s::text[]))"
# Each event is in one branch only: by its actor, or else by its victim, or else among the others.
_EVENTS = f"""select e.*, 0 as relevance from events e where e.actor = any(%(named_actors)s::text[])
    union all
    select e.*, least(relevance, case when e.id = any(%(other_events)s::uuid[]) then %(other_relevance)s::int end)
    from unnest(%(victims)s::uuid[], %(relevances)s::int[]) named (victim_id, relevance)
    join events e using (victim_id) where {_OTHER_ACTOR}
    union all
    select e.*, %(other_relevance)s::int from events e
    where e.id = any(%(other_events)s::uuid[]) and e.victim_id <> all(%(victims)s::uuid[]) and {_OTHER_ACTOR}"""


def actor_names(db: Database, text: str) -> list[str]:
    """The values of `events.actor` for this name, and for any threat entity that has it as an alias."""
    own, known_groups = canonical_actor(text), spellings("actor_names")
    # Feeds list a group's successor among its aliases, but each has its own victims.
    return [own, *(actor for actor in actors_named(db, text) if not (own in known_groups and actor in known_groups))]


def named_events(db: Database, text: str, with_family: bool = False) -> Selection:
    """In the order of `Relevance`. When nothing has that name, records that mention it come before similar names."""
    # The text can be a defanged domain or an e-mail address.
    domain = registrable_domain(text.replace("[.]", ".").rpartition("@")[2])
    name = parse_name(label_of(domain) if domain else text)
    actors = _actors_with_events(db, actor_names(db, text))
    victims = victims_with_domain(db, domain) if domain else victims_named(db, name)
    vendor = incidents_named(db, domain or text)
    others = named_members(db, vendor.ids)
    other_relevance = Relevance.VENDOR if vendor.is_exact else Relevance.VENDOR_FIRST_WORDS
    family_ties = _family_ties(db, name, domain, victims) if with_family else {}
    victims = dict.fromkeys(family_ties, int(Relevance.FAMILY)) | victims
    is_named = (
        actors or others or family_ties or any(relevance < Relevance.RUN_TOGETHER for relevance in victims.values())
    )
    approximate = not is_named and len("".join(core_tokens(name.tokens))) >= _SHORTEST_MISSPELT
    if approximate:
        others, other_relevance = _mentioning(db, text), Relevance.EXACT
        distances = dict.fromkeys(victims, 0) or similar_victims(db, name)
        victims = {victim: Relevance.EXACT + 1 + distance for victim, distance in distances.items()}
    parameters: dict[str, object] = {
        "named_actors": actors,
        "victims": array(victims),
        "relevances": array(victims.values()),
        "other_events": array(others),
        "other_relevance": int(other_relevance),
    }
    return Selection(_EVENTS, parameters, approximate, family_ties=family_ties)


def _family_ties(db: Database, name: Name, domain: str, named: Mapping[str, int]) -> dict[str, str]:
    """The family of the text itself, and of the victims that it names best."""
    best = min(named.values(), default=Relevance.EXACT)
    closest = sorted(victim for victim, relevance in named.items() if relevance == best)
    families = families_of(db, [identity_of_supplier([name], filter(None, [domain])), *closest])
    families = families or families_of(db, [looser_identity([name], (), ())])
    relatives = (relative for family in families.values() for relative in family)
    # Of several ties to one victim, the shortest is kept.
    furthest_first = sorted(relatives, key=lambda relative: len(relative.path))[::-1]
    ties = {relative.victim.id: relative.label for relative in furthest_first if relative.victim}
    return {victim: ties[victim] for victim in ties.keys() - closest}


def _mentioning(db: Database, text: str) -> list[str]:
    events = events_mentioning(text)
    return column(db, f"select distinct id from ({events.sql}) e", events.parameters) if events else []


def _actors_with_events(db: Database, actors: list[str]) -> list[str]:
    query = "select name from unnest(%s::text[]) name where exists (select from events where actor = name)"
    return column(db, query, [actors])
