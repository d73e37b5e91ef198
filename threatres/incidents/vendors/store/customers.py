"""The records that tie customers to vendors, for screening."""

from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Role
from threatres.incidents.vendors.store.members import MEMBER_MARKING
from threatres.model.markings import Tlp
from threatres.store.database import Database, fetch_all


class VendorRecord(NamedTuple):
    """A record of a vendor's own incident, or of a customer that names the vendor."""

    record_id: str
    victim_id: str
    role: Role
    vendor: str
    product: str | None
    # As in `vendor_members`.
    names: list[str]
    product_names: list[str] | None
    # The highest marking among the sources that the tie rests on.
    tlp: Tlp


class FiledFor(NamedTuple):
    """A customer that a record in its vendor's name is about."""

    customer: str
    vendor: str
    observation: int


def vendor_records(db: Database) -> list[VendorRecord]:
    # The tie stands even where another record's marking hides the event, so the victim is read from `members`.
    query = f"""select m.record_id, v.entity_id as victim_id, m.role, m.vendor, m.product, m.names, m.product_names,
            {MEMBER_MARKING} as tlp
        from vendor_members m join members v on v.record_id = m.record_id and v.entity_type = 'victim'
        where m.role <> '{Role.INFERRED}' order by m.record_id, m.vendor"""
    return fetch_all(db, VendorRecord, query)


def customers_filed_for(db: Database) -> list[FiledFor]:
    query = """select v.customer, v.named_as as vendor, m.observation from vendor_members v
        join members m on m.record_id = v.record_id and m.entity_type = 'event'
        where v.customer is not null order by v.record_id, v.rank"""
    return fetch_all(db, FiledFor, query)
