"""The event filter as SQL."""

from collections.abc import Iterable, Mapping

from threatres.incidents.model.declarations import EventField
from threatres.incidents.model.filters import EVENT_FILTERS, FAMILY, EventFilter, FieldFilter, Sort
from threatres.incidents.store.events import NEWEST_FIRST, SEARCH_ORDER, Selection, field_sql
from threatres.incidents.store.name_search import actor_names, named_events
from threatres.incidents.vendors.store.lookup import is_in_vendor_incidents, required_incidents
from threatres.model.errors import Refusal, among, unknown_value
from threatres.normalize.places import known_country
from threatres.store.clearance import is_reading_edition
from threatres.store.database import Database, column, value
from threatres.threats.store.threats import is_threat_name

_ORDERS = {
    Sort.RELEVANCE: SEARCH_ORDER,
    Sort.DATE: NEWEST_FIRST,
    Sort.OLDEST: "e.date, e.id",
    Sort.AFFECTED: f"e.affected desc nulls last, {NEWEST_FIRST}",
    Sort.RECORDS: f"e.records desc, {NEWEST_FIRST}",
    Sort.VICTIM: f'(select lower(title) from entities where id = e.victim_id) collate "C", {NEWEST_FIRST}',
}
_LAST_DAY = """e.date + case e.date_precision when 'year' then interval '1 year -1 day'
    when 'month' then interval '1 month -1 day' else interval '0' end"""
# The period is only a part of the month or year that the event is dated to.
_IS_WIDER_THAN_PERIOD = f"""e.date <= %(since)s and {_LAST_DAY} >= %(until)s
    and (e.date < %(since)s or {_LAST_DAY} > %(until)s)"""
# The filters that need more than a comparison with their field.
_OWN_CONDITIONS = {
    # An event that is dated only to a month or a year matches if any of its days does.
    "since": f"e.date >= date_trunc('year', %(since)s::date)::date and {_LAST_DAY} >= %(since)s",
    "changed_since": "e.id in (select id from entities where type = 'event' and changed_at > %(changed_since)s)",
    "vendor": is_in_vendor_incidents("vendors", "vendor"),
    "inferred_vendor": is_in_vendor_incidents("inferred_vendors", "inferred_vendor"),
    "watchlist": "e.id in (select event_id from watchlist_events where watchlist = any(%(watchlist)s))",
}
_NOT_IN_EDITIONS = {"watchlist", "family", "changed_since"}


def select_events(db: Database, wanted: EventFilter) -> Selection:
    """Raises a Refusal for a value that can match nothing, since an empty result would look like good news."""
    if (unfrozen := _NOT_IN_EDITIONS & {name for name, given in wanted.values.items() if given}) and is_reading_edition(
        db
    ):
        raise Refusal(f"an edition cannot be filtered by {min(unfrozen)}, which it does not freeze")
    conditions: dict[str, str] = {}
    parameters: dict[str, object] = {}
    for name, given in wanted.values.items():
        if (declared := EVENT_FILTERS[name]) is FAMILY:
            continue
        if not isinstance(given, tuple):
            condition, parameters[name] = f"{field_sql(declared.field)} {declared.option.operator} %({name})s", given
        elif (exact := _exact_values(db, declared, given)) is not None:
            condition, parameters[name] = _is_any_of(declared.field, name), exact
        else:
            condition = _is_any_in_lower_case(declared.field, name)
            parameters[name] = [_stored_value(db, declared, text) for text in given]
        conditions[name] = _OWN_CONDITIONS.get(name, condition)
    if {"since", "until"} <= conditions.keys():
        conditions["since"] += f" and not ({_IS_WIDER_THAN_PERIOD})"
    if wanted.text.strip():
        named = named_events(db, wanted.text, with_family=bool(wanted.values.get(FAMILY.option.name)))
    else:
        named = Selection("select e.*, 0 as relevance from events e", {})
    passes_filters = _all_of(conditions.values())
    return named._replace(
        sql=f"select * from ({named.sql}) e where {passes_filters}",
        parameters=parameters | named.parameters,
        order=_ORDERS[wanted.sort],
        unfiltered=named.sql,
        condition=passes_filters,
        unjudged=_unjudged(conditions),
    )


def _unjudged(conditions: Mapping[str, str]) -> dict[str, str]:
    def only_lacking(lack: str, *filters: str) -> str:
        return _all_of([lack, *(condition for name, condition in conditions.items() if name not in filters)])

    found = {}
    for name in conditions:
        field = EVENT_FILTERS[name].field
        if field.lacking:
            lack = f"cardinality({field_sql(field)}) = 0" if field.is_list else f"{field_sql(field)} is null"
            found[field.lacking] = only_lacking(lack, *(option.name for option in field.filters))
    if {"since", "until"} <= conditions.keys():
        found["only a year or a month, of which this period is a part"] = only_lacking(_IS_WIDER_THAN_PERIOD, "since")
    return found


def _all_of(conditions: Iterable[str]) -> str:
    return " and ".join(conditions) or "true"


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
            return [actor for text in texts for actor in _actors(db, text)]
        case "country":
            return [known_country(text) for text in texts]
        case "source":
            return [among(name, text, column(db, "select name from sources order by 1")) for text in texts]
        case "vendor" | "inferred_vendor":
            return [incident for text in texts for incident in required_incidents(db, text)]
        case "watchlist":
            return [among(name, text, column(db, "select name from watchlists order by 1")) for text in texts]
    choices, spell = declared.field.choices, declared.field.spelling or str
    return [among(name, spell(text) or text, choices) for text in texts] if choices else None


def _actors(db: Database, text: str) -> list[str]:
    """A group that a threat feed knows is accepted even if it has no incident, since that is a true answer."""
    actors = actor_names(db, text)
    if value(db, "select true from events where actor = any(%s) limit 1", [actors]) or is_threat_name(db, text):
        return actors
    known = column(db, "select distinct actor from events where actor is not null order by 1")
    raise unknown_value("actor", text, known, "search for it as text, to find records that mention it")


def _stored_value(db: Database, declared: FieldFilter, text: str) -> str:
    """The text in lower case, if any event has it."""
    values = values_of(declared.field)
    query = f"select lower(value) from {values} where lower(value) = lower(%s) limit 1"
    if stored := value(db, query, [text.strip()]):
        return str(stored)
    known = column(db, f"select distinct value from {values} where value <> '' order by 1")
    raise unknown_value(f"incident has the {declared.option.name}", text, known)
