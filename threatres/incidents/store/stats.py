"""Totals and their caveats, for the store as it is now."""

from dataclasses import dataclass, replace
from datetime import datetime

from threatres.collect.store.observations import count_current
from threatres.incidents.model.counts import Stats
from threatres.incidents.store.bulk_loads import bulk_loads
from threatres.incidents.store.tallies import BY_DATE, VICTIMS, tally
from threatres.incidents.vendors.store.counts import vendor_totals
from threatres.model.entities import DECLINED, EVENT, Edge
from threatres.model.records import REPORT
from threatres.resolution.rules.clustering import cluster
from threatres.store.database import Database, fetch_one, snapshot, value

_PRECISIONS = ("second", "day", "month", "year", "undated")
_DECLINED_PAIRS = f"""select l.from_id::text, l.to_id::text from record_links l
    join events a on a.id = l.from_id join events b on b.id = l.to_id
    where l.entity_type = '{EVENT}' and l.type = '{DECLINED}'"""
# The unresolved records are at the end of an index.
_UNRESOLVED = f"""select coalesce(sum(records), 0)::bigint from (
        select array_agg(name) as names, coalesce((select max(last_observation) from resolves
            where scope = asset_group and held_because is null), 0) as last_resolved
        from sources s where exists (select from observations where source = s.name and type = '{REPORT}')
        group by asset_group) groups,
    lateral (select count(*) as records from (
        select source, type from current_observations where seq > last_resolved offset 0) newer
        where source = any(names) and type = '{REPORT}') counted"""


@dataclass(frozen=True)
class _EventTotals:
    measured_at: datetime
    events: int
    records: int
    at_midnight: int
    on_first_of_month: int
    by_precision: dict[str, int]
    single_source: int
    single_independent_source: int


def stats(db: Database) -> Stats:
    with snapshot(db):
        totals = fetch_one(db, _EventTotals, _event_totals(tally(db, BY_DATE)))
        observations, unresolved = count_current(db, REPORT), unresolved_records(db)
        victims = value(db, f"select events from ({tally(db, VICTIMS)}) t") or 0
        vendors = vendor_totals(db)
        loads = bulk_loads(db)
        declined = db.execute(_DECLINED_PAIRS).fetchall()
    events = totals.events

    def percent(count: int) -> float:
        return round(100 * count / events, 1) if events else 0.0

    figures = Stats(
        measured_at=totals.measured_at,
        observations_total=observations,
        observations_unresolved=unresolved,
        events_total=events,
        events_if_declined_were_merged=events - _count_merges(declined),
        vendor_incidents_total=vendors.incidents,
        events_if_vendor_incidents_were_one=events - vendors.repeats,
        events_if_inferred_were_one_too=events - vendors.repeats_with_inferred,
        victims_total=victims,
        records_per_event=round(totals.records / events, 2) if events else 0.0,
        events_per_victim=round(events / victims, 2) if victims else 0.0,
        at_midnight_percent=percent(totals.at_midnight),
        on_first_of_month_percent=percent(totals.on_first_of_month),
        date_precision_percent={name: percent(count) for name, count in totals.by_precision.items()},
        single_source_percent=percent(totals.single_source),
        single_independent_source_percent=percent(totals.single_independent_source),
        bulk_loads=loads,
        caveats=[],
    )
    return replace(figures, caveats=_caveats(figures))


def unresolved_records(db: Database) -> int:
    return int(value(db, _UNRESOLVED))


def unresolved_caveats(records: int) -> list[str]:
    return [f"Records not yet resolved, and so in no incident: {records:,}."] if records else []


def _event_totals(by_date: str) -> str:
    def total(column: str = "events", condition: str = "true") -> str:
        return f"coalesce(sum({column}) filter (where {condition}), 0)::bigint"

    by_precision = ", ".join(
        f"'{name}', " + total(condition=f"coalesce(date_precision, 'undated') = '{name}'") for name in _PRECISIONS
    )
    return f"""select now() as measured_at, {total()} as events, {total("records")} as records,
        {total(condition="date_precision <> 'second'")} as at_midnight,
        {total(condition="extract(day from date) = 1")} as on_first_of_month,
        json_build_object({by_precision}) as by_precision,
        {total("single_source")} as single_source, {total("single_independent_source")} as single_independent_source
        from ({by_date}) t"""


def _count_merges(pairs: list[tuple[str, str]]) -> int:
    """How many fewer events there would be if each pair were merged."""
    position: dict[str, int] = {}
    edges = [
        Edge(1, position.setdefault(left, len(position)), position.setdefault(right, len(position)), DECLINED)
        for left, right in pairs
    ]
    return len(position) - len(cluster(range(len(position)), edges).clusters)


def _caveats(figures: Stats) -> list[str]:
    """They leave out the time of measuring, so that exporting the same store twice gives the same text."""
    sentences = []
    if figures.events_total:
        precision = figures.date_precision_percent
        sentences = [
            f"The count of {figures.events_total:,} incidents may be a little high: there would be "
            f"{figures.events_if_declined_were_merged:,} if every doubtful merge were accepted.",
            f"{figures.single_source_percent}% of incidents have one source, and "
            f"{figures.single_independent_source_percent}% once mirrors count as one.",
            f"{figures.at_midnight_percent}% of incidents are dated at midnight, with no time of day, and "
            f"{figures.on_first_of_month_percent}% on the first of a month. {precision['month']}% give only a "
            f"month, {precision['year']}% only a year, and {precision['undated']}% no date.",
        ]
    if figures.events_if_vendor_incidents_were_one < figures.events_total:
        sentences.append(
            "One breach at a vendor is an incident at each of its customers. Counting it once, where records name the "
            f"vendor, there would be {figures.events_if_vendor_incidents_were_one:,} incidents."
        )
    if figures.bulk_loads:
        sentences.append(
            f"{sum(load.names for load in figures.bulk_loads):,} claims came in bulk loads, when a catalogue listed "
            "many names by one group on one day. Their dates may be only those of the loads."
        )
    sentences += unresolved_caveats(figures.observations_unresolved)
    return [*sentences, "Nothing here verifies that an incident happened."]
