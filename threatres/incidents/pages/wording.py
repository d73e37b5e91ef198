"""Template filters for records and entities."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import Any, Protocol

import pycountry

from threatres.incidents.fields import EVENT_FIELDS
from threatres.incidents.model.corrections import CORRECTABLE
from threatres.incidents.model.declarations import EventField
from threatres.incidents.pages.story import story, timeline
from threatres.incidents.rules.confidence import MEANINGS
from threatres.model.records import DATE_FIELDS, SENSITIVE_FIELDS
from threatres.model.rules import EVENT_RULES, VICTIM_RULES
from threatres.normalize.actor_names import display_name
from threatres.normalize.intervals import interval
from threatres.normalize.markup import without_markup
from threatres.normalize.sectors import canonical_sector
from threatres.organisations.model.ties import Relation
from threatres.web.wording import day, label, plain

_DATE_ATTRIBUTES = (*DATE_FIELDS, "created", "_time")
# ATT&CK writes Markdown links and citation marks into its prose.
_FEED_MARKUP = re.compile(r"\[([^][]{1,200})\]\(https?://[^()\s]{1,300}\)|\(Citation: [^()]{1,200}\)")
_YEARS = ("year", "born", "died")
_FOLDERS = {"event": "events", "victim": "victims", "record": "records"}

KINDS = {"claim": "Leak-site claim", "notice": "Official notice", "press": "Press report", "directory": "Directory"}


def noun(entity_type: str) -> str:
    return "incident" if entity_type == "event" else label(entity_type).lower()


def entity_kind(entity_type: str) -> str:
    """The type of an entity, as a heading."""
    return {"victim": "Organisation", "asn": "AS number"}.get(entity_type) or noun(entity_type).capitalize()


def stated(value: object, attribute: str) -> str:
    """A record's value in words. A date is shown no more exactly than it was stated."""
    if not isinstance(value, str) and attribute in _YEARS:
        return str(value)
    if not isinstance(value, str):
        return plain(value)
    if attribute.endswith(_DATE_ATTRIBUTES) and (days := interval(value)):
        shown = day(date.fromordinal(days.first), days.precision)
        return f"{shown}, {value[11:16]} UTC" if days.precision == "second" else shown
    if attribute == "description":
        return _FEED_MARKUP.sub(r"\1", value)
    return country(value) if attribute == "country" else value


def event_value(value: object, field: EventField) -> str:
    """The value of one of an incident's fields, in words."""
    if isinstance(value, list):
        return ", ".join(event_value(item, field) for item in value)
    if field.choices and isinstance(value, str):
        return kind(value) if field.name == "kinds" else value if field.spelling else label(value)
    return stated(value, field.name)


def by_origin(values: list[Any], origins: list[int]) -> list[tuple[int, list[Any]]]:
    """Groups a list of best known values by the observation that stated each."""
    grouped: dict[int, list[Any]] = {}
    for value, origin in zip(values, origins, strict=True):
        grouped.setdefault(origin, []).append(value)
    return list(grouped.items())


def naming_actors(text: str, actors: Iterable[str | None]) -> str:
    """A rule's reason, with the keys of these groups replaced by their names."""
    for actor in set(filter(None, actors)):
        text = display_name(actor, {}, "").join(re.split(rf"\b{re.escape(actor)}\b", text))
    return text


def kind(name: str) -> str:
    return KINDS.get(name) or label(name)


class HasPage(Protocol):
    """An entity, a record, or a link to an entity."""

    @property
    def id(self) -> str: ...

    @property
    def type(self) -> str: ...


def path(target: HasPage) -> str:
    """For a link, the page of the entity at its other end."""
    return page_of(getattr(target, "entity_type", target.type), target.id)


def page_of(entity_type: str, entity_id: str) -> str:
    return f"/{_FOLDERS.get(entity_type, 'entities')}/{entity_id}"


@cache
def country(code: str | None) -> str:
    found = pycountry.countries.get(alpha_2=code) if code else None
    return str(getattr(found, "common_name", found.name)) if found else code or ""


FILTERS = (
    noun,
    entity_kind,
    stated,
    event_value,
    by_origin,
    kind,
    path,
    page_of,
    country,
    canonical_sector,
    without_markup,
    story,
    timeline,
    naming_actors,
)
GLOBALS = {
    "confidence_meanings": MEANINGS,
    "correctable": CORRECTABLE,
    "event_fields": EVENT_FIELDS,
    "family_relations": list(Relation),
    "sensitive_fields": SENSITIVE_FIELDS,
    "rules": VICTIM_RULES | EVENT_RULES,
}
