"""The other names of a group, so that a report under a security firm's name for it can meet the group's own claim.

Feeds sometimes list separate ransomware brands as one actor. So a brand never takes another name, and an alias leads to
a brand only when it leads to no other.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from threatres.normalize.places import MIN_COUNTRY_NAME_LENGTH, country_names
from threatres.normalize.vocabulary import spelling_lists, spellings


class FeedActors(NamedTuple):
    """What the threat feeds know. Names are spelled as `canonical_actor` gives them."""

    # The names of each actor that has several.
    name_lists: Sequence[Sequence[str]] = ()
    # The names under which a feed has a family of malware, which may be a ransomware brand.
    ransomware: Sequence[str] = ()


NO_FEEDS = FeedActors()


def alias_finder(feeds: FeedActors, claiming_groups: Set[str]) -> Callable[[frozenset[str]], frozenset[str]]:
    """A function that adds their aliases to the names of a report's groups.

    It drops a country, since a report that blames one may mean any group from there.
    """
    listed, families = spelling_lists("actor_aliases"), spellings("actor_families")
    brands = {*claiming_groups, *listed, *families, *families.values(), *spelling_lists("actors")}
    never_renamed = brands.union(feeds.ransomware)
    actors_named: dict[str, list[set[str]]] = defaultdict(list)
    for names in feeds.name_lists:
        for name in names:
            actors_named[name].append(set(names))

    def aliases(name: str) -> set[str]:
        if name in never_renamed:
            return set()
        actors = actors_named.get(name, [])
        own_brands = {brand for brand, names in listed.items() if name in names} or brands & set().union(*actors)
        # One name stands for each actor, so that two actors do not meet through a third that shares a name with both.
        main_names = {min(names - never_renamed) for names in actors}
        return main_names | own_brands if len(own_brands) == 1 else main_names

    def is_country(name: str) -> bool:
        return len(name) >= MIN_COUNTRY_NAME_LENGTH and name in countries and name not in brands

    countries = {name.replace(" ", "") for name in country_names()}
    return cache(lambda names: frozenset(filterfalse(is_country, names)).union(*map(aliases, names)))
