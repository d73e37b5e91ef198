"""The one event filter, shared by the command line, the pages, the API and the exports."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from threatres.incidents.fields import EVENT_FIELDS
from threatres.incidents.model.declarations import EventField, Filter
from threatres.model.errors import Refusal

LONGEST_TEXT = 200

# Several texts for an `any` filter. Otherwise one value of the field's own type.
FilterValue = tuple[str, ...] | date | bool | int


class Sort(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"
    OLDEST = "oldest"
    AFFECTED = "affected"
    RECORDS = "records"
    VICTIM = "victim"


SORT_HELP = (
    "relevance: the best match, then the newest. date: the newest. affected, records: the most. victim: by name."
)


class FieldFilter(NamedTuple):
    """A filter, with the field that it tests."""

    option: Filter
    field: EventField

    @property
    def takes_many(self) -> bool:
        return self.option.operator == "any"

    @property
    def help(self) -> str:
        choices = f" One of {', '.join(self.field.choices)}." if self.field.choices else ""
        return f"{self.option.help}{choices}{' Repeat for any of several.' if self.takes_many else ''}"


# These two test no field of the incident.
_WATCHLIST = FieldFilter(Filter("Matches a supplier on this watchlist.", "watchlist"), EventField("", name="watchlist"))
FAMILY = FieldFilter(
    Filter(
        "Add the incidents of the named organisation's parents, subsidiaries, brands and former names.",
        "family",
        "=",
        label="With its family",
    ),
    EventField("", name="family", value_type=bool),
)
EVENT_FILTERS = {option.name: FieldFilter(option, field) for field in EVENT_FIELDS for option in field.filters} | {
    declared.option.name: declared for declared in (_WATCHLIST, FAMILY)
}


class EventFilter:
    """Selects the events that `text` names and that meet every filter, as in `EventFilter(country=("DE", "FR"))`.

    `text` is a name, alias, domain or actor. `EVENT_FILTERS` lists the other keywords. An empty one is ignored.
    """

    def __init__(self, text: str = "", sort: Sort = Sort.RELEVANCE, **values: FilterValue | None) -> None:
        if unknown := values.keys() - EVENT_FILTERS.keys():
            raise TypeError(f"no filter {', '.join(sorted(unknown))}; the filters are {', '.join(EVENT_FILTERS)}")
        if len(text) > LONGEST_TEXT:
            raise Refusal(f"the search text is longer than {LONGEST_TEXT} characters")
        since, until = values.get("since"), values.get("until")
        if isinstance(since, date) and isinstance(until, date) and since > until:
            raise Refusal(f"the period ends ({until}) before it starts ({since})")
        self.text, self.sort = text, sort
        self.values = {name: value for name in EVENT_FILTERS if (value := values.get(name)) is not None and value != ()}

    def stated(self) -> dict[str, str | FilterValue]:
        """What the user asked for, to show beside a result."""
        return {"text": self.text, **self.values} if self.text else dict(self.values)


def in_words(stated: Mapping[str, str | FilterValue]) -> str:
    """What `EventFilter.stated` gives, as text for the notes of a sheet."""
    texts = {name: "; ".join(value) if isinstance(value, tuple) else value for name, value in stated.items()}
    return ", ".join(f"{name} = {text}" for name, text in texts.items()) or "all"
