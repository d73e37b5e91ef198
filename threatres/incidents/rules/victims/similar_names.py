"""The rule that starts from the evidence: records that agree in their dates or count, under similar names."""

from collections.abc import Iterator
from itertools import combinations

from threatres.incidents.rules.evidence import (
    STRONG,
    evidence_between,
    listed_side_by_side,
)
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_words import (
    marks_another_body,
)
from threatres.incidents.rules.victims.outcomes import (
    SameVictim,
)
from threatres.normalize.names import (
    GENERIC_WORDS,
    core_tokens,
    is_generic,
)

_SAME_START_LENGTH = 3


def _similar_names(index: VictimIndex, nodes: list[int]) -> Iterator[SameVictim]:
    """The first pair of records with strong evidence decides for the two names."""
    corpus = index.corpus
    for left_node, right_node in combinations(nodes, 2):
        left, right = corpus.records[left_node].name, corpus.records[right_node].name
        if left.key == right.key:
            continue
        level, text = evidence_between(corpus, left_node, right_node)
        if level is STRONG:
            are_siblings = listed_side_by_side(corpus, index.by_key[left.key], index.by_key[right.key])
            if not are_siblings and _mostly_agree(set(core_tokens(left.tokens)), set(core_tokens(right.tokens))):
                yield SameVictim(left_node, [right_node], f"{left.key}, {right.key}; {text}")
            return


def _mostly_agree(left: set[str], right: set[str]) -> bool:
    shared = left & right
    if is_generic(shared) or shared in (left, right) or marks_another_body(sorted(left ^ right)):
        return False
    # When each name has a proper name of its own, they are two branches.
    left_own, right_own = (
        {word[:_SAME_START_LENGTH] for word in words - shared - GENERIC_WORDS} for words in (left, right)
    )
    return not (left_own and right_own) or left_own == right_own


SIMILAR_NAME = VictimRule(
    name="similar_name",
    sentence="the names mostly agree, and so do the dates or the count",
    branches=(
        VictimBranch(
            name="same_facts",
            candidates=candidates.sharing_fact,
            needs="a shared word that is not generic, and strong",
            test=_similar_names,
            strength=0.45,
        ),
    ),
)
