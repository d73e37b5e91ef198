"""Finds families when they are asked for, by following ties outwards through a few keyed look-ups.

No family is stored. So a merge, a new record or a new list shows at once, and each reader follows only the ties and
victims that they may see.
"""

from collections.abc import Collection

from threatres.incidents.families.model import Relative, Seed
from threatres.incidents.families.rules.search import FamilySearch
from threatres.incidents.families.rules.untied import Untied
from threatres.incidents.families.store.members import MemberFinder
from threatres.organisations.store.decided import decided_ties
from threatres.store.database import Database, snapshot


def families_of(db: Database, starts: Collection[Seed]) -> dict[Seed, list[Relative]]:
    """The relatives of each organisation that has any, closest first. A victim is given by its id."""
    with snapshot(db):
        decided = decided_ties(db)
        finder = MemberFinder(db, decided.tied)
        untied_records = {end.record_id for pair in decided.untied for end in pair if end.record_id}
        members = finder.members({*starts, *untied_records}, are_starts=True)
        untied = Untied(decided.untied, members)
        searches = {
            start: FamilySearch(member, untied)
            for start in starts
            if (member := members.get(start)) and (member.listings or member.ties)
        }
        while seeds := {seed for search in searches.values() for seed in search.next_seeds}:
            members = finder.members(seeds, are_starts=False)
            for search in searches.values():
                search.advance(members)
    return {start: search.relatives for start, search in searches.items() if search.relatives}
