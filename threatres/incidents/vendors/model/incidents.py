"""Vendor incidents, as commands, the API and pages show them."""

from dataclasses import dataclass
from datetime import date

from threatres.incidents.fields import Event
from threatres.incidents.vendors.model.mentions import Role


@dataclass(frozen=True)
class VendorEvidence:
    """Why an incident belongs to a vendor incident."""

    text: str
    # Both are None for an inferred member.
    record_id: str | None
    source: str | None


@dataclass(frozen=True)
class VendorMember:
    """One incident of a vendor incident."""

    event_id: str
    victim_id: str
    victim: str
    role: Role
    # As exact as the records are: `2020`, `2020-02` or `2020-02-07`.
    date: str | None
    date_meaning: str | None
    affected: int | None
    affected_unit: str | None
    # The customers that a filing in the vendor's own name is about.
    filed_for: list[str]
    evidence: list[VendorEvidence]


@dataclass(frozen=True)
class VendorIncident:
    """One breach at a vendor, or of its product. Only the fields named `inferred_` count inferred members."""

    # It can change when records are added, so ask for a vendor by name.
    id: str
    vendor: str
    product: str | None
    # From the first breach day that its records agree on, to the last on which one of them made it known.
    first_day: date | None
    last_day: date | None
    # The day on which most of its records say that the breach began.
    breach_day: date | None
    # Organisations, whether they have an incident of their own or are only named in the vendor's filing.
    customers: int
    inferred_customers: int
    own_incidents: int
    # People. The vendor's figure includes its customers' people, so `affected` is the larger of the two, not their sum.
    affected: int | None
    affected_by_vendor: int | None
    affected_by_customers: int | None
    inferred_affected: int | None


@dataclass(frozen=True)
class VendorIncidentDetails(VendorIncident):
    # The vendor's own incidents, then its customers', then the inferred ones. Each group is oldest first.
    members: list[VendorMember]


@dataclass(frozen=True)
class VendorIncidentPage:
    total: int
    next_cursor: str | None
    results: list[VendorIncident]


@dataclass(frozen=True)
class VendorDetails:
    name: str
    # Newest first.
    incidents: list[VendorIncidentDetails]
    # The vendor's incidents to which no record ties a customer.
    other_incidents: list[Event]


@dataclass(frozen=True)
class EventVendor:
    """A vendor incident that an incident belongs to."""

    vendor: str
    product: str | None
    role: Role
    evidence: str
