"""How a person's tie is written as the value of a decision: `parent since 2016: Norvale`.

The name is left out when the other organisation is a victim, since the decision then names one of its records.
"""

import re

from threatres.model.errors import Refusal
from threatres.model.ids import make_id
from threatres.normalize.dates import parse_date
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.names import is_generic, parse_name
from threatres.organisations.model.listings import MAX_NAME_LENGTH
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.rules.keys import named_end

_DATE = r"\d{4}(?:-\d\d){0,2}"
_VALUE = re.compile(rf"({'|'.join(Relation)})(?: since ({_DATE}))?(?: until ({_DATE}))?: ?(.*)")


def tie_value(relation: Relation, name: str, since: str, until: str) -> str:
    since, until = _date(since), _date(until)
    if since and until and until < since[: len(until)]:
        raise Refusal(f"the tie ends ({until}) before it starts ({since})")
    return f"{relation}{since and f' since {since}'}{until and f' until {until}'}: {name}".rstrip()


def read_tie_value(value: str | None) -> StatedTie | None:
    found = _VALUE.fullmatch(value or "")
    return found and StatedTie(Relation(found[1]), found[4], since=found[2] or "", until=found[3] or "")


def id_of_name(name: str) -> str:
    """What a decision has in place of a record, for an organisation that is given by its name or its domain."""
    end = named_end(name)
    if len(name) > MAX_NAME_LENGTH or not (end.key or end.domain):
        raise Refusal(
            f"give the other organisation's id, its domain, or a name of at most {MAX_NAME_LENGTH} characters"
        )
    return make_id("organisation name", end.key or end.domain)


def refuse_generic_name(name: str) -> None:
    if is_generic(parse_name(name).tokens):
        raise Refusal(f"many organisations are called {name!r}, so give the victim's id or its domain")


def _date(text: str) -> str:
    if (text := text.strip()) and not (re.fullmatch(_DATE, text) and parse_date(text) == text[:DAY_LENGTH]):
        raise Refusal(f"{text[: DAY_LENGTH * 2]!r} is not a date in the form YYYY, YYYY-MM or YYYY-MM-DD")
    return text
