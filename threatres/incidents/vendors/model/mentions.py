"""What a record says of a vendor, and the rows that are built from that."""

from collections.abc import Sequence
from datetime import date
from enum import StrEnum
from typing import NamedTuple


class Cue(StrEnum):
    """How a record names a vendor. When a record names several, the one whose cue is listed first is its `vendor`."""

    # The source has a column for it.
    COLUMN = "column"
    # "a vulnerability in Ferrymark Transfer"
    EXPLOITED = "exploited"
    # "its billing vendor, Quillon", "via Quillon"
    ROLE = "role"
    # "Quillon on behalf of Halden School"
    FILED_FOR = "filed_for"
    # "the cloud provider Quillon", in a record that is filed under Quillon and names a customer.
    OWN_TRADE = "own_trade"
    # The rest can mean something else, and count only when other records bear them out.
    # "the Quillon breach"
    NAMED_BREACH = "named_breach"
    # "the Ferrymark vulnerability", which can also be the name of the flaw.
    NAMED_FLAW = "named_flaw"
    # "the Quillon attack", which can also be named after a group or a method.
    NAMED_ATTACK = "named_attack"
    # "Halden School (Quillon)", which can also give a brand or a parent.
    BRACKET = "bracket"
    # "Quillon (Halden School)"
    BEFORE_BRACKET = "before_bracket"

    @property
    def is_enough(self) -> bool:
        return self in (Cue.COLUMN, Cue.EXPLOITED, Cue.ROLE, Cue.FILED_FOR, Cue.OWN_TRADE)


class VendorMention(NamedTuple):
    """A name that one record gives, or may give, as that of a vendor."""

    name: str
    cue: Cue
    # The words of the record that say so.
    evidence: str
    # Whether the record is filed under the vendor's own name, and not under its customer's.
    is_own: bool = False
    # The customer that such a record names, if it names one.
    customer: str | None = None
    # What else the record calls the vendor: its legal name, or its initials.
    other_names: Sequence[str] = ()
    # When the name is a product's, the maker that the record gives.
    maker: str | None = None


class PlacedMention(NamedTuple):
    """A stored mention, with what grouping needs to know of its record and of that record's incident."""

    mention: VendorMention
    record_id: str
    # Its place among the record's mentions. The surest is 0.
    rank: int
    source: str
    # The rank of its source's marking, or of its record's if that is higher. TLP:CLEAR is 0.
    marking: int
    event: "DatedEvent"
    # The marking that its record states for itself.
    tlp: str | None = None


class DatedEvent(NamedTuple):
    id: str
    victim_id: str
    sources: Sequence[str]
    # The day on which the breach began, if a record gives it to the day.
    breach_day: date | None
    # When the record made it known; failing that, the incident's date.
    known_day: date | None


class NamedEvent(NamedTuple):
    """An incident under one of its victim's names. It may be a vendor's own."""

    name: str
    record_id: str
    event: DatedEvent
    # As in `PlacedMention`.
    marking: int


class Role(StrEnum):
    """What an incident is to a vendor incident."""

    OWN = "own"
    # A record names the vendor.
    CUSTOMER = "customer"
    # No record names the vendor, but the breach began on its tell-tale day.
    INFERRED = "inferred"


class MemberRow(NamedTuple):
    """A row of `vendor_members`, which explains each column."""

    incident_id: str
    vendor: str
    event_id: str
    role: Role
    record_id: str | None
    evidence: str
    sources: list[str]
    names: list[str]
    leads: list[str]
    breach_day: date | None = None
    known_day: date | None = None
    named_as: str | None = None
    rank: int | None = None
    product: str | None = None
    product_names: list[str] | None = None
    customer: str | None = None
    tlp: str | None = None
