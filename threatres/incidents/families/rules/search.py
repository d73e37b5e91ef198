"""The search for one organisation's family, which goes one tie further at each step."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from threatres.incidents.families.model import KnownVictim, Member, Relative, Seed
from threatres.incidents.families.rules.labels import path_label, same_organisation_label
from threatres.incidents.families.rules.members import seed_of
from threatres.incidents.families.rules.paths import Path, is_reused_name, next_ties
from threatres.incidents.families.rules.recognition import identity_of_listing, is_namesake
from threatres.incidents.families.rules.untied import Untied
from threatres.model.markings import Tlp, strictest
from threatres.organisations.model.listings import StoredListing
from threatres.organisations.model.ties import Relation


class _Route(NamedTuple):
    path: Path
    # The organisations that it passes through, from the start.
    members: tuple[Member, ...]
    # The highest marking of the ties and listings along it.
    tlp: Tlp


class FamilySearch:
    def __init__(self, start: Member, untied: Untied) -> None:
        self.relatives: list[Relative] = []
        self._start, self._untied = start, untied
        self._routes: dict[Seed, _Route] = {}
        self._followed: set[Seed] = set()
        # The ids of the victims and listings that were reached.
        self._reached = {start.own_victim.id} if start.own_victim else set()
        self._visit(start, _Route((), (), Tlp.CLEAR))

    @property
    def next_seeds(self) -> Collection[Seed]:
        """The organisations to look up for the next step. There are none once the family is complete."""
        return self._routes.keys()

    def advance(self, members: Mapping[Seed, Member]) -> None:
        routes, self._routes = self._routes, {}
        for seed, route in routes.items():
            if (member := members.get(seed)) and not is_reused_name(route.path[-1], Relation.FORMER_NAME, member):
                self._visit(member, route)

    def _visit(self, member: Member, route: _Route) -> None:
        path, tlp = route.path, strictest([route.tlp, *(stored.tlp for stored in member.listings)])
        earlier = route.members or (member,)
        victims = [victim for victim in member.victims if not self._untied.is_untied(victim, earlier)]
        if path and (self._untied.is_untied(path[-1].tie.right, earlier) or (member.victims and not victims)):
            return
        for victim in victims:
            # A victim that was found by the start's own name is a question for resolution, and not a relative.
            is_start_again = victim != member.own_victim and is_namesake(victim.identity, self._start.identity)
            if victim.id not in self._reached and not is_start_again:
                label = path_label(path) if path else same_organisation_label(_listing_of(victim, member))
                self.relatives.append(Relative(victim.name, victim, path, label, tlp))
                self._reached.add(victim.id)
        listed = [stored.record_id for stored in member.listings]
        if path and not victims and self._reached.isdisjoint(listed):
            self.relatives.append(Relative(path[-1].tie.right.name, None, path, path_label(path), tlp))
        self._reached.update(listed)
        passed = (*route.members, member)
        for stated in next_ties(path, member):
            if (seed := seed_of(stated.tie)) not in self._followed and seed not in self._reached:
                self._followed.add(seed)
                self._routes[seed] = _Route((*path, stated), passed, strictest([tlp, stated.tlp]))


def _listing_of(victim: KnownVictim, member: Member) -> StoredListing:
    """The member's listing through which the victim was found."""
    return next(own for own in member.listings if is_namesake(identity_of_listing(own.listing), victim.identity))
