"""Finds the events that a piece of text names: by their victim, their actor or their vendor."""

from threatres.incidents.store.events import Selection
from threatres.incidents.store.text_search import events_mentioning
from threatres.incidents.vendors.store.lookup import incidents_named, named_members
from threatres.normalize.actors import canonical_actor
from threatres.normalize.domains import label_of, registrable_domain
from threatres.normalize.names import SMALL_WORDS, Name, is_generic, parse_name
from threatres.store.database import Database, array, column, snapshot
from threatres.threats.store.threats import actors_named

# The trigram index cannot find a shorter fragment inside a name.
_SHORTEST_FRAGMENT = 3
# A shorter name is similar to too many others.
_SHORTEST_MISSPELT = 4
# Percentages: how similar a name must be to the text, and how far it may fall behind the most similar one.
_LEAST_SIMILARITY, _MOST_BEHIND_BEST = 78, 8
# Taken off the similarity of a name of which only the start is compared.
_PREFIX_PENALTY = 3
# One typing error changes many of a short name's trigrams and few of a long one's, so the thresholds differ.
_LONG_NAME, _SHORT_NAME_THRESHOLD, _LONG_NAME_THRESHOLD = 14, 0.4, 0.55
_MOST_CANDIDATES = 500

# Relevance, best first. When no name holds the text, mentions of it are `_EXACT` and similar names follow.
_EXACT, _VENDOR, _PREFIX, _CONTAINED, _VENDOR_PREFIX = range(5)

_EVENTS = """select e.*, 0 as relevance from events e where e.actor = any(%(named_actors)s::text[])
    union all
    select e.*, named.relevance from (
        select id, min(relevance) as relevance from (
            select e.id, relevance from unnest(%(victims)s::uuid[], %(relevances)s::int[]) named (victim_id, relevance)
            join events e using (victim_id)
            union all select unnest(%(other_events)s::uuid[]), %(other_relevance)s
        ) found group by id
    ) named join events e using (id) where e.actor is null or e.actor <> all(%(named_actors)s::text[])"""


def actor_names(db: Database, text: str) -> list[str]:
    """The values of `events.actor` for this name, and for any threat entity that has it as an alias."""
    return [canonical_actor(text), *actors_named(db, text)]


def named_events(db: Database, text: str) -> Selection:
    """The exact name, domain or actor comes first, then what came through that vendor, then longer names."""
    # The text can be a defanged domain or an e-mail address.
    domain = registrable_domain(text.replace("[.]", ".").rpartition("@")[2])
    name = parse_name(domain or text)
    actors = _actors_with_events(db, actor_names(db, text))
    victims = _victims_containing(db, name, domain)
    vendor = incidents_named(db, domain or text)
    others, other_relevance = named_members(db, vendor.ids), _VENDOR if vendor.is_exact else _VENDOR_PREFIX
    approximate = not (actors or victims or others) and len(name.key) >= _SHORTEST_MISSPELT
    if approximate:
        others, other_relevance = _mentioning(db, text), _EXACT
        name = parse_name(label_of(domain)) if domain else name
        similar = _victims_named_by_first_words(db, name) | _victims_spelled_similarly(db, name)
        victims = {victim: _EXACT + 1 + distance for victim, distance in similar.items()}
    parameters: dict[str, object] = {
        "named_actors": actors,
        "victims": array(victims),
        "relevances": array(victims.values()),
        "other_events": array(others),
        "other_relevance": other_relevance,
    }
    return Selection(_EVENTS, parameters, approximate)


def _mentioning(db: Database, text: str) -> list[str]:
    events = events_mentioning(text)
    return column(db, f"select distinct id from ({events.sql}) e", events.parameters) if events else []


def _actors_with_events(db: Database, actors: list[str]) -> list[str]:
    query = "select name from unnest(%s::text[]) name where exists (select from events where actor = name)"
    return column(db, query, [actors])


def _victims_containing(db: Database, name: Name, domain: str) -> dict[str, int]:
    """Victims with a record that has this name or domain, or whose name contains every word of it."""
    key = name.key or None
    parameters: dict[str, object] = {"key": key, "prefix": key and f"{key}%", "domain": domain or None}
    exact = "n.name_key like %(key)s or n.alias_keys @> array[%(key)s::text] or n.domain = %(domain)s"
    if domain:
        loose, parameters["label"] = "n.name_key like %(label)s", label_of(domain)
    elif len(name.key) > _SHORTEST_FRAGMENT and max(map(len, name.tokens)) >= _SHORTEST_FRAGMENT:
        words = {f"word{number}": f"%{word}%" for number, word in enumerate(name.tokens) if word not in SMALL_WORDS}
        loose = " and ".join(f"n.name_key like %({word})s" for word in words) or "false"
        parameters |= words
    else:
        # A short text must match whole words: "HP" finds "HP Enterprise", and not "HPC Clinic".
        loose = "n.name_key like %(prefix)s and n.tokens like %(first_words)s"
        parameters["first_words"] = f"{' '.join(name.tokens)} %"
    records = f"""select n.record_id, case when {exact} or split_part(n.domain, '.', 1) = %(key)s then {_EXACT}
            when n.name_key like %(prefix)s then {_PREFIX} else {_CONTAINED} end
        from normalized n where {exact} or {loose}"""
    return _victims_of(db, records, parameters)


def _victims_named_by_first_words(db: Database, name: Name) -> dict[str, int]:
    """Catalogues often give only the first words of a supplier's long legal name."""
    starts = (name.tokens[:length] for length in range(1, len(name.tokens)))
    keys = ["".join(start) for start in starts if not is_generic(start)]
    records = f"select record_id, {100 - _LEAST_SIMILARITY} from normalized where name_key like any(%(keys)s)"
    return _victims_of(db, records, {"keys": keys})


def _victims_spelled_similarly(db: Database, name: Name) -> dict[str, int]:
    """The trigram index finds candidates, and their edit distance to the name decides among them."""
    from rapidfuzz.fuzz import ratio

    key = name.key
    # A single word may be only the start of a name.
    measure, operator = ("word_similarity", "<%%") if len(name.tokens) == 1 else ("similarity", "%%")
    threshold = _SHORT_NAME_THRESHOLD if len(key) < _LONG_NAME else _LONG_NAME_THRESHOLD
    with snapshot(db):
        db.execute("select set_config(%s, %s, true)", [f"pg_trgm.{measure}_threshold", str(threshold)])
        candidates = db.execute(
            f"""select record_id, name_key from normalized where %(key)s {operator} name_key
            order by {measure}(%(key)s, name_key) desc, seq limit {_MOST_CANDIDATES}""",
            {"key": key},
        ).fetchall()
    similarity = {
        record_id: max(ratio(key, other), ratio(key, other[: len(key)]) - _PREFIX_PENALTY)
        for record_id, other in candidates
    }
    least = max(_LEAST_SIMILARITY, max(similarity.values(), default=0) - _MOST_BEHIND_BEST)
    distances = {record_id: round(100 - percent) for record_id, percent in similarity.items() if percent >= least}
    records = "select * from unnest(%(records)s::uuid[], %(distances)s::int[])"
    return _victims_of(db, records, {"records": array(distances), "distances": array(distances.values())})


def _victims_of(db: Database, records: str, parameters: dict[str, object]) -> dict[str, int]:
    """Victim id to its best relevance, from a query for record ids with their relevance."""
    query = f"""select m.entity_id, min(r.relevance) from ({records}) r (record_id, relevance)
        join members m on m.record_id = r.record_id and m.entity_type = 'victim' group by 1"""
    return dict(db.execute(query, parameters).fetchall())
