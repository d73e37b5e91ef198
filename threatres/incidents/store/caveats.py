"""The caveats of a selection of incidents. They travel with its search, its count and its export."""

from typing import NamedTuple

from threatres.incidents.store.events import Selection
from threatres.model.caveats import COUNT_CAVEATS
from threatres.store.database import Database, fetch_one

_EVIDENCE = """select count(*) as total, count(*) filter (where kinds = '{claim}') as only_claimed,
    count(*) filter (where independent_sources = 1) as single_source,
    count(*) filter (where date is null or date_precision = 'year') as vaguely_dated"""


class EvidenceCounts(NamedTuple):
    total: int
    only_claimed: int
    single_source: int
    vaguely_dated: int


def selection_caveats(db: Database, selection: Selection) -> list[str]:
    return [*unjudged(db, selection), *evidence_caveats(count_evidence(db, selection))]


def unjudged(db: Database, selection: Selection) -> list[str]:
    """For each filter that some incidents give no value for: how many of those meet all the other filters."""
    if not selection.unjudged:
        return []
    counts = ", ".join(f"count(*) filter (where {condition})" for condition in selection.unjudged.values())
    found = db.execute(f"select {counts} from ({selection.unfiltered}) e", selection.parameters).fetchall()[0]
    return [
        f"{count:,} more {'incident meets' if count == 1 else 'incidents meet'} the rest of the search and "
        f"{'has' if count == 1 else 'have'} {lack}, so {'it was' if count == 1 else 'they were'} left out."
        for lack, count in zip(selection.unjudged, found, strict=True)
        if count
    ]


def count_evidence(db: Database, selection: Selection) -> EvidenceCounts:
    return fetch_one(db, EvidenceCounts, f"{_EVIDENCE} from ({selection.sql}) e", selection.parameters)


def evidence_caveats(counts: EvidenceCounts) -> list[str]:
    facts = (
        (counts.single_source, "one independent source"),
        (counts.only_claimed, "nothing but a criminal group's own claim"),
        (counts.vaguely_dated, "no date, or only a year"),
    )
    stated = [f"{count:,} {'has' if count == 1 else 'have'} {what}" for count, what in facts if count]
    return [*([f"Of the {counts.total:,} selected, {'; '.join(stated)}."] if stated else []), *COUNT_CAVEATS]
