"""The rule that joins a record to another name that its title gives."""

from collections.abc import Iterator

from threatres.incidents.rules.evidence import (
    FIRM,
    NEAR,
    NONE,
    same_group,
    strongest_evidence,
)
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import (
    AliasGivers,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    SameVictim,
    joined_by,
)
from threatres.normalize.names import (
    MIN_KEY_LENGTH,
    is_generic,
)

# An alias belongs to one organisation when at most this many names give it, and they start with the same letters.
_MOST_GIVERS, _SAME_START_LENGTH = 3, 8
_LONGEST_ACRONYM = 5


def _other_name(index: VictimIndex, givers: AliasGivers) -> Iterator[NameLikeness]:
    alias = givers.alias
    # Many unrelated names give a franchise's name, or the same acronym.
    has_one_owner = len(givers.by_key) <= _MOST_GIVERS and len({key[:_SAME_START_LENGTH] for key in givers.by_key}) == 1
    generic = alias in index.names and is_generic(index.names[alias].tokens)
    if not has_one_owner or len(alias) < MIN_KEY_LENGTH:
        needs = FIRM
    else:
        needs = NONE if givers.is_stated and len(alias) > _LONGEST_ACRONYM and not generic else NEAR
    for nodes in givers.by_key.values():
        for others in index.groups_spelling(alias):
            least = NONE if others is index.by_key.get(alias) else NEAR
            yield NameLikeness(max(needs, least), nodes, others, f"also known as {alias}", (same_group,))


def _short_acronym(index: VictimIndex, candidate: tuple[int, str]) -> Iterator[SameVictim]:
    node, alias = candidate
    evidence = strongest_evidence(index.corpus, [node], index.by_weak_title[alias])
    if evidence.level >= FIRM:
        yield joined_by(evidence, f"also known as {alias}")


ALIAS = VictimRule(
    name="alias",
    sentence="one gives the other as its trading name, former name or acronym",
    branches=(
        VictimBranch(
            name="other_name",
            candidates=candidates.giving_alias,
            needs="nothing; near for an acronym, a generic name or a domain; firm if others give the same alias",
            test=_other_name,
            strength=0.8,
        ),
        VictimBranch(
            name="short_acronym",
            candidates=candidates.giving_short_alias,
            needs="firm",
            test=_short_acronym,
            strength=0.7,
        ),
    ),
)
