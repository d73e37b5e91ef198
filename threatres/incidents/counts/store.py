"""Counts the incidents that a filter selects. Each row's figure equals the search for that row's values."""

from collections.abc import Sequence

from threatres.incidents.counts.model import CountBy, CountRow, Counts
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.actor_groups import ActorGroup, actor_groups
from threatres.incidents.store.caveats import selection_caveats
from threatres.incidents.store.events import Selection
from threatres.incidents.store.filters import select_events
from threatres.incidents.vendors.store.counts import counted_as
from threatres.incidents.vendors.store.lookup import vendors_of_event
from threatres.model.errors import Refusal
from threatres.store.clearance import reading_edition
from threatres.store.database import Database

_HAS_MONTH = "case when e.date_precision <> 'year' then {} end"
_VALUES = {
    CountBy.YEAR: "left(e.date::text, 4)",
    CountBy.QUARTER: _HAS_MONTH.format("""to_char(e.date, 'YYYY-"Q"Q')"""),
    CountBy.MONTH: _HAS_MONTH.format("left(e.date::text, 7)"),
    CountBy.ACTOR: "grouped.key",
    CountBy.TYPE: "e.incident_type",
    CountBy.SECTOR: "e.sector",
    CountBy.COUNTRY: "e.country",
    CountBy.VENDOR: "named.vendor",
}
_JOINS = {
    CountBy.ACTOR: "left join unnest(%(keys)s::text[], %(actors)s::text[]) grouped (key, actor) using (actor)",
    CountBy.VENDOR: f"left join lateral unnest({vendors_of_event('vendors')}) named (vendor) on true",
}
_IS_CLAIM, _IS_FILED = "'claim' = any(e.kinds)", "'notice' = any(e.kinds)"
_IS_LATER = "e.days_to_filing >= 0"


def count_events(
    db: Database, wanted: EventFilter, by: Sequence[CountBy] = (), edition: str | None = None, vendor_once: bool = False
) -> Counts:
    """With `vendor_once`, the incidents that records tie to one breach at a vendor count as one."""
    by = list(dict.fromkeys(by))
    if sum(grouping.is_period for grouping in by) > 1:
        raise Refusal("group by only one of year, quarter and month")
    with reading_edition(db, edition):
        selection = select_events(db, wanted)
        groups = actor_groups(db) if CountBy.ACTOR in by else []
        total, *rows = _rows(db, selection, by, groups, vendor_once)
        caveats = selection_caveats(db, selection)
    rows.sort(key=lambda row: _order(row, by))
    counted = {row.group.get(CountBy.ACTOR) for row in rows}
    names = {group.key: group.name for group in groups if group.key in counted}
    return Counts(by, edition, total, rows, names, [*_grouping_caveats(by, rows, vendor_once), *caveats])


def _rows(
    db: Database, selection: Selection, by: Sequence[CountBy], groups: Sequence[ActorGroup], vendor_once: bool
) -> list[CountRow]:
    """The total, and then a row for each group."""
    values = [_VALUES[grouping] for grouping in by]
    once = f"left join ({counted_as()}) once on once.event_id = e.id" if vendor_once else ""
    members = [(group.key, actor) for group in groups for actor in group.actors]
    parameters = {"keys": [key for key, _ in members], "actors": [actor for _, actor in members]}

    def figures(expressions: Sequence[str], joined: str) -> str:
        return f"""select array[{", ".join(expressions)}]::text[],
                {"count(distinct coalesce(counted_as, e.id))" if vendor_once else "count(*)"},
                count(distinct e.victim_id), count(*) filter (where {_IS_CLAIM}), count(*) filter (where {_IS_LATER}),
                percentile_disc(0.5) within group (order by days_to_filing) filter (where {_IS_LATER}),
                count(*) filter (where {_IS_CLAIM} and {_IS_FILED})
            from selected e {once} {joined} group by ({", ".join(expressions)})"""

    joins = " ".join(_JOINS.get(grouping, "") for grouping in by)
    grouped = f"union all {figures(values, joins)}" if by else ""
    query = f"""with selected as (
            select e.id, e.victim_id, e.date, e.date_precision, e.actor, e.incident_type, e.sector, e.country, e.kinds,
                e.days_to_filing
            from ({selection.sql}) e
        ) {figures((), "")} {grouped}"""
    found = sorted(db.execute(query, selection.parameters | parameters), key=lambda row: len(row[0]))
    return [
        CountRow(
            group=dict(zip(map(str, by), group, strict=False)),
            incidents=incidents,
            victims=victims,
            claims=claims,
            confirmed_later=later,
            confirmed_later_percent=round(100 * later / claims, 1) if claims else None,
            median_days_to_filing=median,
            confirmed_otherwise=filed - later,
        )
        for group, incidents, victims, claims, later, median, filed in found
    ]


def _order(row: CountRow, by: Sequence[CountBy]) -> tuple[object, ...]:
    periods = [(row.group[name] is None, row.group[name] or "") for name in by if name.is_period]
    return periods, None in row.group.values(), -row.incidents, [value or "" for value in row.group.values()]


def _grouping_caveats(by: Sequence[CountBy], rows: Sequence[CountRow], vendor_once: bool) -> list[str]:
    caveats = ["The incidents that records tie to one breach at a vendor count as one."] if vendor_once else []
    if any(grouping.is_period for grouping in by):
        caveats.append("Sources begin and end at different times, so a rise or a fall need not be a trend.")
    if CountBy.ACTOR in by:
        caveats.append("A group is counted with its aliases. Where two groups share one, an incident is in both rows.")
    if CountBy.VENDOR in by:
        caveats.append("An incident that came through two vendors is in the row of each.")
    if any(row.claims for row in rows) or not by:
        caveats.append("Filings come from a few regulators, mostly in the US, so most claims could never have one.")
    return caveats
