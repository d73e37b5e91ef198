"""Counts, with the caveats that travel with them. Both are measured when asked, and within a clearance."""

from threatres.model.entities import DECLINED, EVENT, Edge
from threatres.model.markings import Tlp
from threatres.model.records import REPORT
from threatres.resolution.rules.clustering import cluster
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, Row, rows, snapshot, value

PRECISIONS = ("second", "day", "month", "year")
_VISIBLE = "not {}.sources && %(hidden)s::text[]"
_EVENTS = f"""select count(*) as events, coalesce(sum(records), 0) as placed,
    count(*) filter (where date_precision <> 'second') as at_midnight,
    count(*) filter (where extract(day from date) = 1) as on_first_of_month,
    {", ".join(f"count(*) filter (where date_precision = '{name}') as {name}" for name in PRECISIONS)},
    count(*) filter (where date is null) as undated,
    count(*) filter (where cardinality(sources) = 1) as single_source,
    count(*) filter (where independent_sources = 1) as single_independent_source
    from events e where {_VISIBLE.format("e")}"""
_DECLINED = f"""select l.from_id::text, l.to_id::text from links l
    join events a on a.id = l.from_id join events b on b.id = l.to_id
    where l.entity_type = '{EVENT}' and l.type = '{DECLINED}' and {_VISIBLE.format("a")} and {_VISIBLE.format("b")}"""
_OBSERVATIONS = f"""select count(*) as total, count(*) filter (where o.seq > coalesce(r.seq, 0)) as unresolved
    from current_observations o join sources s on s.name = o.source
    left join (select scope, max(last_observation) as seq from resolves where held_because is null group by scope) r
        on r.scope = s.asset_group
    where o.type = '{REPORT}' and o.source <> all(%(hidden)s::text[])"""


def stats(db: Database, clearance: Tlp = Tlp.RED) -> Row:
    with snapshot(db):
        within = {"hidden": hidden_sources(db, clearance)}
        measured_at = value(db, "select now()")
        (events,), (observations,) = rows(db, _EVENTS, within), rows(db, _OBSERVATIONS, within)
        victims = value(
            db, f"select count(*) from (select distinct victim_id from events e where {_VISIBLE.format('e')}) v", within
        )
        declined = db.execute(_DECLINED, within).fetchall()
    total = events["events"]

    def percent(name: str) -> float:
        return round(100 * events[name] / total, 1) if total else 0.0

    figures = {
        "measured_at": measured_at,
        "observations_total": observations["total"],
        "observations_unresolved": observations["unresolved"],
        "events_total": total,
        "events_if_declined_were_merged": total - _merges(declined),
        "victims_total": victims,
        "records_per_event": round(events["placed"] / total, 2) if total else 0.0,
        "events_per_victim": round(total / victims, 2) if victims else 0.0,
        "at_midnight_percent": percent("at_midnight"),
        "on_first_of_month_percent": percent("on_first_of_month"),
        "date_precision_percent": {name: percent(name) for name in (*PRECISIONS, "undated")},
        "single_source_percent": percent("single_source"),
        "single_independent_source_percent": percent("single_independent_source"),
    }
    return figures | {"caveats": _sentences(figures)}


def caveats(db: Database, clearance: Tlp = Tlp.RED) -> list[str]:
    """The sentences alone. They hold no time, so the same store gives the same text."""
    return list(stats(db, clearance)["caveats"])


def _merges(pairs: list[tuple[str, str]]) -> int:
    position: dict[str, int] = {}
    edges = [
        Edge(1, position.setdefault(a, len(position)), position.setdefault(b, len(position)), DECLINED)
        for a, b in pairs
    ]
    return len(position) - len(cluster(range(len(position)), edges).clusters)


def _sentences(figures: Row) -> list[str]:
    sentences = []
    if figures["events_total"]:
        precision = figures["date_precision_percent"]
        sentences = [
            f"The store's {figures['events_total']:,} events are a ceiling: there would be "
            f"{figures['events_if_declined_were_merged']:,} if every declined merge were accepted.",
            f"{figures['single_source_percent']}% of events have one source, and "
            f"{figures['single_independent_source_percent']}% once mirrors count as one.",
            f"{figures['at_midnight_percent']}% of events are dated at midnight, with no time of day, and "
            f"{figures['on_first_of_month_percent']}% on the first of a month. {precision['month']}% give only a "
            f"month, {precision['year']}% only a year, and {precision['undated']}% no date.",
        ]
    if figures["observations_unresolved"]:
        sentences.append(f"Records not yet resolved, and so in no event: {figures['observations_unresolved']:,}.")
    return [*sentences, "Nothing here verifies that an incident happened."]
