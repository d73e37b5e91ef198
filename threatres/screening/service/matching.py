"""Matches suppliers against the store. Screening, watchlists and alerts all come through here."""

from collections.abc import Sequence
from functools import cached_property, partial

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.model.access import owner_at
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.screening import store
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding, MatchedVictims, ScreenedRecord
from threatres.screening.rules.matching import match_suppliers
from threatres.store.clearance import reading_as
from threatres.store.database import Database


class SupplierMatcher:
    """Matches a set of suppliers at once. Create it and use it inside one `snapshot`.

    Give it the owner's connection. Every spelling counts towards how rare a word is, so that all readers get the same
    matches. The records behind those matches are then read at `clearance`.
    """

    def __init__(self, db: Database, suppliers: Sequence[Supplier], clearance: Tlp = Tlp.RED) -> None:
        self._db, self._clearance = db, clearance
        self._matches = match_suppliers(set(suppliers), store.spellings(db)) if suppliers else {}
        self._victims_by_clearance: dict[Tlp, MatchedVictims] = {}

    @cached_property
    def markings(self) -> list[Tlp]:
        """The clearances at which the findings can differ, lowest first."""
        return sorted({Tlp(record.tlp) for record in self._records}, key=TLP_RANK.__getitem__)

    def findings(self, supplier: Supplier, clearance: Tlp) -> list[Finding]:
        if not (matches := self._matches.get(supplier)):
            return []
        if clearance not in self._victims_by_clearance:
            allowed = {level.value for level in Tlp if TLP_RANK[level] <= TLP_RANK[clearance]}
            hidden = {record.incident for record in self._records if record.tlp not in allowed}
            self._victims_by_clearance[clearance] = MatchedVictims(
                record._replace(event_id=None) if record.incident in hidden else record
                for record in self._records
                if record.tlp in allowed
            )
        return self._victims_by_clearance[clearance].findings(supplier, matches)

    @cached_property
    def _records(self) -> list[ScreenedRecord]:
        spellings = {match.observations for matches in self._matches.values() for match in matches}
        with reading_as(self._db, owner_at(self._clearance)):
            records = store.records_with_victims(self._db, (seq for seqs in spellings for seq in seqs))
        is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(self._db))
        shown = {name: without_leak_addresses(name, is_leak_site) for name in {record.name for record in records}}
        return [
            record if shown[record.name] == record.name else record._replace(name=shown[record.name])
            for record in records
        ]
