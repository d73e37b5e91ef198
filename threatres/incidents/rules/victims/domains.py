"""The rules that join records by a domain."""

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
    KeyedRecords,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import written_label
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
    domain, nodes = group
    yield SameVictim(nodes[0], nodes[1:], domain)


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
        yield NameLikeness(needs, index.by_key[key], index.by_domain[domain], f"{key}, {domain}", (same_group,))


def _spelled_short_name(index: VictimIndex, group: KeyedRecords) -> Iterator[SameVictim]:
    _, nodes = group
    name = index.corpus.records[nodes[0]].name
    if not (name.cut or name.masked or name.descriptive or name.placeholder):
        for domain in index.domains_by_label.get(name.key, ()):
            evidence = strongest_evidence(index.corpus, nodes, index.by_domain[domain])
            if evidence.level >= FIRM:
                yield joined_by(evidence, domain)


SAME_DOMAIN = VictimRule(
    name="same_domain",
    sentence="both have the same domain",
    overrides_location=True,
    branches=(
        VictimBranch(
            name="equal", candidates=candidates.sharing_domain, needs="nothing", test=_same_domain, strength=0.99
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
            candidates=candidates.sharing_weak_title,
            needs="a domain that spells the short name, and firm",
            test=_spelled_short_name,
            strength=0.7,
        ),
    ),
)
