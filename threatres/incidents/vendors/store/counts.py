"""Counts events with each vendor incident as one."""

from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Role
from threatres.store.database import Database, fetch_one

_NAMED = f"role <> '{Role.INFERRED}'"


class VendorTotals(NamedTuple):
    incidents: int
    # How many fewer events there are when each vendor incident counts once.
    repeats: int
    repeats_with_inferred: int


def counted_as(with_inferred: bool = False) -> str:
    """A query for each member's `event_id` and `counted_as`, the largest vendor incident that it belongs to.

    To count a vendor incident as one, left join it to events `e`, and count distinct `coalesce(counted_as, e.id)`.
    """
    return f"""select distinct on (event_id) event_id, incident_id as counted_as from (
            select event_id, incident_id, count(*) filter (where {_NAMED}) over (partition by incident_id) as size
            from vendor_members where {"true" if with_inferred else _NAMED}) sized
        order by event_id, size desc, incident_id"""


def vendor_totals(db: Database) -> VendorTotals:
    repeats = "(select count(*) - count(distinct counted_as) from ({}) members)"
    query = f"""select (select count(distinct incident_id) from vendor_members) as incidents,
        {repeats.format(counted_as())} as repeats,
        {repeats.format(counted_as(with_inferred=True))} as repeats_with_inferred"""
    return fetch_one(db, VendorTotals, query)
