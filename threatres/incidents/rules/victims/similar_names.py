"""The rule that starts from the evidence: records that agree in their dates or count, under similar names."""

from collections.abc import Iterator
from itertools import combinations

from threatres.incidents.rules.circumstances import filed_separately, listed_side_by_side
from threatres.incidents.rules.counts import are_similar_counts
from threatres.incidents.rules.evidence import FIRM, STRONG, evidence_between, is_only_timing, strongest_evidence
from threatres.incidents.rules.victims import candidates, name_parts
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_words import (
    PUBLIC_BODIES,
    marks_another_body,
)
from threatres.incidents.rules.victims.outcomes import (
    NAME_ONLY_CONFIDENCE,
    Containment,
    NearMiss,
    SameVictim,
    joined_by,
)
from threatres.incidents.rules.victims.weights import SPECIFIC, name_weight
from threatres.normalize.names import (
    GENERIC_WORDS,
    core_tokens,
    is_generic,
)

_SAME_START_LENGTH = 3
_IN_THE_US = {"us", "usa", "america"}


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


def _same_brand(index: VictimIndex, candidate: tuple[str, list[str]]) -> Iterator[SameVictim | NearMiss]:
    """The press names a firm loosely. Such a name joins the one other name of its brand in the same incident."""
    key, other_keys = candidate
    corpus, words = index.corpus, set(index.cores.get(key) or [key])
    nodes = [node for node in index.by_key.get(key) or index.short_names[key] if corpus.reports[node].kind == "press"]
    found = {other: strongest_evidence(corpus, nodes, index.by_key[other]) for other in other_keys} if nodes else {}
    firm = sorted(other for other, evidence in found.items() if evidence.level >= FIRM)
    if not firm or not all(other.startswith(firm[0]) for other in firm):
        return
    other, other_words = firm[0], set(index.cores[firm[0]])
    own, others_own = (names - (words & other_words) - GENERIC_WORDS for names in (words, other_words))
    evidence, differing = found[other], words ^ other_words
    left, right = corpus.reports[evidence.left], corpus.reports[evidence.right]
    if not (_IN_THE_US.isdisjoint(words) or _IN_THE_US.isdisjoint(other_words)):
        differing -= _IN_THE_US | {"group"}
    is_other_body = marks_another_body(sorted(differing)) and not are_similar_counts(left.affected, right.affected)
    if (own - _IN_THE_US and others_own - _IN_THE_US) or is_other_body or not PUBLIC_BODIES.isdisjoint(differing):
        return
    # Groups claim many victims each week, so a claim's date is too little for a word that many names have.
    is_by_chance = right.kind == "claim" and name_weight(index.rarity, words & other_words) < SPECIFIC
    if (is_by_chance and key in index.names) or listed_side_by_side(corpus, nodes, index.by_key[other]):
        return
    if filed_separately(corpus, index.by_key.get(key, ()), index.by_key[other], evidence):
        return
    # Unrelated firms often share a first word, and some two of them are in the news in any week.
    go_on_differently = differing & words and differing & other_words
    if len(words & other_words) == 1 and go_on_differently and is_only_timing(corpus, evidence):
        reason = "the names share only one word, and the records only their time"
        yield NearMiss(evidence.left, evidence.right, f"{key}, {other}; {evidence.text}", reason, NAME_ONLY_CONFIDENCE)
    else:
        yield joined_by(evidence, f"{key}, {other}", containment=Containment(index.cores[other][0], key))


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
        VictimBranch(
            name="same_brand",
            candidates=name_parts.sharing_first_word,
            needs="firm with just one of the names, and proper names of its own in at most one of the two",
            test=_same_brand,
            strength=0.42,
        ),
    ),
)
