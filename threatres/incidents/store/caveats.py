"""The caveats of a selection of incidents. They travel with its search, its count and its export."""

from collections.abc import Iterable
from typing import NamedTuple

from threatres.incidents.store.events import Selection
from threatres.model.caveats import COUNT_CAVEATS
from threatres.store.database import Database

# The weaknesses of a selected incident that a caveat counts, each with its condition.
_WEAKNESSES = {
    "one independent source": "independent_sources = 1",
    "nothing but a criminal group's own claim": "kinds = '{claim}'",
    "no date, or only a year": "date is null or date_precision = 'year'",
}


class SelectionCounts(NamedTuple):
    total: int
    # How many of the selected incidents have each weakness.
    weaknesses: dict[str, int]
    # By what they lack, how many incidents one filter cannot judge and the others accept.
    unjudged: dict[str, int]

    @property
    def unjudged_caveats(self) -> list[str]:
        return [
            f"{count:,} more {'incident meets' if count == 1 else 'incidents meet'} the rest of the search and "
            f"{'has' if count == 1 else 'have'} {lack}, so {'it was' if count == 1 else 'they were'} left out."
            for lack, count in self.unjudged.items()
            if count
        ]

    @property
    def caveats(self) -> list[str]:
        stated = [
            f"{count:,} {'has' if count == 1 else 'have'} {what}" for what, count in self.weaknesses.items() if count
        ]
        evidence = [f"Of the {self.total:,} selected, {'; '.join(stated)}."] if stated else []
        return [*self.unjudged_caveats, *evidence, *COUNT_CAVEATS]


def selection_caveats(db: Database, selection: Selection) -> list[str]:
    return count_selection(db, selection).caveats


def count_selection(db: Database, selection: Selection) -> SelectionCounts:
    """One pass reads the selected incidents and the unjudged ones. No incident is both."""
    is_unjudged = " or ".join(selection.unjudged.values()) or "false"
    weaknesses = (f"({condition}) and ({is_unjudged}) is not true" for condition in _WEAKNESSES.values())
    query = f"""select count(*) filter (where ({is_unjudged}) is not true),
            {_counts(weaknesses)}, {_counts(selection.unjudged.values())}
        from ({selection.unfiltered}) e where {selection.condition} or {is_unjudged}"""
    total, weak, unjudged = db.execute(query, selection.parameters).fetchall()[0]
    return SelectionCounts(
        total, dict(zip(_WEAKNESSES, weak, strict=True)), dict(zip(selection.unjudged, unjudged, strict=True))
    )


def _counts(conditions: Iterable[str]) -> str:
    return f"array[{', '.join(f'count(*) filter (where {condition})' for condition in conditions)}]::bigint[]"
