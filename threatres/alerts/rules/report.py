"""The supplier report, and what its first page says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from threatres.alerts.rules.standings import SupplierIncident, SupplierStanding
from threatres.alerts.rules.supplier_table import WatchlistStanding
from threatres.model.markings import Tlp
from threatres.model.sources import StoredSource
from threatres.screening.rules.coverage import UNCHECKED
from threatres.screening.rules.ties import Relation


class SharedIncident(NamedTuple):
    """An incident, with the suppliers that it concerns in the same way."""

    found: SupplierIncident
    suppliers: list[SupplierStanding]


class SharedVendor(NamedTuple):
    name: str
    # The suppliers whose own incidents came through it, as records state.
    suppliers: list[SupplierStanding]
    # Further suppliers, of which only the date of the breach points to it.
    inferred: list[SupplierStanding]


@dataclass(frozen=True)
class BoardSummary:
    # How many suppliers have a recent incident of their own, and how many a new one.
    recently_hit: int
    newly_hit: int
    # Closest first, and among those the most serious.
    new: list[SharedIncident]
    # The suppliers' own incidents: the recent ones by seriousness, and then the older ones.
    most_serious: list[SharedIncident]
    # The vendor with most suppliers first.
    shared_vendors: list[SharedVendor]
    unchecked: list[SupplierStanding]

    @property
    def new_own(self) -> list[SharedIncident]:
        return [shared for shared in self.new if shared.found.relation is Relation.OWN]


@dataclass(frozen=True)
class SupplierReport:
    standing: WatchlistStanding
    summary: BoardSummary
    since: date
    made_at: datetime
    marking: Tlp
    # By name.
    sources: Mapping[str, StoredSource]
    # How many matches people have dismissed.
    dismissals: int
    is_held: bool
    # Where people open the dashboard, with no slash at its end.
    base_url: str | None

    @property
    def name(self) -> str:
        return self.standing.watchlist.name


def board_summary(suppliers: Sequence[SupplierStanding], since: date, today: date) -> BoardSummary:
    concerning = [(supplier, found) for supplier in suppliers for found in supplier.incidents]
    own = [(supplier, found) for supplier, found in concerning if found.relation is Relation.OWN]
    new = _shared((supplier, found) for supplier, found in concerning if found.is_new(since))
    new.sort(key=lambda shared: (-shared.found.relation.closeness, shared.found.incident.seriousness), reverse=True)
    serious = _shared(own)
    serious.sort(key=lambda shared: (shared.found.is_recent(today), shared.found.incident.seriousness), reverse=True)
    return BoardSummary(
        recently_hit=sum(supplier.is_recently_hit() for supplier in suppliers),
        newly_hit=sum(supplier.is_newly_hit(since) for supplier in suppliers),
        new=new,
        most_serious=serious,
        shared_vendors=_shared_vendors(own),
        unchecked=[supplier for supplier in suppliers if supplier.status == UNCHECKED],
    )


def _shared(concerning: Iterable[tuple[SupplierStanding, SupplierIncident]]) -> list[SharedIncident]:
    shared: dict[tuple[str, Relation], SharedIncident] = {}
    for supplier, found in concerning:
        shared.setdefault((found.incident.id, found.relation), SharedIncident(found, [])).suppliers.append(supplier)
    return list(shared.values())


def _shared_vendors(own: Iterable[tuple[SupplierStanding, SupplierIncident]]) -> list[SharedVendor]:
    """A vendor is shared when two suppliers were hit through it in different incidents."""
    named: dict[str, dict[str, SupplierStanding]] = {}
    inferred: dict[str, dict[str, SupplierStanding]] = {}
    incidents: dict[str, set[str]] = {}
    for supplier, found in own:
        for by_vendor, vendors in ((named, found.incident.vendors), (inferred, found.incident.inferred_vendors)):
            for vendor in vendors:
                by_vendor.setdefault(vendor, {})[supplier.key] = supplier
                incidents.setdefault(vendor, set()).add(found.incident.id)
    shared = []
    for vendor in sorted(incidents):
        stated = named.get(vendor, {})
        only_inferred = [supplier for key, supplier in inferred.get(vendor, {}).items() if key not in stated]
        if len(stated) + len(only_inferred) > 1 and len(incidents[vendor]) > 1:
            shared.append(SharedVendor(vendor, list(stated.values()), only_inferred))
    return sorted(shared, key=lambda vendor: (-len(vendor.suppliers), -len(vendor.inferred)))
