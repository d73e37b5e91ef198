"""Ties a supplier that is a vendor to the customers that were breached through it."""

from collections.abc import Iterator, Mapping, Sequence

from threatres.incidents.vendors.model.mentions import Role
from threatres.incidents.vendors.rules.naming import name_words, without_trade, words_of
from threatres.incidents.vendors.rules.phrases import lead_of
from threatres.incidents.vendors.store.customers import VendorRecord, vendor_records
from threatres.screening.model import Supplier
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.readings import readings
from threatres.screening.rules.ties import MatchedSupplier, Relation, Tie
from threatres.store.database import Database


class _Vendors:
    """The vendors and products that a reader can see, each with the records of its customers."""

    def __init__(self, records: Sequence[VendorRecord]) -> None:
        self.customers: dict[str, list[VendorRecord]] = {}
        self.by_name: dict[str, set[str]] = {}
        self.by_victim: dict[str, set[str]] = {}
        for record in records:
            for key, vendor in _name_keys(record):
                self.by_name.setdefault(key, set()).add(vendor)
            if record.role is Role.OWN:
                self.by_victim.setdefault(record.victim_id, set()).add(record.vendor)
            else:
                for vendor in filter(None, {record.vendor, record.product}):
                    self.customers.setdefault(vendor, []).append(record)

    def matching(self, matched: MatchedSupplier, lookups: Lookups) -> list[str]:
        """Those that have one of the supplier's names, or whose own incident is at a victim that it matches."""
        names = [name_words(reading.name) for reading in readings(matched.supplier)]
        keys = {"".join(spelling) for words in names for spelling in (words, without_trade(words))}
        found = {vendor for key in keys for vendor in self.by_name.get(key, ())}
        found.update(vendor for victim in matched.hit_victims for vendor in self.by_victim.get(victim, ()))
        for vendor in (vendor for victim in matched.possible_victims for vendor in self.by_victim.get(victim, ())):
            if lead_of(words_of(vendor)) in map(lead_of, names):
                found.add(vendor)
        lookups.keys.update(keys, found)
        return sorted(found)


def vendor_keys(record: VendorRecord) -> list[str]:
    """The look-ups that can find this record."""
    return [*(key for key, _ in _name_keys(record)), record.vendor, record.product or "", record.victim_id]


def _name_keys(record: VendorRecord) -> list[tuple[str, str]]:
    """Each name without its spaces, and the vendor or product that has it."""
    named = [(name, record.vendor) for name in record.names]
    named += [(name, record.product) for name in record.product_names or () if record.product]
    return [(name.replace(" ", ""), vendor) for name, vendor in named]


def breached_customers(
    db: Database, suppliers: Sequence[MatchedSupplier], lookups: Mapping[Supplier, Lookups]
) -> Iterator[Tie]:
    """Only customers whose records name the vendor. Inferred ones are left out."""
    vendors = _Vendors(vendor_records(db))
    for matched in suppliers:
        for vendor in vendors.matching(matched, lookups[matched.supplier]):
            for record in vendors.customers.get(vendor, ()):
                label = f"breached through {record.product or record.vendor}"
                yield Tie(matched.supplier, Relation.THROUGH, label, record.record_id, record.tlp)
