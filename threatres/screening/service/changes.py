"""Finds what has changed in the store since suppliers were last matched, in the terms of their look-ups."""

from array import array
from collections.abc import Iterator, Sequence
from datetime import date
from importlib.metadata import version

from threatres.collect.store import fetches, observations
from threatres.incidents.families.store.victims import known_victims, victims_of_records
from threatres.incidents.service.normalize import stored_reports
from threatres.incidents.store import bookmarks, corpus_state, normalized
from threatres.incidents.store.bookmarks import ReportChanges
from threatres.incidents.vendors.store.customers import vendor_records
from threatres.model.entities import EVENT, VICTIM
from threatres.model.groups import INCIDENTS, ORGANISATIONS
from threatres.model.rules import RULES_VERSION
from threatres.organisations.store.decided import decided_ties
from threatres.organisations.store.lookup import last_listing, ties_in_reports
from threatres.resolution.store.decisions import last_decision
from threatres.resolution.store.resolves import last_run
from threatres.screening.rules.lookups import StoreChange, hashes_of
from threatres.screening.rules.spellings import FiledSpellings, Spelling
from threatres.screening.service.vendors import vendor_keys
from threatres.screening.store import changes
from threatres.screening.store.changes import MatchingBookmark
from threatres.screening.store.records import markings_with_data
from threatres.screening.store.spellings import added_spellings, spellings_of_reports, spellings_with_keys
from threatres.store.database import Database, digest

# For a larger change, matching every supplier is about as fast as finding those that it reaches.
MOST_CHANGED = 20_000
_PAIR_TYPE, _HASH_BITS = "Q", 32


def take_change(db: Database) -> StoreChange:
    """The change since this was last called. Call it inside a snapshot, as the store's owner."""
    before, basis, state = changes.read_bookmark(db), _basis(db), _state(db)
    if before and (before.basis, before.state) == (basis, state):
        return StoreChange()
    added = {digest(repr(spelling).encode()): spelling for spelling in added_spellings(db)}
    linking = set(_linking_rows(db))
    now = MatchingBookmark(
        basis, state, changes.last_change(db), array("q", added).tobytes(), array(_PAIR_TYPE, linking).tobytes()
    )
    reports = bookmarks.changes_since(db, "match", until="normalize")
    changes.write_bookmark(db, now)
    bookmarks.set_bookmark(db, "match", until="normalize")
    if not (before and reports and before.basis == basis):
        return StoreChange(is_everything=True)
    added_before = set(array("q", before.added_spellings))
    victims, events = (changes.changed_entities(db, kind, before.last_change, MOST_CHANGED) for kind in (VICTIM, EVENT))
    skipped = changes.keys_of_skipped(db, before.last_change, MOST_CHANGED)
    # Of a spelling that has gone, only the hash is left.
    if added_before - added.keys() or max(*map(len, (victims, events, skipped)), *map(len, reports)) >= MOST_CHANGED:
        return StoreChange(is_everything=True)
    change = StoreChange()
    change.key_hashes.update(pair >> _HASH_BITS for pair in linking ^ set(array(_PAIR_TYPE, before.linking_rows)))
    change.add_keys([*events, *skipped])
    victims += _add_reports(db, change, reports, [added[row] for row in added.keys() - added_before])
    _add_victims(db, change, victims)
    return change


def _basis(db: Database) -> int:
    sources = fetches.stored_sources(db)
    lists = [name for name, source in sources.items() if source.asset_group == ORGANISATIONS]
    indexed = last_run(db, ORGANISATIONS, published=True)
    # A supplier's names count for a number of years back from this one.
    rules = version("threatres"), RULES_VERSION, normalized.has_current_rules(db), date.today().year
    derived = indexed and (indexed.rules, indexed.figures["last_redaction"], last_listing(db))
    families = observations.state_of(db, lists), derived, decided_ties(db).untied
    shown = sources, markings_with_data(db), sorted(fetches.leak_hosts(db)), corpus_state.last_redaction(db)
    return digest(repr((rules, families, shown)).encode())


def _state(db: Database) -> int:
    runs = (last_run(db, group, published=True) for group in (INCIDENTS, ORGANISATIONS))
    resolved = [run and run.inputs for run in runs], changes.last_change(db)
    decided = [last_decision(db, group) for group in (INCIDENTS, ORGANISATIONS)]
    arrived = bookmarks.bookmark_state(db, "normalize"), bookmarks.bookmark_state(db, None)
    return digest(repr((resolved, decided, arrived)).encode())


def _linking_rows(db: Database) -> Iterator[int]:
    """For each tie and vendor's record: the hash of each key that finds it, and then its own."""
    keyed: list[tuple[object, Sequence[str | None]]] = [(record, vendor_keys(record)) for record in vendor_records(db)]
    for stated in (*decided_ties(db).tied, *ties_in_reports(db)):
        ends = stated.tie.left, stated.tie.right
        keyed.append((stated, [key for end in ends for key in (end.record_id, end.key, end.domain)]))
    for row, keys in keyed:
        own_hash, *key_hashes = hashes_of([repr(row), *filter(None, keys)])
        yield from (key_hash << _HASH_BITS | own_hash for key_hash in key_hashes)


def _add_reports(db: Database, change: StoreChange, reports: ReportChanges, spellings: list[Spelling]) -> list[str]:
    """Add the records that have come or gone, and these further spellings. Returns the records' victims."""
    sources = fetches.stored_sources(db)
    new, old = (stored_reports(db, sources, seqs) for seqs in reports)
    added, removed = {*spellings, *spellings_of_reports(new)}, spellings_of_reports(old)
    stored = spellings_with_keys(db, {spelling.key for spelling in added | removed}, without=reports.added)
    # Most revisions leave the name as it was.
    unchanged = FiledSpellings([*stored, *added & removed])
    change.add_spellings(FiledSpellings(added), unchanged, are_removed=False)
    change.add_spellings(FiledSpellings(removed), unchanged, are_removed=True)
    record_ids = {found.id for found in (*new, *old)}
    change.add_keys(record_ids)
    return list(victims_of_records(db, record_ids).values())


def _add_victims(db: Database, change: StoreChange, victims: list[str]) -> None:
    change.add_keys([*victims, *map(str, changes.observations_in(db, victims))])
    for victim in known_victims(db, set(victims)):
        change.add_keys([*victim.records, *victim.identity.name_keys, *victim.stated_domains])
