"""Lets a step find the reports that have started or stopped counting since it last ran."""

from typing import Literal, NamedTuple

from threatres.model.groups import INCIDENTS
from threatres.model.records import REPORT
from threatres.store.database import Database, fetch_first, value

Step = Literal["normalize", "resolve", "match"]
_SUPERSEDED = f"""(select coalesce(range_agg(int8range(seq, seq + 1)), '{{}}') from superseded
    where source in (select name from sources where asset_group = '{INCIDENTS}'))"""


class ReportChanges(NamedTuple):
    """Observations, by their `seq`."""

    added: list[int]
    removed: list[int]


def changes_since(db: Database, step: Step, until: Step | None = None) -> ReportChanges | None:
    """The changes up to now, or up to another step's bookmark. None when a step has no bookmark."""
    query = f"""with bookmark as materialized (
            select b.last_observation as last, b.superseded as before, p.last_observation as newest, p.superseded as now
            from report_bookmarks b, ({_position(until)}) p where step = %s)
        select array(select seq from {_reports_in("int8multirange(int8range(last + 1, newest + 1)) + before - now")})
                as added,
            array(select seq from {_reports_in("now - before")} and seq <= last) as removed
        from bookmark"""
    return fetch_first(db, ReportChanges, query, [step])


def set_bookmark(db: Database, step: Step, until: Step | None = None) -> None:
    """Call it in the snapshot in which the step has read the reports."""
    query = f"""insert into report_bookmarks as old select %s, * from ({_position(until)}) p on conflict (step)
        do update set (last_observation, superseded) = (excluded.last_observation, excluded.superseded)
        where old <> excluded"""
    db.execute(query, [step])


def bookmark_state(db: Database, step: Step | None) -> str | None:
    """Text that changes whenever the step's bookmark moves, or with None, whenever the reports change."""
    state: str | None = value(db, f"select md5(p::text) from ({_position(step)}) p")
    return state


def _position(step: Step | None) -> str:
    if step:
        return f"select last_observation, superseded from report_bookmarks where step = '{step}'"
    return f"select coalesce(max(seq), 0) as last_observation, {_SUPERSEDED} as superseded from observations"


def _reports_in(ranges: str) -> str:
    # `offset 0` makes the planner look each range up in the index.
    return f"""unnest({ranges}) span, lateral (
        select seq, type from observations where seq >= lower(span) and seq < upper(span) offset 0) o
        where type = '{REPORT}'"""
