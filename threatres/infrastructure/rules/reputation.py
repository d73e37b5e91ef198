"""Works out what lists and sensors say about a value. Evidence that it is hostile overrules any warning list."""

from collections.abc import Iterable
from typing import NamedTuple

from threatres.infrastructure.model.lists import is_blocklist, is_open_service
from threatres.infrastructure.model.lookup import BlocklistEntry, Lookup, LookupRecord

# A sighting with this threat score is an attack. On Cowrie's scale it is a password guess.
ATTACK_SCORE = 50


class Listings(NamedTuple):
    """The lists that have a value, or a network or domain that contains it."""

    blocklists: list[BlocklistEntry]
    warning_lists: list[str]

    @property
    def known_benign(self) -> list[str]:
        return [] if self.blocklists else [name for name in self.warning_lists if not is_open_service(name)]


def listings_of(records: Iterable[LookupRecord]) -> Listings:
    blocklists, warning_lists = [], set()
    for record in records:
        if not record.is_current:
            continue
        if count := record.fields.get("blocklists"):
            blocklists.append(
                BlocklistEntry(record.key, record.source, record.source_title, None, count, record.last_seen)
            )
        elif name := record.fields.get("blocklist") or record.fields.get("known_benign"):
            # A stored record can come from a parser that took every list for benign, so its name is judged here too.
            if "blocklist" in record.fields or is_blocklist(name):
                blocklists.append(
                    BlocklistEntry(record.key, record.source, record.source_title, name, 1, record.last_seen)
                )
            else:
                warning_lists.add(name)
    blocklists.sort(key=lambda entry: (-entry.count, entry.name or "", entry.key))
    return Listings(blocklists, sorted(warning_lists))


def add_reputation(lookup: Lookup, listings: Listings) -> None:
    """Fill in a lookup's lists and warnings. Its sightings must be there already."""
    lookup.blocklists, lookup.warning_lists = listings.blocklists, listings.warning_lists
    lookup.warnings = [_blocklist_warning(entry, lookup.key) for entry in listings.blocklists]
    if lookup.sightings and (score := lookup.sightings.highest_score or 0) >= ATTACK_SCORE:
        lookup.warnings.append(f"Your sensors saw it attack, with a threat score of up to {score:g}.")
    if not lookup.warnings:
        lookup.known_benign = listings.known_benign
        for name in filter(is_open_service, listings.warning_lists):
            lookup.notes.append(f"It is on “{name}”. Anyone can use such a service, so that does not make it safe.")
    elif listings.warning_lists:
        names = ", ".join(f"“{name}”" for name in listings.warning_lists)
        lookup.warnings.append(f"It is also on {names}, but that does not make it safe.")


def _blocklist_warning(entry: BlocklistEntry, key: str) -> str:
    within = "" if entry.key == key else f" as part of {entry.key}"
    if entry.name:
        return f"On the blocklist “{entry.name}”{within}, as of {entry.last_seen:%Y-%m-%d}."
    lists = "1 blocklist" if entry.count == 1 else f"{entry.count} blocklists"
    return f"On {lists}{within}, according to {entry.source_title} as of {entry.last_seen:%Y-%m-%d}."
