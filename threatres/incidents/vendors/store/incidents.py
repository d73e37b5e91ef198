"""Reads vendor incidents, as the connection's reader may see them."""

from collections.abc import Callable
from dataclasses import fields, replace
from datetime import date
from functools import cache, partial
from itertools import groupby
from operator import attrgetter

from threatres.collect.boundary import why_forbidden
from threatres.collect.store.fetches import leak_hosts
from threatres.incidents.fields import Event
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.events import AT_PRECISION, with_fields
from threatres.incidents.store.filters import select_events
from threatres.incidents.vendors.model.incidents import (
    EventVendor,
    VendorDetails,
    VendorIncident,
    VendorIncidentDetails,
    VendorIncidentPage,
)
from threatres.incidents.vendors.rules.totals import ShownMember, summarise
from threatres.incidents.vendors.store.lookup import incidents_named
from threatres.model.errors import NotFound
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.store.cursors import cursor_after, offset_of
from threatres.store.database import Database, array, fetch_all, snapshot

_MEMBERS = f"""select m.incident_id, m.vendor, m.product, m.role, m.evidence, m.record_id,
        (select source from observations where record_id = m.record_id limit 1), m.customer, m.breach_day, m.known_day,
        e.id as event_id, e.victim_id, e.victim, {AT_PRECISION.format("e")} as date, e.date_meaning, e.affected,
        e.affected_unit
    from vendor_members m join ({{events}}) e on e.id = m.event_id
    where {{condition}} order by m.incident_id"""


def list_vendor_incidents(
    db: Database, limit: int, cursor: str | None = None, since: date | None = None, min_customers: int = 0
) -> VendorIncidentPage:
    """Those with the most named customers first. With `since`, only those with a record from that day or later."""
    with snapshot(db):
        incidents = [
            incident
            for incident in _incidents(db)
            if incident.customers >= min_customers and (not since or (incident.last_day or date.min) >= since)
        ]
    incidents.sort(
        key=lambda incident: (-incident.customers, -(incident.last_day or date.min).toordinal(), incident.id)
    )
    offset, names = offset_of(cursor), [field.name for field in fields(VendorIncident)]
    page = [VendorIncident(*attrgetter(*names)(incident)) for incident in incidents[offset : offset + limit]]
    return VendorIncidentPage(len(incidents), cursor_after(offset, limit, incidents[offset:]), page)


def show_vendor(db: Database, name: str) -> VendorDetails:
    """Raises NotFound when no record names it, either as a vendor or as a victim."""
    wanted = EventFilter(name.strip())
    with snapshot(db):
        incidents = _incidents(db, incidents_named(db, wanted.text).ids)
        vendors = sorted({incident.vendor for incident in incidents})
        members = {member.event_id for incident in incidents for member in incident.members}
        others = {
            event.id: event
            for spelling in dict.fromkeys(filter(None, [wanted.text, *vendors]))
            for event in _own_events(db, spelling)
            if event.id not in members
        }
    if not incidents and not others:
        raise NotFound(
            f"no record names {wanted.text!r} as a vendor or a victim; `threatres search` finds similar names"
        )
    incidents.sort(key=lambda incident: (incident.first_day or date.min, incident.id), reverse=True)
    newest_first = sorted(others.values(), key=lambda event: (event.date or date.min, event.id), reverse=True)
    return VendorDetails(vendors[0] if len(vendors) == 1 else wanted.text, incidents, newest_first)


def vendors_of(db: Database, event_id: str) -> list[EventVendor]:
    """The vendor incidents that an incident belongs to, each with its best evidence."""
    query = """select distinct on (incident_id) vendor, product, role, evidence from vendor_members
        where event_id = %s order by incident_id, rank, record_id"""
    found = fetch_all(db, EventVendor, query, [event_id])
    scrub = _scrubber(db) if found else str
    return sorted((replace(vendor, evidence=scrub(vendor.evidence)) for vendor in found), key=attrgetter("vendor"))


def _incidents(db: Database, ids: list[str] | None = None) -> list[VendorIncidentDetails]:
    condition = "true" if ids is None else "m.incident_id = any(%(ids)s::uuid[])"
    events = with_fields(f"select * from events where id in (select event_id from vendor_members m where {condition})")
    rows = fetch_all(db, ShownMember, _MEMBERS.format(events=events, condition=condition), {"ids": array(ids or ())})
    scrub = _scrubber(db)
    scrubbed = (
        row._replace(
            vendor=scrub(row.vendor),
            victim=scrub(row.victim),
            evidence=scrub(row.evidence),
            customer=row.customer and scrub(row.customer),
        )
        for row in rows
    )
    return [summarise(list(members)) for _, members in groupby(scrubbed, attrgetter("incident_id"))]


def _own_events(db: Database, name: str) -> list[Event]:
    """The incidents of the victims that have exactly this name."""
    selection = select_events(db, EventFilter(name))
    if selection.approximate:
        return []
    return fetch_all(
        db, Event, with_fields(f"select * from ({selection.sql}) e where relevance = 0"), selection.parameters
    )


def _scrubber(db: Database) -> Callable[[str], str]:
    return cache(partial(without_leak_addresses, is_leak_site=partial(why_forbidden, leak_hosts=leak_hosts(db))))
