"""Lets a step find the reports that have started or stopped counting since it last ran."""

from typing import Literal, NamedTuple

from threatres.collect.store.observations import last_observation
from threatres.model.groups import INCIDENTS
from threatres.model.records import REPORT
from threatres.store.database import Database, fetch_first

Step = Literal["normalize", "resolve"]
_SUPERSEDED = f"""(select coalesce(range_agg(int8range(seq, seq + 1)), '{{}}') from superseded
    where source in (select name from sources where asset_group = '{INCIDENTS}'))"""


class ReportChanges(NamedTuple):
    """Observations, by their `seq`."""

    added: list[int]
    removed: list[int]


def changes_since(db: Database, step: Step) -> ReportChanges | None:
    """None when the step has no bookmark."""
    query = f"""with bookmark as materialized (
            select last_observation as last, superseded as before, {_SUPERSEDED} as now
            from report_bookmarks where step = %s)
        select array(select seq from {_reports_in("int8multirange(int8range(last + 1, %s)) + before - now")}) as added,
            array(select seq from {_reports_in("now - before")} and seq <= last) as removed
        from bookmark"""
    return fetch_first(db, ReportChanges, query, [step, last_observation(db) + 1])


def set_bookmark(db: Database, step: Step) -> None:
    """Call it in the snapshot in which the step has read the reports."""
    query = f"""insert into report_bookmarks as old values (%s, %s, {_SUPERSEDED}) on conflict (step) do update
        set (last_observation, superseded) = (excluded.last_observation, excluded.superseded) where old <> excluded"""
    db.execute(query, [step, last_observation(db)])


def _reports_in(ranges: str) -> str:
    # `offset 0` makes the planner look each range up in the index.
    return f"""unnest({ranges}) span, lateral (
        select seq, type from observations where seq >= lower(span) and seq < upper(span) offset 0) o
        where type = '{REPORT}'"""
