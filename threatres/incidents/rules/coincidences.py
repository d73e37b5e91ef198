"""Starts from the evidence instead of the name: filings that agree in their dates or count, under similar names."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from threatres.incidents.rules.evidence import Level, between, is_distinctive, listed_side_by_side
from threatres.incidents.rules.lookalikes import Spellings, marks_another_body
from threatres.model.entities import Edge
from threatres.normalize.names import GENERIC_WORDS, core_tokens

_STRENGTH = 0.45
_MOST_RECORDS = 40


def coincidences(spellings: Spellings) -> Iterator[Edge]:
    corpus = spellings.corpus
    blocks: dict[tuple[str, int], list[int]] = defaultdict(list)
    for key, nodes in spellings.named.items():
        for node in nodes:
            report, breach = corpus.reports[node], corpus.records[node].breach
            if breach:
                blocks[key[:4], -breach.first].append(node)
            if report.affected and is_distinctive(report.affected):
                blocks[key[:4], report.affected].append(node)
    for nodes in blocks.values():
        if 1 < len(nodes) <= _MOST_RECORDS and len({corpus.records[node].name.key for node in nodes}) == 2:
            for left, right in combinations(nodes, 2):
                one, other = corpus.records[left].name, corpus.records[right].name
                level, text = between(corpus, left, right) if one.key != other.key else (Level.NONE, "")
                if level is Level.STRONG:
                    siblings = listed_side_by_side(corpus, spellings.named[one.key], spellings.named[other.key])
                    if not siblings and _mostly_agree(core_tokens(one.tokens), core_tokens(other.tokens)):
                        yield Edge(_STRENGTH, left, right, "similar_name", f"{one.key}, {other.key}; {text}")
                    break


def _mostly_agree(one: list[str], other: list[str]) -> bool:
    shared, differing = set(one) & set(other), set(one) ^ set(other)
    if GENERIC_WORDS.issuperset(shared) or marks_another_body(sorted(differing)) or shared in (set(one), set(other)):
        return False
    # Two different proper names in the same place are two branches.
    own = [set(tokens) - shared - GENERIC_WORDS for tokens in (one, other)]
    return not all(own) or {word[:3] for word in own[0]} == {word[:3] for word in own[1]}
