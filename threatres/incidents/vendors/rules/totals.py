"""The figures of a vendor incident, from the members that a reader can see."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from threatres.incidents.vendors.model.incidents import VendorEvidence, VendorIncidentDetails, VendorMember
from threatres.incidents.vendors.model.mentions import Role
from threatres.incidents.vendors.rules.naming import words_of
from threatres.incidents.vendors.rules.phrases import lead_of
from threatres.normalize.incident_types import PEOPLE

_ROLE_ORDER = {role: position for position, role in enumerate(Role)}


class ShownMember(NamedTuple):
    """A row of `vendor_members`, with the values of its incident."""

    incident_id: str
    vendor: str
    product: str | None
    role: Role
    evidence: str
    record_id: str | None
    source: str | None
    customer: str | None
    breach_day: date | None
    known_day: date | None
    event_id: str
    victim_id: str
    victim: str
    date: str | None
    date_meaning: str | None
    affected: int | None
    affected_unit: str | None


def summarise(rows: Sequence[ShownMember]) -> VendorIncidentDetails:
    """`rows` are those of one vendor incident."""
    by_event: dict[str, list[ShownMember]] = {}
    for row in sorted(rows, key=lambda row: (_ROLE_ORDER[row.role], row.date or "~", row.victim, row.record_id or "")):
        by_event.setdefault(row.event_id, []).append(row)
    members = [_member(of_event) for of_event in by_event.values()]
    own, customers, inferred = ([member for member in members if member.role is role] for role in Role)
    # An organisation that is named in one incident is not counted again for another that is inferred.
    named_victims = {member.victim_id for member in (*own, *customers)}
    inferred = [member for member in inferred if member.victim_id not in named_victims]
    named = [row for row in rows if row.role is not Role.INFERRED]
    days = [day for row in named for day in (row.breach_day, row.known_day) if day]
    breach_days = Counter(sorted(row.breach_day for row in named if row.breach_day))
    by_vendor = max(_people(own).values(), default=None)
    by_customers = _total(customers, repeated=_people(own).values())
    return VendorIncidentDetails(
        id=rows[0].incident_id,
        vendor=rows[0].vendor,
        product=rows[0].product,
        first_day=_first_shared_day(named) or min(days, default=None),
        last_day=max(days, default=None),
        breach_day=max(breach_days, key=breach_days.__getitem__, default=None),
        customers=len({member.victim_id for member in customers}) + _only_filed_for(own, customers),
        inferred_customers=len({member.victim_id for member in inferred}),
        own_incidents=len(own),
        affected=max(filter(None, (by_vendor, by_customers)), default=None),
        affected_by_vendor=by_vendor,
        affected_by_customers=by_customers,
        inferred_affected=_total(inferred, repeated=[*_people(own).values(), *_people(customers).values()]),
        members=members,
    )


def _first_shared_day(named: Iterable[ShownMember]) -> date | None:
    """The first breach day that two organisations give. One that is earlier, and given by only one, is often wrong."""
    given = Counter(day for day, _ in {(row.breach_day, row.victim_id) for row in named})
    return min((day for day, victims in given.items() if day and victims > 1), default=None)


def _member(rows: Sequence[ShownMember]) -> VendorMember:
    first = rows[0]
    return VendorMember(
        event_id=first.event_id,
        victim_id=first.victim_id,
        victim=first.victim,
        role=first.role,
        date=first.date,
        date_meaning=first.date_meaning,
        affected=first.affected,
        affected_unit=first.affected_unit,
        filed_for=sorted({row.customer for row in rows if row.customer}),
        evidence=[VendorEvidence(row.evidence, row.record_id, row.source) for row in rows],
    )


def _only_filed_for(own: Iterable[VendorMember], customers: Iterable[VendorMember]) -> int:
    """How many customers are named in the vendor's filings, and have no incident here under their own name."""
    filed_for = {lead_of(words_of(name)) for member in own for name in member.filed_for}
    return len(filed_for - {lead_of(words_of(member.victim)) for member in customers}) if filed_for else 0


def _people(members: Iterable[VendorMember]) -> dict[str, int]:
    """Each organisation's highest count of people. Counts of accounts are left out."""
    highest: dict[str, int] = {}
    for member in members:
        if member.affected and member.affected_unit == PEOPLE:
            highest[member.victim_id] = max(member.affected, highest.get(member.victim_id, 0))
    return highest


def _total(members: Iterable[VendorMember], repeated: Iterable[int]) -> int | None:
    """Several filers often repeat one joint figure, or the vendor's, so equal figures count once."""
    return sum(set(_people(members).values()).difference(repeated)) or None
