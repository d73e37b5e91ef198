"""What screening adds to the templates."""

import re
from typing import NamedTuple

from threatres.screening.rules.coverage import CLEAR, UNCHECKED
from threatres.screening.rules.matching import HIT, POSSIBLE


class StatusWords(NamedTuple):
    label: str
    # The class of its tag.
    tone: str
    meaning: str


# Most urgent first.
_STATUSES = {
    HIT: StatusWords("Hit", "bad", "A record names the supplier, or gives its domain."),
    POSSIBLE: StatusWords(
        "Possible", "warn", "A record has a similar name, or is about its family or a customer breached through it."
    ),
    UNCHECKED: StatusWords("Not checked", "", "Its name is too short or too common, or no source is current."),
    CLEAR: StatusWords("Clear", "good", "No source names it. That does not mean that it is safe."),
}

_RELATED_COUNT = re.compile(r"; [\d,]+ incidents? (?:of possible|in its family|at customers)")


def own_reason(reason: str) -> str:
    """A row's reason without its summaries of related incidents, which the page lists."""
    return _RELATED_COUNT.split(reason)[0]


FILTERS = (own_reason,)
GLOBALS = {"supplier_statuses": _STATUSES}
OPTION_LABELS = {
    "--name-column": "“Name column”",
    "--domain-column": "“Domain column”",
    "--as-of": "“Accept data as of”",
    "--since": "“Incidents since”",
}
