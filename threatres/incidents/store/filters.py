"""The event filter as SQL."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, get_args

from threatres.incidents.model.filters import Confidence, EventFilter, EventKind
from threatres.incidents.store.name_search import actor_names, named_events
from threatres.model.errors import Refusal
from threatres.normalize.places import country_code
from threatres.normalize.sectors import canonical_sector
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, column, value

# `repeat_victim` and `possibly_recycled` tell of an earlier event, so they need one that the reader may see.
_EARLIER = """exists (select from events p where p.victim_id = e.victim_id and p.id <> e.id and p.date <= e.date
    and not p.sources && %(hidden)s::text[] {})"""
_REPEAT = f"(e.repeat_victim and (%(all_visible)s or {_EARLIER.format('')}))"
_RECYCLED = f"(e.possibly_recycled and (%(all_visible)s or {_EARLIER.format('and p.actor <> e.actor')}))"
_LAST_DAY = """e.date + case e.date_precision when 'year' then interval '1 year -1 day'
    when 'month' then interval '1 month -1 day' else interval '0' end"""

# The date of a row of `events` or `normalized` as ISO text, no more exact than its precision.
AT_PRECISION = "left({0}.date::text, case {0}.date_precision when 'year' then 4 when 'month' then 7 else 10 end)"
ORDER = "relevance, date desc nulls last, id"


class Selection(NamedTuple):
    """`sql` selects the matching rows of `events`, each with its `relevance` (0 is best), in no order."""

    sql: str
    parameters: dict[str, Any]
    # No name holds the text, so these are similar spellings.
    approximate: bool = False


def select_events(db: Database, wanted: EventFilter) -> Selection:
    """Raises a Refusal for a value that can match nothing, since an empty result would read as good news."""
    hidden = hidden_sources(db, wanted.clearance)
    conditions = ["not e.sources && %(hidden)s::text[]"] if hidden else ["true"]
    parameters: dict[str, Any] = {"hidden": hidden, "all_visible": not hidden, "clearance": wanted.clearance.value}
    for name, condition, given in _conditions(db, wanted, hidden):
        if given not in (None, []):
            conditions.append(condition)
            parameters[name] = given
    if not wanted.text.strip():
        return Selection(f"select e.*, 0 as relevance from events e where {' and '.join(conditions)}", parameters)
    named = named_events(db, wanted, hidden)
    query = f"select * from ({named.sql}) e where {' and '.join(conditions)}"
    return Selection(query, parameters | named.parameters, named.approximate)


def described(events: str) -> str:
    """A query for events as they are shown, from a selection's `sql` or a page of it. It has no order."""
    # A victim's title may come from a hidden record; the event's own cannot.
    return f"""select e.id, e.victim_id,
            case when v.sources && %(hidden)s::text[] then own.title else v.title end as victim,
            e.date, e.date_precision, e.date_meaning, e.actor, e.country, e.sector, e.sources, e.kinds, e.records,
            e.independent_sources, e.confidence, {_REPEAT} as repeat_victim, {_RECYCLED} as possibly_recycled,
            own.tlp, own.changed_at, e.relevance
        from ({events}) e join entities own on own.id = e.id join entities v on v.id = e.victim_id"""


def _conditions(db: Database, wanted: EventFilter, hidden: list[str]) -> list[tuple[str, str, Any]]:
    sources = column(db, "select name from sources where name <> all(%s) order by 1", [hidden]) if wanted.source else []
    lists = column(db, "select name from watchlists order by 1") if wanted.watchlist else []
    watched = """e.victim_id in (
        select victim_id from watchlist_matches where watchlist = any(%(lists)s) and tlp <= %(clearance)s::tlp)"""
    changed = "e.id in (select id from entities where type = 'event' and changed_at > %(changed_since)s)"
    return [
        ("since", f"e.date >= date_trunc('year', %(since)s::date)::date and {_LAST_DAY} >= %(since)s", wanted.since),
        ("until", "e.date <= %(until)s", wanted.until),
        (
            "actors",
            "e.actor = any(%(actors)s)",
            [name for one in wanted.actor for name in actor_names(db, one, wanted)],
        ),
        ("sources", "e.sources && %(sources)s::text[]", _among("source", wanted.source, sources)),
        ("kinds", "e.kinds && %(kinds)s::text[]", _among("kind", wanted.kind, get_args(EventKind))),
        ("countries", "e.country = any(%(countries)s)", [_country(one) for one in wanted.country]),
        ("sectors", "lower(e.sector) = any(%(sectors)s)", [_sector(db, one, hidden) for one in wanted.sector]),
        ("bands", "e.confidence = any(%(bands)s)", _among("confidence", wanted.confidence, get_args(Confidence))),
        ("repeat", f"{_REPEAT} = %(repeat)s", wanted.repeat_victim),
        ("lists", watched, _among("watchlist", wanted.watchlist, lists)),
        ("changed_since", changed, wanted.changed_since),
    ]


def _among(what: str, given: Iterable[str], known: Collection[str]) -> list[str]:
    spelled = {name.lower(): name for name in known}
    try:
        return [one if one in known else spelled[one.strip().lower()] for one in given]
    except KeyError as unknown:
        raise Refusal(f"no {what} {unknown}; choose from {', '.join(known) or 'none so far'}") from None


def _sector(db: Database, text: str, hidden: list[str]) -> str:
    stated = "select lower(sector) from events where lower(sector) = lower(%s) and not sources && %s::text[] limit 1"
    if sector := value(db, stated, [canonical_sector(text), hidden]):
        return str(sector)
    common = """select sector from events where sector is not null and not sources && %s::text[]
        group by 1 order by count(*) desc, 1 limit 12"""
    known = ", ".join(column(db, common, [hidden])) or "none so far"
    raise Refusal(f"no incident has the sector {text[:80]!r}; the most common are {known}")


def _country(text: str) -> str:
    if code := country_code(text):
        return code
    raise Refusal(f"no country {text!r}; give an ISO 3166 code or an English name")
