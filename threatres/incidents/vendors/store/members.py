"""Writes the members of vendor incidents, and reads what is needed to infer more."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import MemberRow, Role
from threatres.incidents.vendors.rules.inference import AgreedDay, NamedOnDay
from threatres.incidents.vendors.store.mentions import BREACH_DAY, MARKING_RANK
from threatres.store.database import Database, array, column, copy_rows, fetch_all

_COLUMNS = ", ".join(MemberRow._fields)
_NAMED = f"role <> '{Role.INFERRED}'"
# Over `vendor_members m`.
MEMBER_MARKING = "greatest(m.tlp, (select max(tlp) from sources where name = any(m.sources)))"
# Over `events e`: a filing that gives the day of its breach, and names no vendor.
_UNNAMED_FILING = f"""e.date = any(%s::date[]) and {BREACH_DAY} is not null and 'notice' = any(e.kinds)
    and not exists (select from vendor_members m where m.event_id = e.id and m.{_NAMED})"""


class UnnamedFiling(NamedTuple):
    event_id: str
    sources: list[str]


def leads_of_members(db: Database, events: Collection[str]) -> set[str]:
    query = f"select distinct unnest(leads) from vendor_members where event_id = any(%s::uuid[]) and {_NAMED}"
    return set(column(db, query, [array(events)]))


def replace_named(db: Database, leads: Collection[str] | None, rows: Sequence[MemberRow]) -> set[str]:
    """Replace the named members of the vendors with these leads, or with None, of all."""
    condition = _NAMED if leads is None else f"{_NAMED} and leads && %(leads)s::text[]"
    return _replace(db, condition, {"leads": list(leads or ())}, rows)


def replace_inferred(db: Database, rows: Sequence[MemberRow]) -> set[str]:
    return _replace(db, f"not {_NAMED}", {}, rows)


def _replace(db: Database, condition: str, parameters: dict[str, object], rows: Sequence[MemberRow]) -> set[str]:
    """Writes only the difference. Returns the incidents whose vendors, or whose records' vendors, are now different."""
    query = f"select ctid::text, {_COLUMNS} from vendor_members where {condition}"
    stored = {place: MemberRow(*values) for place, *values in db.execute(query, parameters)}
    before, after = set(map(_hashable, stored.values())), set(map(_hashable, rows))
    outdated = [place for place, row in stored.items() if _hashable(row) not in after]
    db.execute("delete from vendor_members where ctid = any(%s::tid[])", [outdated])
    copy_rows(db, "vendor_members", MemberRow._fields, (row for row in rows if _hashable(row) not in before))
    return {event_id for event_id, *_ in _shown(stored.values()) ^ _shown(rows)}


def _hashable(row: MemberRow) -> tuple[object, ...]:
    return tuple(tuple(value) if isinstance(value, list) else value for value in row)


def _shown(rows: Iterable[MemberRow]) -> set[tuple[str, str, str, str | None]]:
    return {(row.event_id, row.vendor, row.role, row.named_as) for row in rows}


def named_on_days(db: Database) -> list[NamedOnDay]:
    """The named members that give a breach day which another gives too."""
    query = f"""select m.breach_day as day, m.incident_id, e.victim_id, {MARKING_RANK.format(MEMBER_MARKING)} as marking
        from vendor_members m join events e on e.id = m.event_id
        where m.{_NAMED} and m.breach_day in (
            select breach_day from vendor_members where {_NAMED} group by 1 having count(*) > 1)"""
    return fetch_all(db, NamedOnDay, query)


def upstream_incidents(db: Database) -> dict[str, str]:
    """For each vendor incident that shares an incident with a larger one, the largest of those."""
    query = f"""with sized as (
            select event_id, incident_id, count(*) over (partition by incident_id) as size
            from vendor_members where {_NAMED})
        select distinct on (small.incident_id) small.incident_id, large.incident_id
        from sized small join sized large using (event_id) where large.size > small.size
        order by small.incident_id, large.size desc, large.incident_id"""
    return dict(db.execute(query).fetchall())


def count_unnamed_filings(db: Database, days: Collection[date]) -> dict[date, int]:
    query = f"select e.date, count(*) from events e where {_UNNAMED_FILING} group by 1"
    return dict(db.execute(query, [list(days)]).fetchall())


def unnamed_filings(db: Database, agreed: AgreedDay, marked_like: MemberRow) -> list[UnnamedFiling]:
    """Only those marked at least as high as the day and this member, since an inference takes the filing's marking."""
    marking = "(select max(tlp) from sources where name = any({}))"
    least = f"greatest({marking.format('%s')}, %s::tlp, (enum_range(null::tlp))[%s + 1])"
    query = f"""select e.id as event_id, e.sources from events e
        where {_UNNAMED_FILING} and {marking.format("e.sources")} >= {least}"""
    return fetch_all(db, UnnamedFiling, query, [[agreed.day], marked_like.sources, marked_like.tlp, agreed.marking])


def least_marked_member(db: Database, agreed: AgreedDay) -> MemberRow:
    """A named member of the vendor incident, preferably of that day. Whoever may see it may see what is inferred."""
    query = f"""select {_COLUMNS} from vendor_members m where incident_id = %s and {_NAMED}
        order by breach_day is distinct from %s, {MEMBER_MARKING}, sources limit 1"""
    return fetch_all(db, MemberRow, query, [agreed.incident_id, agreed.day])[0]
