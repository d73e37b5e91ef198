"""The rule that finds a victim's name inside a headline, or at the head of a list of names."""

import re
from collections.abc import Iterator

from threatres.incidents.rules.circumstances import same_group
from threatres.incidents.rules.evidence import FIRM, NEAR, NONE, EvidenceLevel, strongest_evidence
from threatres.incidents.rules.victims import name_parts
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_parts import NameInTitle, NamesInTitle
from threatres.incidents.rules.victims.name_words import HEADLINE_CUES, HEADLINE_WORDS, marks_another_body
from threatres.incidents.rules.victims.outcomes import Containment, SameVictim, joined_by
from threatres.incidents.rules.victims.weights import SPECIFIC, name_weight
from threatres.normalize.names import name_key

_LONGEST_QUALIFIER = 2
_SEPARATOR = re.compile(r" - |: | ?\| ?")


def _named_in_headline(index: VictimIndex, candidate: NamesInTitle) -> Iterator[SameVictim]:
    """The title joins one name at most: the first that has enough evidence, and of two that start alike the longer."""
    key, found = candidate
    nodes = index.by_key[key]
    for name in found:
        if (needs := _needs(index, key, name)) is None:
            continue
        groups = index.groups_spelling(name.key) or [index.short_names[name.key]]
        first, *rivals = sorted((strongest_evidence(index.corpus, nodes, others) for others in groups), reverse=True)
        if rivals and rivals[0].level == first.level:
            continue
        if needs is NEAR and not first.level and not rivals:
            first = same_group(index.corpus, nodes, groups[0]) or first
        if first.level >= needs:
            yield joined_by(first, f"{key}, {name.key}", containment=Containment(name.key, key))
            return


def _needs(index: VictimIndex, key: str, name: NameInTitle) -> EvidenceLevel | None:
    tokens = index.names[key].tokens
    before, own, after = tokens[: name.start], tokens[name.start : name.end], tokens[name.end :]
    if len(after) <= _LONGEST_QUALIFIER and marks_another_body(after):
        return None
    rest = before + after
    is_specific = name_weight(index.rarity, own) >= SPECIFIC
    if HEADLINE_CUES.isdisjoint(rest) or not HEADLINE_WORDS.issuperset(rest):
        is_set_off = not before and name_key(_SEPARATOR.split(index.names[key].display)[0]) == name.key
        return NEAR if is_set_off and is_specific else FIRM
    is_specific = is_specific and name.key in index.names
    return NONE if is_specific and not index.has_several_locations(name.key) else NEAR


HEADLINE = VictimRule(
    name="headline",
    sentence="one title is a headline that names the other",
    branches=(
        VictimBranch(
            name="names_victim",
            candidates=name_parts.named_in_headline,
            needs="firm; near for a specific name before a dash; less if only words such as `leak` are added",
            test=_named_in_headline,
            strength=0.48,
        ),
    ),
)
