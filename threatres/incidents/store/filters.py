"""The event filter as SQL."""

from collections.abc import Collection, Iterable

from threatres.incidents.model.declarations import EventField
from threatres.incidents.model.filters import EVENT_FILTERS, EventFilter, FieldFilter
from threatres.incidents.store.events import Selection, field_sql
from threatres.incidents.store.name_search import actor_names, named_events
from threatres.model.errors import Refusal
from threatres.normalize.places import country_code
from threatres.store.database import Database, column, value

SEARCH_ORDER = "relevance, date desc nulls last, id"

_LAST_DAY = """e.date + case e.date_precision when 'year' then interval '1 year -1 day'
    when 'month' then interval '1 month -1 day' else interval '0' end"""
# The filters that need more than a comparison with their field.
_OWN_CONDITIONS = {
    # An event that is dated only to a month or a year matches if any of its days does.
    "since": f"e.date >= date_trunc('year', %(since)s::date)::date and {_LAST_DAY} >= %(since)s",
    "changed_since": "e.id in (select id from entities where type = 'event' and changed_at > %(changed_since)s)",
    "watchlist": "e.victim_id in (select victim_id from watchlist_matches where watchlist = any(%(watchlist)s))",
}
_MOST_SUGGESTIONS = 12
_LONGEST_QUOTE = 80


def select_events(db: Database, wanted: EventFilter) -> Selection:
    """Raises a Refusal for a value that can match nothing, since an empty result would look like good news."""
    conditions = ["true"]
    parameters: dict[str, object] = {}
    for name, given in wanted.values.items():
        declared = EVENT_FILTERS[name]
        if not isinstance(given, tuple):
            condition, parameters[name] = f"{field_sql(declared.field)} {declared.option.operator} %({name})s", given
        elif (exact := _exact_values(db, declared, given)) is not None:
            condition, parameters[name] = _is_any_of(declared.field, name), exact
        else:
            condition = _is_any_in_lower_case(declared.field, name)
            parameters[name] = [_stored_value(db, declared, text) for text in given]
        conditions.append(_OWN_CONDITIONS.get(name, condition))
    if not wanted.text.strip():
        return Selection(f"select e.*, 0 as relevance from events e where {' and '.join(conditions)}", parameters)
    named = named_events(db, wanted.text)
    query = f"select * from ({named.sql}) e where {' and '.join(conditions)}"
    return Selection(query, parameters | named.parameters, named.approximate)


def values_of(field: EventField) -> str:
    """A `from` clause with a row for each `value` that each event `e` has in this field."""
    if field.is_list:
        return f"events e, unnest({field_sql(field)}) value"
    return f"events e, lateral (select {field_sql(field)} as value) field"


def _is_any_of(field: EventField, parameter: str) -> str:
    if field.is_list:
        return f"{field_sql(field)} && %({parameter})s::text[]"
    return f"{field_sql(field)} = any(%({parameter})s)"


def _is_any_in_lower_case(field: EventField, parameter: str) -> str:
    if field.is_list:
        return f"exists (select from unnest({field_sql(field)}) item where lower(item) = any(%({parameter})s))"
    return f"lower({field_sql(field)}) = any(%({parameter})s)"


def _exact_values(db: Database, declared: FieldFilter, texts: Iterable[str]) -> list[str] | None:
    """What the user typed, as the store spells it. None for a field of free text, which has no known spellings."""
    name = declared.option.name
    match name:
        case "actor":
            return [actor for text in texts for actor in actor_names(db, text)]
        case "country":
            return [_country(text) for text in texts]
        case "source":
            return _among(name, texts, column(db, "select name from sources order by 1"))
        case "watchlist":
            return _among(name, texts, column(db, "select name from watchlists order by 1"))
    return _among(name, texts, declared.field.choices) if declared.field.choices else None


def _among(what: str, texts: Iterable[str], known: Collection[str]) -> list[str]:
    by_lower_case = {name.lower(): name for name in known}
    try:
        return [text if text in known else by_lower_case[text.strip().lower()] for text in texts]
    except KeyError as unknown:
        raise Refusal(f"no {what} {unknown}; choose from {', '.join(known) or 'none so far'}") from None


def _stored_value(db: Database, declared: FieldFilter, text: str) -> str:
    """The text in lower case, if any event has it."""
    values = values_of(declared.field)
    query = f"select lower(value) from {values} where lower(value) = lower(%s) limit 1"
    if stored := value(db, query, [declared.field.spell(text.strip())]):
        return str(stored)
    common = f"select value from {values} where value <> '' group by 1 order by count(*) desc, 1 limit %s"
    known = ", ".join(column(db, common, [_MOST_SUGGESTIONS])) or "none so far"
    raise Refusal(f"no incident has the {declared.option.name} {text[:_LONGEST_QUOTE]!r}; the most common are {known}")


def _country(text: str) -> str:
    if code := country_code(text):
        return code
    raise Refusal(f"no country {text!r}; give an ISO 3166 code or an English name")
