"""The rules that join records by a domain."""

from collections.abc import Iterator

from threatres.incidents.rules.circumstances import are_claims, listed_side_by_side, same_group, same_year
from threatres.incidents.rules.evidence import FIRM, NEAR, NONE, STRONG, strongest_evidence
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import KeyedRecords
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.finder import KeyPair
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import written_label
from threatres.incidents.rules.victims.locations import Waiver
from threatres.incidents.rules.victims.name_words import (
    PUBLIC_BODIES,
)
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    SameVictim,
    joined_by,
)
from threatres.incidents.rules.victims.weights import DISTINCTIVE, SPECIFIC, name_weight
from threatres.normalize.domains import label_of
from threatres.normalize.names import (
    is_generic,
)
from threatres.normalize.places import nation_of_domain

_SHORTEST_ONE_WORD_NAME = 6


def _same_domain(_: VictimIndex, group: KeyedRecords) -> Iterator[SameVictim]:
    """Locations never stand against it, because two records with a domain are compared by that alone."""
    domain, nodes = group
    yield SameVictim(nodes[0], nodes[1:], domain)


def _same_label(index: VictimIndex, domains: KeyPair) -> Iterator[SameVictim]:
    """`norvale.com` and `norvale.net`. One group can claim several national branches, so two claims show nothing."""
    lefts, rights = (index.by_domain[domain] for domain in domains)
    if listed_side_by_side(index.corpus, lefts, rights):
        return
    evidence = strongest_evidence(index.corpus, lefts, rights)
    if domains[0].replace("-", "") == domains[1].replace("-", ""):
        is_enough = bool(evidence.level) or bool(same_group(index.corpus, lefts, rights))
    else:
        needs = STRONG if all(map(nation_of_domain, domains)) else FIRM
        is_enough = evidence.level >= needs and not are_claims(index.corpus, evidence)
    if is_enough:
        yield joined_by(evidence, ", ".join(domains), Waiver.ALL)


def _spelled_name(index: VictimIndex, candidate: tuple[str, list[str]]) -> Iterator[NameLikeness]:
    key, domains = candidate
    core = index.cores[key]
    weight = name_weight(index.rarity, core)
    is_long_enough = len(core) > 1 or len(core[0]) >= _SHORTEST_ONE_WORD_NAME
    # A domain does not say which of the towns of that name it belongs to.
    may_be_another_town = not PUBLIC_BODIES.isdisjoint(core) and (weight < DISTINCTIVE or "schools" in core)
    is_specific = weight >= SPECIFIC and is_long_enough and not is_generic(core) and not may_be_another_town
    for domain in domains:
        label = label_of(domain)
        is_exact = (
            label == key or (len(core) > 1 and label == "".join(core)) or label == written_label(index.names[key])
        )
        # A national domain of a short name often belongs to a namesake in that country.
        is_only_owner = len(domains) == 1 and (weight > DISTINCTIVE or not nation_of_domain(domain))
        needs = NONE if is_specific and is_exact and is_only_owner else NEAR
        yield NameLikeness(
            needs, index.by_key[key], index.by_domain[domain], f"{key}, {domain}", (same_group, same_year)
        )


def _spelled_short_name(index: VictimIndex, group: KeyedRecords) -> Iterator[SameVictim]:
    key, nodes = group
    for domain in index.domains_by_label.get(key, ()):
        evidence = strongest_evidence(index.corpus, nodes, index.by_domain[domain])
        if evidence.level >= FIRM:
            yield joined_by(evidence, domain)


SAME_DOMAIN = VictimRule(
    name="same_domain",
    sentence="both have the same domain",
    branches=(
        VictimBranch(
            name="equal", candidates=candidates.sharing_domain, needs="nothing", test=_same_domain, strength=0.99
        ),
    ),
)

SIMILAR_DOMAIN = VictimRule(
    name="similar_domain",
    sentence="the domains differ only in their ending or a hyphen, and other evidence shows the same incident",
    branches=(
        VictimBranch(
            name="same_label",
            candidates=candidates.sharing_label,
            needs="firm, or strong for two national domains, and not two claims; less if only a hyphen differs",
            test=_same_label,
            strength=0.4,
        ),
    ),
)

NAME_IN_DOMAIN = VictimRule(
    name="name_in_domain",
    sentence="the domain of one spells the name of the other",
    branches=(
        VictimBranch(
            name="full_name",
            candidates=candidates.spelled_by_domain,
            needs="nothing for a specific name with one such domain, unless it is a school system's; otherwise near",
            test=_spelled_name,
            strength=0.75,
        ),
        VictimBranch(
            name="short_name",
            candidates=candidates.sharing_short_name,
            needs="a domain that spells the short name, and firm",
            test=_spelled_short_name,
            strength=0.7,
        ),
    ),
)
