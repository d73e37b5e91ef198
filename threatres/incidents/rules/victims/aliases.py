"""The rule that joins a record to another name that its title gives."""

from collections.abc import Iterator

from threatres.incidents.rules.circumstances import are_claims, listed_side_by_side, same_group
from threatres.incidents.rules.evidence import FIRM, NEAR, NONE, strongest_evidence
from threatres.incidents.rules.victims import candidates, name_parts
from threatres.incidents.rules.victims.candidates import (
    AliasGivers,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import core_key
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    NearMiss,
    SameVictim,
    joined_by,
)
from threatres.normalize.names import (
    MIN_KEY_LENGTH,
    is_generic,
    parse_name,
)

# An alias belongs to one organisation when at most this many names give it, and they start with the same letters.
_MOST_GIVERS, _SAME_START_LENGTH = 3, 8
_LONGEST_ACRONYM = 5
_RECORDS_TO_STAND, _STAND_APART_CONFIDENCE = 2, 0.4


def _other_name(index: VictimIndex, givers: AliasGivers) -> Iterator[NameLikeness | NearMiss]:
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
            if _stand_apart(index, alias, nodes, others):
                reason = "each name has records of its own, and only one source says that they are one"
                yield NearMiss(nodes[0], others[0], f"also known as {alias}", reason, _STAND_APART_CONFIDENCE)
                continue
            least = NONE if others is index.by_key.get(alias) else NEAR
            yield NameLikeness(max(needs, least), nodes, others, f"also known as {alias}", (same_group,))


def _stand_apart(index: VictimIndex, alias: str, givers: list[int], others: list[int]) -> bool:
    """Whether both names are well known by themselves, and only one source says that they are one organisation.

    A column for a second name often holds a vendor or a partner. A title's `d/b/a` is the filer's own statement, so it
    is doubted only when one source lists the two names apart for the same incident.
    """
    corpus = index.corpus
    reports, name = corpus.reports, corpus.records[givers[0]].name
    if len({reports[node].source for node in givers}) > 1:
        return False
    spellings = index.keys_by_core.get(core_key(index.cores[name.key]), [name.key]) if name.key in index.cores else []
    own = [node for key in spellings for node in index.by_key[key] if alias not in corpus.records[node].name.aliases]
    if min(len(own), len(others)) < _RECORDS_TO_STAND:
        return False
    is_from_column = alias not in parse_name(reports[givers[0]].name).aliases and bool(reports[givers[0]].alias)
    return is_from_column or listed_side_by_side(corpus, own, others)


def _initials(index: VictimIndex, candidate: tuple[str, list[str]]) -> Iterator[SameVictim]:
    initials, keys = candidate
    corpus, nodes = index.corpus, index.short_names.get(initials) or index.by_key[initials]
    found = (strongest_evidence(corpus, nodes, index.by_key[key]) for key in keys)
    firm = [evidence for evidence in found if evidence.level >= FIRM and not are_claims(corpus, evidence)]
    if len(firm) == 1:
        yield joined_by(firm[0], f"{initials} are its initials")


def _short_acronym(index: VictimIndex, candidate: tuple[int, str]) -> Iterator[SameVictim]:
    node, alias = candidate
    evidence = strongest_evidence(index.corpus, [node], index.by_weak_title[alias])
    if evidence.level >= FIRM:
        yield joined_by(evidence, f"also known as {alias}")


ALIAS = VictimRule(
    name="alias",
    sentence="one name is the trading name, former name or acronym of the other",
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
        VictimBranch(
            name="initials",
            candidates=name_parts.spelled_by_initials,
            needs="firm, other than between two claims, and for just one name",
            test=_initials,
            strength=0.44,
        ),
    ),
)
