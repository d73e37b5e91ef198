"""Finds families when they are asked for, by following ties outwards through a few keyed look-ups.

No family is stored. So a merge, a new record or a new list shows at once, and each reader follows only the ties and
victims that they may see.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from threatres.incidents.families.model import Family, Member, Relative, Seed
from threatres.incidents.families.rules.search import FamilySearch
from threatres.incidents.families.rules.untied import Untied
from threatres.incidents.families.store.members import MemberFinder
from threatres.organisations.store.decided import decided_ties
from threatres.store.database import Database, snapshot


def families_of(db: Database, starts: Collection[Seed]) -> dict[Seed, list[Relative]]:
    """The relatives of each organisation that has any, closest first. A victim is given by its id."""
    return {start: family.relatives for start, family in search_families(db, starts).items() if family.relatives}


def search_families(db: Database, starts: Collection[Seed]) -> dict[Seed, Family]:
    """One for every start, even if it has no relatives."""
    with snapshot(db):
        decided = decided_ties(db)
        finder = MemberFinder(db, decided.tied)
        untied_records = {end.record_id for pair in decided.untied for end in pair if end.record_id}
        members = finder.members({*starts, *untied_records}, are_starts=True)
        untied, for_untied = Untied(decided.untied, members), set(_looked_up(untied_records, members))
        families, searches = {}, {}
        for start in starts:
            families[start] = Family([], set(_looked_up([start], members)))
            if (member := members.get(start)) and (member.listings or member.ties):
                searches[start] = search = FamilySearch(member, untied)
                families[start] = Family(search.relatives, families[start].looked_up | for_untied)
        while seeds := {seed for search in searches.values() for seed in search.next_seeds}:
            members = finder.members(seeds, are_starts=False)
            for start, search in searches.items():
                families[start].looked_up.update(_looked_up(search.next_seeds, members))
                search.advance(members)
    return families


def _looked_up(seeds: Iterable[Seed], members: Mapping[Seed, Member]) -> Iterator[str]:
    for seed in seeds:
        if isinstance(seed, str):
            yield seed
        if seed in members:
            yield from members[seed].looked_up
