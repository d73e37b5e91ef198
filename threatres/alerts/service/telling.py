"""Works out the messages for the audiences of one watchlist, from the suppliers whose matches have changed."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.batches import RunContext, batches
from threatres.alerts.rules.lifecycle import Change, SupplierNow, Thread, find_changes
from threatres.alerts.rules.records import MatchedRecord, StoredMatch, WatchedRecord, watched_record
from threatres.alerts.store import audiences, matches, records, suppliers
from threatres.alerts.store.audiences import Audience
from threatres.alerts.wording.messages import MessageWriter
from threatres.channels.model import Message
from threatres.channels.settings import AlertSettings
from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.incidents.store.bulk_loads import bulk_loads
from threatres.model.access import owner_at
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.screening.rules.ties import Relation
from threatres.screening.store.records import screened_records
from threatres.store.clearance import reading_as
from threatres.store.database import Database


class StoreNow(NamedTuple):
    # Every record up to this observation is both normalised and resolved.
    last_observation: int
    # A digest of the release and the rules of the published result. None while new rules have yet to be published.
    rules: str | None


class Told(NamedTuple):
    messages: list[Message]
    changes: list[Change]


class Teller:
    """Reads a watchlist's changed matches once, for all of its audiences."""

    def __init__(
        self, db: Database, watchlist: StoredWatchlist, generation: int, store: StoreNow, settings: AlertSettings
    ) -> None:
        """`generation` is that of the audience which is furthest behind."""
        self._db, self._watchlist, self._store, self._settings = db, watchlist, store, settings
        keys = matches.changed_suppliers(db, watchlist.name, generation)
        self._suppliers = suppliers.listed(db, watchlist.name, keys)
        self._matches: dict[str, list[StoredMatch]] = {}
        for match in matches.of_suppliers(db, watchlist.name, keys):
            self._matches.setdefault(match.supplier_key, []).append(match)
        self._records = _read_records(db, (match for found in self._matches.values() for match in found))
        self._sources = fetches.stored_sources(db)

    def has_records_above(self, clearance: Tlp) -> bool:
        return any(TLP_RANK[Tlp(found.record.tlp)] > TLP_RANK[clearance] for found in self._records.values())

    def tell(self, audience: Audience, clearance: Tlp) -> Told:
        """Write the audience's messages, and save that it has been given them."""
        db, name = self._db, self._watchlist.name
        keys = matches.changed_suppliers(db, name, audience.generation if clearance is audience.clearance else 0)
        before = audiences.threads(db, name, audience.channel, keys)
        threads = {key: list(map(copy, before.get(key, ()))) for key in keys if key in before or key in self._matches}
        suppliers_now = self._suppliers_now(threads, audience, clearance)
        changes = [change for now in suppliers_now for change in find_changes(threads[now.key], now)]
        messages = self._messages(changes, audience, clearance) if changes else []
        changed = {key: found for key, found in threads.items() if found != before.get(key, [])}
        audiences.replace_threads(db, name, audience.channel, changed)
        is_settled = all(now.is_settled for now in suppliers_now)
        audience = replace(
            audience,
            clearance=clearance,
            last_observation=max(audience.last_observation, self._store.last_observation),
            revision=self._watchlist.revision,
            generation=self._watchlist.generation if is_settled else audience.generation,
            rules=(self._store.rules if is_settled else None) or audience.rules or "",
        )
        audiences.save(db, name, audience)
        return Told(messages, changes)

    def _suppliers_now(
        self, threads: Mapping[str, Sequence[Thread]], audience: Audience, clearance: Tlp
    ) -> list[SupplierNow]:
        told = {key: {record for thread in found for record in thread.records} for key, found in threads.items()}
        all_told = set[str]().union(*told.values())
        awaiting = records.awaiting_resolve(self._db, all_told)
        # A record whose marking was raised has not been withdrawn, so its alert must not be called void.
        marked = records.marked_above(self._db, all_told, clearance)
        hidden = {name for name, source in self._sources.items() if TLP_RANK[source.tlp] > TLP_RANK[clearance]}
        # A payload that was fetched before the audience's last record was collected is being read again.
        last_collected = records.collected_at(self._db, audience.last_observation)

        def supplier_now(key: str) -> SupplierNow:
            listed, (matched, muted) = self._suppliers[key], self._matched_records(key, clearance)
            history_ends = max(audience.last_observation, listed.listed_after)
            fresh = {
                record_id
                for record_id, found in matched.items()
                if found.arrival.first_seq > history_ends and found.arrival.fetched_at >= last_collected
            }
            is_edited = listed.revision > audience.revision or clearance is not audience.clearance
            is_settled = is_edited or (self._store.rules is not None and awaiting.isdisjoint(told[key]))
            return SupplierNow(key, matched, fresh, muted | (marked & told[key]), hidden, is_edited, is_settled)

        return list(map(supplier_now, threads))

    def _matched_records(self, key: str, clearance: Tlp) -> tuple[dict[str, MatchedRecord], set[str]]:
        """A supplier's records that alert at this clearance, and the ids of those that are kept quiet."""
        matched, muted = dict[str, MatchedRecord](), set[str]()
        for match in self._matches.get(key, ()):
            if clearance not in match.readers:
                continue
            muted.update(match.dismissed)
            if match.relation is Relation.FAMILY and not self._watchlist.family_alerts:
                muted.update(match.records)
                continue
            for found in filter(None, map(self._records.get, match.records)):
                matched.setdefault(found.record.record_id, MatchedRecord(*found, match))
        return matched, muted - matched.keys()

    def _messages(self, changes: Sequence[Change], audience: Audience, clearance: Tlp) -> list[Message]:
        db = self._db
        fresh = [matched.record for change in changes for matched in change.fresh]
        loads = bulk_loads(db, audience.last_observation) if fresh else []
        names_by_day = {(load.source, load.actor, load.day): load.names for load in loads}
        bulk_loaded = {
            record.record_id: names
            for record in fresh
            if record.actor and record.date and (names := names_by_day.get((record.source, record.actor, record.date)))
        }
        is_upgrade = bool(audience.rules) and self._store.rules not in (None, audience.rules)
        run = RunContext(
            today=datetime.now(UTC).date(),
            flood=self._settings.flood,
            last_observation=audience.last_observation,
            bulk_loaded=bulk_loaded,
            history_is_digest=is_upgrade or audience.rules is None,
        )
        with reading_as(db, owner_at(clearance)):
            details = records.details(db, {matched.record.seq for change in changes for matched in change.records})
        writer = MessageWriter(
            watchlist=self._watchlist.name,
            suppliers={change.supplier_key: self._suppliers[change.supplier_key].supplier.label for change in changes},
            sources={name: source.title for name, source in self._sources.items()},
            details=details,
            bulk_loaded=bulk_loaded,
            correction_marking=partial(self._correction_marking, clearance),
            base_url=self._settings.base_url,
        )
        return writer.messages(batches(changes, run), is_upgrade)

    def _correction_marking(self, clearance: Tlp, key: str) -> Tlp:
        """The lowest clearance at which the supplier's matches are these. Below it, there may be nothing to correct."""
        found = self._matches.get(key, ())
        return next(
            level for level in Tlp if all((level in row.readers) == (clearance in row.readers) for row in found)
        )


def _read_records(db: Database, found: Iterable[StoredMatch]) -> dict[str, WatchedRecord]:
    """By record id, with leak-site addresses taken out of the names."""
    wanted = {record_id for match in found for record_id in match.records}
    arrivals = {arrival.seq: arrival for arrival in records.arrivals(db, wanted)} if wanted else {}
    is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(db))
    return {
        record.record_id: watched_record(
            record._replace(name=without_leak_addresses(record.name, is_leak_site)), arrivals[record.seq]
        )
        for record in screened_records(db, arrivals)
    }
