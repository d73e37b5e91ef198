"""The rule for masked, short and descriptive names, which never join on the name alone."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import (
    FIRM,
    STRONG,
    evidence_between,
    same_post,
)
from threatres.incidents.rules.periods import YEAR
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import (
    KeyedRecords,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import (
    NAME_ONLY_CONFIDENCE,
    NearMiss,
    SameVictim,
    VictimOutcome,
)
from threatres.normalize.masks import Mask
from threatres.normalize.names import (
    Name,
    fold,
)


def equal_weak_titles(corpus: Corpus, nodes: list[int]) -> Iterator[tuple[int, int, str | None]]:
    """Neighbouring records of one weak title, each pair with the evidence that joins it, if it has any."""
    reports, records = corpus.reports, corpus.records
    name = records[nodes[0]].name
    # When one source has two posts under one mask at one time, they are two victims, and a copy could be of either.
    posts = Counter(
        (reports[node].source, records[node].actor, reports[node].reported) for node in nodes if name.masked
    )
    doubled = {(actor, time) for (source, actor, time), times in posts.items() if source and times > 1}
    for left, right in pairwise(sorted(nodes, key=lambda node: records[node].actor)):
        is_doubled = any((records[node].actor, reports[node].reported) in doubled for node in (left, right))
        yield left, right, None if is_doubled else _further_evidence(corpus, name, left, right)


def _further_evidence(corpus: Corpus, name: Name, left_node: int, right_node: int) -> str | None:
    level, text = evidence_between(corpus, left_node, right_node)
    if name.descriptive or name.placeholder:
        return text if same_post(corpus, left_node, right_node) else None
    left, right = corpus.records[left_node], corpus.records[right_node]
    if level is STRONG or (level is FIRM and (name.cut or not (name.masked or left.actor or right.actor))):
        return text
    if not (left.date and right.date and left.actor == right.actor != "" and len(name.key) > 1):
        return None
    if right.name.follow_up and right.date.first - left.date.first <= YEAR:
        return "marked as an instalment"
    same_source = corpus.reports[left_node].source == corpus.reports[right_node].source
    if not same_source and (corpus.is_bulk_loaded(left_node) or corpus.is_bulk_loaded(right_node)):
        return "one date is that of a bulk load"
    return None


def _same_title(index: VictimIndex, group: KeyedRecords) -> Iterator[VictimOutcome]:
    """Cut-off titles are joined by `cut_off`. Their near misses are reported here, with those of other weak names."""
    title, nodes = group
    records = index.corpus.records
    name = records[nodes[0]].name
    for left, right, evidence in equal_weak_titles(index.corpus, nodes) if len(nodes) > 1 else ():
        if evidence:
            if not name.cut:
                yield SameVictim(left, [right], f"{title}; {evidence}")
        elif name.key and not (name.descriptive or name.placeholder) and records[left].actor == records[right].actor:
            kind = "masked" if name.masked else "cut-off" if name.cut else "short"
            yield NearMiss(left, right, title, f"a {kind} name, and no further evidence", NAME_ONLY_CONFIDENCE)


def _unmasked(index: VictimIndex, candidate: tuple[int, list[int]]) -> Iterator[SameVictim]:
    node, clear = candidate
    corpus, reports, records = index.corpus, index.corpus.reports, index.corpus.records
    title = records[node].name.display
    texts = {other: fold(records[other].name.display) for other in clear}
    hidden = set(Mask(title).fitting(texts.values()))
    fitting: dict[str, SameVictim] = {}
    for other in clear:
        if texts[other] in hidden:
            level, text = evidence_between(corpus, node, other)
            if level is STRONG:
                fitting[records[other].name.key] = SameVictim(other, [node], f"fits {title}; {text}")
    # A source that lists the clear name beside the masked one means two victims.
    listed_beside = any(
        records[other].name.key in fitting
        and (reports[other].source, reports[other].reported) == (reports[node].source, reports[node].reported)
        for other in clear
    )
    if len(fitting) == 1 and not listed_beside:
        yield from (join for join in fitting.values() if join.left not in corpus.skipped)


WEAK_NAME = VictimRule(
    name="weak_name",
    sentence="the name is masked, short or descriptive, and other evidence shows the same incident",
    branches=(
        VictimBranch(
            name="same_title",
            candidates=candidates.sharing_weak_title,
            needs="strong, an instalment marker or a bulk-load date; firm for short names without an actor",
            test=_same_title,
            strength=0.7,
        ),
        VictimBranch(
            name="unmasked",
            candidates=candidates.sharing_time_or_count,
            needs="strong, and only one name that fits the mask",
            test=_unmasked,
            strength=0.7,
        ),
    ),
)
