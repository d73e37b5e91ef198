"""Finds the victims that have a name or a domain, or one like it, and says how close each is."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from threatres.incidents.store.corrections import decided_names
from threatres.normalize.domains import label_of
from threatres.normalize.names import MIN_KEY_LENGTH, SMALL_WORDS, Name, is_generic, parse_name
from threatres.organisations.store.lookup import listings_with
from threatres.store.database import Database, array, column, snapshot

# The trigram index cannot find a shorter fragment inside a name.
_SHORTEST_FRAGMENT = 3
# A shorter text is inside too many names that are written without spaces.
_SHORTEST_INNER_KEY = 7
# Percentages: how similar a name must be to the text, and how far it may fall behind the most similar one.
_LEAST_SIMILARITY, _MOST_BEHIND_BEST = 78, 8
# Taken off the similarity of a name of which only the start is compared.
_PREFIX_PENALTY = 3
# One typing error changes many of a short name's trigrams and few of a long one's, so the thresholds differ.
_LONG_NAME, _SHORT_NAME_THRESHOLD, _LONG_NAME_THRESHOLD = 14, 0.4, 0.55
_MOST_CANDIDATES = 500
_AND = "and"
_HAS_KEY = """n.name_key collate "C" = any(%(keys)s) or n.alias_keys && %(keys)s::text[]"""
# Most names that have the words spell them as the text does, and `like` finds that much faster than the pattern.
_HAS_PHRASE = "(' ' || n.tokens || ' ' like %(spaced)s or n.tokens ~ %(phrase)s)"


class _Condition(NamedTuple):
    """About a row `n` of `normalized`. An index finds the `candidates`, and `check` decides among them."""

    candidates: str
    check: str = "true"

    def __str__(self) -> str:
        return f"({self.candidates}) and {self.check}"


class Relevance(IntEnum):
    """How an incident answers a search text, best first."""

    EXACT = 0
    # It came through the vendor that has this name.
    VENDOR = 1
    FIRST_WORDS = 2
    PHRASE = 3
    ANY_ORDER = 4
    # It came through a vendor whose name starts with these words.
    VENDOR_FIRST_WORDS = 5
    # The name is written without spaces, so the text may be its words or only look like them.
    RUN_TOGETHER = 6
    # Only when the search asks for the family.
    FAMILY = 7


def victims_named(db: Database, name: Name) -> dict[str, int]:
    """Victims with a record that has this name, or its words. `Change` is not found in `Exchange`."""
    if not name.key:
        return {}
    words = [word for word in name.tokens if word not in SMALL_WORDS]
    conditions = {
        Relevance.EXACT: _Condition(_HAS_KEY),
        Relevance.FIRST_WORDS: _starts_with(name.tokens),
    }
    if len(name.key) >= _SHORTEST_FRAGMENT:
        conditions[Relevance.PHRASE] = _Condition("n.name_key like %(inside)s", _HAS_PHRASE)
    # Initials and repeated words, as in `H&M` and `Tarn & Tarn`, mean something only in their order.
    if 1 < len(words) == len(set(words)) and min(map(len, words)) > 1 and max(map(len, words)) >= _SHORTEST_FRAGMENT:
        fragments = " and ".join(f"n.name_key like %(word{number})s" for number in range(len(words)))
        conditions[Relevance.ANY_ORDER] = _Condition(fragments, "n.tokens ~ all(%(whole_words)s)")
    if len("".join(words)) >= MIN_KEY_LENGTH:
        is_distinct = Relevance.ANY_ORDER in conditions and len(name.key) >= _SHORTEST_INNER_KEY
        place = "inside" if is_distinct else "prefix"
        conditions[Relevance.RUN_TOGETHER] = _Condition(
            f"n.name_key like %({place})s", "(n.is_address or strpos(n.tokens, ' ') = 0)"
        )
    parameters: dict[str, object] = {
        **_word_parameters(name.tokens),
        "masked": name.masked,
        "prefix": f"{name.key}%",
        "inside": f"%{name.key}%",
        "phrase": f"(^| ){_as_words(name.key)}",
        "spaced": f"% {' '.join(name.tokens)} %",
        "whole_words": [f"(^| ){word}s?( |$)" for word in words],
        **{f"word{number}": f"%{word}%" for number, word in enumerate(words)},
    }
    cases = " ".join(f"when {condition} then {relevance}" for relevance, condition in conditions.items())
    candidates = " or ".join(condition.candidates for condition in conditions.values())
    # `offset 0` has each candidate checked only once.
    records = f"""select record_id,
            case when split_part(domain, '.', 1) = any(%(keys)s) then {Relevance.EXACT} else relevance end
        from (select n.record_id, n.domain, case {cases} end as relevance from normalized n
            where ({candidates}) and (%(masked)s or not n.masked) offset 0) checked
        where relevance is not null"""
    decided = [found.record_id for found in decided_names(db) if found.name.key == name.key]
    records += f" union all select unnest(%(decided)s::uuid[]), {Relevance.EXACT}"
    return _victims_of(db, records, parameters | {"decided": array(decided)})


def victims_with_domain(db: Database, domain: str) -> dict[str, int]:
    """Most records give no domain, so also find the name that it spells, and those that records or lists give it."""
    label = label_of(domain)
    query = "select distinct tokens from normalized where domain = %s and not (is_address or masked or descriptive)"
    given_with = [tokens.split() for tokens in column(db, query, [domain])]
    given_with += [parse_name(listed.listing.name).tokens for listed in listings_with(db, [domain])]
    given_keys = ["".join(tokens) for tokens in given_with if not is_generic(tokens)]
    same = f"n.domain = %(domain)s or ({_HAS_KEY}) and not n.masked"
    # A longer name that has a domain of its own is of another organisation.
    longer = f"{_starts_with([label])} and n.domain is null"
    is_distinct = len(label) >= _SHORTEST_FRAGMENT and not is_generic([label])
    records = f"""select n.record_id, case when {same} then {Relevance.EXACT} else {Relevance.FIRST_WORDS} end
        from normalized n where {same} or {longer if is_distinct else "false"}"""
    return _victims_of(db, records, _word_parameters([label], given_keys) | {"domain": domain})


def similar_victims(db: Database, name: Name) -> dict[str, int]:
    """Victims with a shorter or a misspelt form of the name, each with its distance from it in percent."""
    return _named_by_first_words(db, name) | _spelled_similarly(db, name)


def _starts_with(words: Sequence[str]) -> _Condition:
    """With `like any`, each spelling would be a slow search of the trigram index instead of a range of the keys."""
    ranges = (f'n.name_key collate "C" like %(start{number})s' for number in range(len(_spellings(words))))
    return _Condition(" or ".join(ranges), "n.tokens ~ %(first_words)s")


def _word_parameters(words: Sequence[str], other_keys: Sequence[str] = ()) -> dict[str, object]:
    """The parameters of `_HAS_KEY` and `_starts_with`."""
    keys = _spellings(words)
    return {
        "keys": [*keys, *other_keys],
        **{f"start{number}": f"{key}%" for number, key in enumerate(keys)},
        "first_words": f"^{_as_words(keys[0])}",
    }


def _spellings(words: Sequence[str]) -> list[str]:
    """A name's keys with and without its `and`, which a domain drops: `K&V` is `kv`, and `kv` can be `K&V`."""
    key = "".join(words)
    if len(words) > 1:
        return [key, "".join(word for word in words if word != _AND)]
    return [key, *(f"{key[:cut]}{_AND}{key[cut:]}" for cut in range(1, len(key)))]


def _as_words(key: str) -> str:
    """A pattern for the key up to the end of a word, however it is spaced: `kvtools` fits `k and v tools`."""
    return f"( {_AND} | )?".join(key) + "( |$)"


def _named_by_first_words(db: Database, name: Name) -> dict[str, int]:
    """Catalogues often give only the first words of a supplier's long legal name."""
    starts = (name.tokens[:length] for length in range(1, len(name.tokens)))
    keys = ["".join(start) for start in starts if not is_generic(start)]
    records = f"select record_id, {100 - _LEAST_SIMILARITY} from normalized where name_key like any(%(keys)s)"
    return _victims_of(db, records, {"keys": keys})


def _spelled_similarly(db: Database, name: Name) -> dict[str, int]:
    """The trigram index finds candidates, and their edit distance to the name decides among them."""
    from rapidfuzz.fuzz import ratio

    key = name.key
    # A single word may be only the start of a name.
    measure, operator = ("word_similarity", "<%%") if len(name.tokens) == 1 else ("similarity", "%%")
    threshold = _SHORT_NAME_THRESHOLD if len(key) < _LONG_NAME else _LONG_NAME_THRESHOLD
    with snapshot(db):
        db.execute("select set_config(%s, %s, true)", [f"pg_trgm.{measure}_threshold", str(threshold)])
        candidates = db.execute(
            f"""select record_id, name_key from normalized where %(key)s {operator} name_key and not masked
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


def _victims_of(db: Database, records: str, parameters: Mapping[str, object]) -> dict[str, int]:
    """Victim id to its best relevance, from a query for record ids with their relevance."""
    query = f"""select m.entity_id, min(r.relevance) from ({records}) r (record_id, relevance)
        join members m on m.record_id = r.record_id and m.entity_type = 'victim' group by 1"""
    return dict(db.execute(query, parameters).fetchall())
