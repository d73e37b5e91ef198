"""Matches suppliers against the store. Screening, watchlists and alerts all come through here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property, partial

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.incidents.store.normalized import current_versions
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding, MatchedVictims, ScreenedRecord, matched_supplier
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.matching import SpellingMatch
from threatres.screening.rules.ties import Tie
from threatres.screening.service.spellings import StoredSpellings
from threatres.screening.service.ties import find_ties
from threatres.screening.store.records import markings_with_data, screened_records, with_rest_of_victims
from threatres.store.clearance import current_reader, reading_as
from threatres.store.database import Database

FindingsBySupplier = dict[Supplier, list[Finding]]


class SupplierMatcher:
    """Matches a set of suppliers at once, as the connection's reader. Create it and use it inside one `snapshot`."""

    def __init__(self, db: Database, suppliers: Iterable[Supplier]) -> None:
        self._db, self._reader, self._suppliers = db, current_reader(db), set(suppliers)
        self._matches: dict[Supplier, list[SpellingMatch]] = {}
        self._lookups: dict[Supplier, Lookups] = defaultdict(Lookups)
        self._spellings = StoredSpellings(db)
        self._records: dict[int, ScreenedRecord] = {}
        self._findings_by_clearance: dict[Tlp, FindingsBySupplier] = {}

    @cached_property
    def clearances(self) -> list[Tlp]:
        """The clearances at which the findings can differ, lowest first."""
        return markings_with_data(self._db)

    @cached_property
    def markings(self) -> list[Tlp]:
        """Those of the records and ties that were found, lowest first."""
        found = self._all_findings(self._reader.clearance).values()
        of_ties = {finding.tie.tlp for findings in found for finding in findings if finding.tie}
        return sorted({Tlp(record.tlp) for record in self._records.values()} | of_ties, key=TLP_RANK.__getitem__)

    def findings(self, supplier: Supplier, clearance: Tlp = Tlp.RED) -> list[Finding]:
        """Closest first. With a `clearance` below the reader's, they are what a reader at that clearance gets."""
        hides_something = any(TLP_RANK[marking] > TLP_RANK[clearance] for marking in self.clearances)
        return self._all_findings(clearance if hides_something else self._reader.clearance).get(supplier, [])

    def lookups(self, supplier: Supplier) -> Lookups:
        """All that the findings which were asked for so far depend on."""
        return self._lookups[supplier]

    def _all_findings(self, clearance: Tlp) -> FindingsBySupplier:
        if clearance not in self._findings_by_clearance:
            self._findings_by_clearance[clearance] = self._with_ties(self._named(self._suppliers, clearance), clearance)
        return self._findings_by_clearance[clearance]

    def _named(self, suppliers: Collection[Supplier], clearance: Tlp) -> FindingsBySupplier:
        """The victims that match these suppliers by name or domain."""
        if unmatched := {supplier: self._lookups[supplier] for supplier in suppliers if supplier not in self._matches}:
            self._matches |= (found := self._spellings.match(unmatched))
            self._read({seq for matches in found.values() for match in matches for seq in match.observations})
            every_victim = MatchedVictims(self._records.values())
            for supplier, matches in found.items():
                observations = [seq for match in matches for seq in match.observations]
                self._lookups[supplier].keys.update(map(str, observations), every_victim.ids_around(observations))
        victims = self._victims(clearance)
        return {supplier: victims.findings(supplier, self._matches[supplier]) for supplier in suppliers}

    def _with_ties(self, own: FindingsBySupplier, clearance: Tlp) -> FindingsBySupplier:
        with reading_as(self._db, replace(self._reader, clearance=clearance)):
            matched = [matched_supplier(supplier, findings) for supplier, findings in own.items()]
            ties = find_ties(self._db, matched, self._lookups)
        if not ties:
            return own
        named = self._named({tie.target for tie in ties if isinstance(tie.target, Supplier)}, clearance)
        observation_of = current_versions(self._db, {tie.target for tie in ties if isinstance(tie.target, str)})
        self._read(observation_of.values())
        every_victim = MatchedVictims(self._records.values())
        victims, by_supplier = self._victims(clearance), dict[Supplier, list[Tie]]()
        for tie in ties:
            by_supplier.setdefault(tie.supplier, []).append(tie)
            if isinstance(tie.target, Supplier):
                self._lookups[tie.supplier].include(self._lookups[tie.target])
            else:
                around = every_victim.ids_around([observation_of.get(tie.target, 0)])
                self._lookups[tie.supplier].keys.update([tie.target], around)
        return own | {supplier: victims.with_ties(own[supplier], its, named) for supplier, its in by_supplier.items()}

    def _read(self, observations: Iterable[int]) -> None:
        """Read these observations and the rest of their victims, with leak-site addresses taken out of the names."""
        if not (unread := [seq for seq in observations if seq not in self._records]):
            return
        records = screened_records(self._db, with_rest_of_victims(self._db, unread))
        is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(self._db))
        shown = {name: without_leak_addresses(name, is_leak_site) for name in {record.name for record in records}}
        for record in records:
            is_unchanged = shown[record.name] == record.name
            self._records[record.seq] = record if is_unchanged else record._replace(name=shown[record.name])

    def _victims(self, clearance: Tlp) -> MatchedVictims:
        allowed = {level.value for level in Tlp if TLP_RANK[level] <= TLP_RANK[clearance]}
        hidden = {record.incident for record in self._records.values() if record.tlp not in allowed}
        return MatchedVictims(
            record._replace(event_id=None) if record.incident in hidden else record
            for record in self._records.values()
            if record.tlp in allowed
        )
