"""The pairs of organisations that a person has said are not family."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.incidents.families.model import Identity, KnownVictim, Member, Seed
from threatres.incidents.families.rules.recognition import is_namesake
from threatres.organisations.model.ties import TieEnd


class _UntiedEnd(NamedTuple):
    # A victim's id, or the key or the domain of an organisation that is only named.
    id: str
    identity: Identity

    def is_the_member(self, member: Member) -> bool:
        is_own_victim = member.own_victim is not None and member.own_victim.id == self.id
        return is_own_victim or is_namesake(self.identity, member.identity)


class Untied:
    """A decision hides only the victim that it names, but from every spelling of the other organisation."""

    def __init__(self, pairs: Iterable[tuple[TieEnd, TieEnd]], members: Mapping[Seed, Member]) -> None:
        """`members` has the victims of the ends that are records."""
        self._untied_from: dict[str, list[_UntiedEnd]] = {}
        for pair in pairs:
            left, right = (_untied_end(end, members) for end in pair)
            if left and right:
                self._untied_from.setdefault(left.id, []).append(right)
                self._untied_from.setdefault(right.id, []).append(left)

    def is_untied(self, other: KnownVictim | TieEnd, members: Sequence[Member]) -> bool:
        """Whether the other was untied from any of these members."""
        ends = self._untied_from.get(other.id if isinstance(other, KnownVictim) else other.key or other.domain, ())
        return any(end.is_the_member(member) for end in ends for member in members)


def _untied_end(end: TieEnd, members: Mapping[Seed, Member]) -> _UntiedEnd | None:
    if not end.record_id:
        return _UntiedEnd(end.key or end.domain, Identity(frozenset({end.key} - {""}), frozenset({end.domain} - {""})))
    victim = members[end.record_id].own_victim if end.record_id in members else None
    return victim and _UntiedEnd(victim.id, victim.identity)
