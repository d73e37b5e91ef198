"""Which events a piece of text names: by a victim's spellings, aliases and domains, or by actor."""

from typing import Any, NamedTuple

from threatres.incidents.model.filters import EventFilter
from threatres.normalize.actors import canonical_actor
from threatres.normalize.domains import label_of, registrable_domain
from threatres.normalize.names import SMALL_WORDS, Name, is_generic, parse_name
from threatres.store.database import Database, array, column, snapshot
from threatres.threats.store.threats import actors_named

# Trigrams cannot find a shorter fragment inside a name, and a shorter name is like too many others.
_SHORTEST_FRAGMENT, _SHORTEST_MISSPELT = 3, 4
# Percentages: how like the text a name must be, and how far it may fall behind the likest.
_LEAST_LIKENESS, _BEHIND_THE_LIKEST = 78, 8
_EVENTS = """select e.*, 0 as relevance from events e where e.actor = any(%(named_actors)s::text[])
    union all
    select e.*, named.relevance from unnest(%(victims)s::uuid[], %(relevances)s::int[]) named (victim_id, relevance)
    join events e using (victim_id) where e.actor is null or e.actor <> all(%(named_actors)s::text[])"""


class Named(NamedTuple):
    sql: str
    parameters: dict[str, Any]
    approximate: bool


def actor_names(db: Database, text: str, wanted: EventFilter) -> list[str]:
    """What `events.actor` can hold for this name, or for a threat entity that has it as an alias."""
    return [canonical_actor(text), *actors_named(db, text, wanted.clearance, wanted.groups)]


def named_events(db: Database, wanted: EventFilter, hidden: list[str]) -> Named:
    """Relevance is 0 for the very name, domain or actor, 1 for a name that starts so, and 2 for one that holds it."""
    text = wanted.text
    # A defanged domain, or an e-mail address.
    domain = registrable_domain(text.replace("[.]", ".").rpartition("@")[2])
    name = parse_name(domain or text)
    actors = _with_claims(db, actor_names(db, text, wanted), hidden)
    victims = _victims(db, *_holding(name, domain), hidden)
    approximate = not (actors or victims) and len(name.key) >= _SHORTEST_MISSPELT
    if approximate:
        name = parse_name(label_of(domain)) if domain else name
        victims = _victims(db, *_shortened(name), hidden) | _resembling(db, name, hidden)
    parameters = {"named_actors": actors, "victims": array(victims), "relevances": array(victims.values())}
    return Named(_EVENTS, parameters, approximate)


def _with_claims(db: Database, actors: list[str], hidden: list[str]) -> list[str]:
    query = """select name from unnest(%s::text[]) name
        where exists (select from events where actor = name and not sources && %s::text[])"""
    return column(db, query, [actors, hidden])


def _holding(name: Name, domain: str) -> tuple[str, dict[str, Any]]:
    """Records that have this name or domain, and those that loosely do."""
    key = name.key or None
    parameters = {"key": key, "prefix": key and f"{key}%", "domain": domain or None}
    exact = "n.name_key like %(key)s or n.alias_keys @> array[%(key)s::text] or n.domain = %(domain)s"
    if domain:
        loose, parameters["label"] = "n.name_key like %(label)s", label_of(domain)
    elif len(name.key) > _SHORTEST_FRAGMENT and max(map(len, name.tokens)) >= _SHORTEST_FRAGMENT:
        words = {f"word{at}": f"%{word}%" for at, word in enumerate(name.tokens) if word not in SMALL_WORDS}
        loose = " and ".join(f"n.name_key like %({word})s" for word in words) or "false"
        parameters |= words
    else:
        # "HP" starts "HP Enterprise", and not "HPC Clinic".
        loose = "n.name_key like %(prefix)s and n.tokens like %(first_words)s"
        parameters["first_words"] = f"{' '.join(name.tokens)} %"
    records = f"""select n.record_id, case when {exact} or split_part(n.domain, '.', 1) = %(key)s then 0
            when n.name_key like %(prefix)s then 1 else 2 end
        from normalized n where {exact} or {loose}"""
    return records, parameters


def _shortened(name: Name) -> tuple[str, dict[str, Any]]:
    """Records named by the first words alone, as a supplier's long legal name often is."""
    starts = (name.tokens[:length] for length in range(1, len(name.tokens)))
    keys = ["".join(start) for start in starts if not is_generic(start)]
    return f"select record_id, {100 - _LEAST_LIKENESS} from normalized where name_key like any(%(keys)s)", {
        "keys": keys
    }


def _resembling(db: Database, name: Name, hidden: list[str]) -> dict[str, int]:
    """Trigrams offer candidates, and the edit distance picks among them."""
    from rapidfuzz.fuzz import ratio

    key = name.key
    # One word may be only the start of a name. One slip spoils much of a short text, and little of a long one.
    measure, operator = ("word_similarity", "<%%") if len(name.tokens) == 1 else ("similarity", "%%")
    with snapshot(db):
        db.execute(
            "select set_config(%s, %s, true)", [f"pg_trgm.{measure}_threshold", "0.4" if len(key) < 14 else "0.55"]
        )
        candidates = db.execute(
            f"""select n.record_id, n.name_key from normalized n {_visible("n.seq", hidden)}
            where %(key)s {operator} n.name_key order by {measure}(%(key)s, n.name_key) desc, n.seq limit 500""",
            {"key": key, "hidden": hidden},
        ).fetchall()
    likeness = {record: max(ratio(key, other), ratio(key, other[: len(key)]) - 3) for record, other in candidates}
    least = max(_LEAST_LIKENESS, max(likeness.values(), default=0) - _BEHIND_THE_LIKEST)
    kept = {record: round(100 - percent) for record, percent in likeness.items() if percent >= least}
    records = "select * from unnest(%(records)s::uuid[], %(distances)s::int[])"
    return _victims(db, records, {"records": array(kept), "distances": array(kept.values())}, hidden)


def _victims(db: Database, records: str, parameters: dict[str, Any], hidden: list[str]) -> dict[str, int]:
    query = f"""select m.entity_id, min(r.relevance) from ({records}) r (record_id, relevance)
        join members m on m.record_id = r.record_id and m.entity_type = 'victim' {_visible("m.observation", hidden)}
        group by 1"""
    return dict(db.execute(query, parameters | {"hidden": hidden}).fetchall())


def _visible(seq: str, hidden: list[str]) -> str:
    """A spelling that only a hidden record gives finds nothing."""
    return f"join observations o on o.seq = {seq} and o.source <> all(%(hidden)s::text[])" if hidden else ""
