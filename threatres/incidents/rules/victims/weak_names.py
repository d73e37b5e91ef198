"""The rule for masked, short and descriptive names, which never join on the name alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import combinations, pairwise

from threatres.incidents.rules.circumstances import are_claims, same_year
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, STRONG, PairEvidence, evidence_between, same_post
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
    joined_by,
)
from threatres.normalize.masks import Mask
from threatres.normalize.names import (
    Name,
    fold,
)

_MIRROR_DELAY = timedelta(hours=12)
_SHORTEST_NAME, _MOST_SHORT_NAME_RECORDS = 2, 40


def equal_weak_titles(corpus: Corpus, nodes: list[int]) -> Iterator[tuple[int, int, str | None]]:
    """Neighbouring records of one weak title, each pair with the evidence that joins it, if it has any."""
    reports, records = corpus.reports, corpus.records
    name = records[nodes[0]].name
    # When one source has two posts under one mask at one time, they are two victims, and a copy could be of either.
    posts = Counter(
        (reports[node].source, records[node].actor, reports[node].reported) for node in nodes if name.masked
    )
    doubled = {(actor, time) for (source, actor, time), times in posts.items() if source and times > 1}
    posts_by_day = Counter(
        (reports[node].source, records[node].actor, date.first) for node in nodes if (date := records[node].reported)
    )
    for left, right in pairwise(sorted(nodes, key=lambda node: records[node].actor)):
        is_doubled = any((records[node].actor, reports[node].reported) in doubled for node in (left, right))
        evidence = _further_evidence(corpus, name, left, right) or _mirrored(corpus, left, right, posts_by_day)
        yield left, right, None if is_doubled else evidence


def _mirrored(corpus: Corpus, left: int, right: int, posts_by_day: Counter[tuple[str, str, int]]) -> str | None:
    """Catalogues scrape one post some hours apart. A second post of that title on those days leaves it in doubt."""
    sources = corpus.reports[left].source, corpus.reports[right].source
    actor, first, second = corpus.records[left].actor, corpus.records[left].reported, corpus.records[right].reported
    if sources[0] == sources[1] or not actor or actor != corpus.records[right].actor:
        return None
    if not (first and second and first.precision == second.precision == "second"):
        return None
    earlier, later = (datetime.fromisoformat(corpus.reports[node].reported) for node in (left, right))
    days = range(first.first - 1, second.first + 2)
    if later - earlier > _MIRROR_DELAY or any(
        sum(posts_by_day[source, actor, day] for day in days) > 1 for source in sources
    ):
        return None
    return f"both posted by {actor} within hours, and once in each source"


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


def _same_short_name(index: VictimIndex, group: KeyedRecords) -> Iterator[SameVictim]:
    """A short name says more with a digit or a legal form. The press writes one alone only for a well-known body."""
    key, nodes = group
    corpus, reports = index.corpus, index.corpus.reports
    if len(nodes) == 1 or len(key) < _SHORTEST_NAME or key.isdigit():
        return
    alike: dict[str, list[int]] = defaultdict(list)
    for node in nodes:
        if form := corpus.records[node].name.legal_form:
            alike[f"{key} {form}"].append(node)
        if not key.isalpha() and len(key) > _SHORTEST_NAME:
            alike[key].append(node)
        elif reports[node].kind == "press" and len(key) > _SHORTEST_NAME:
            alike[f"{key}, in the press"].append(node)
    for text, members in alike.items():
        yield from _joins_by_country(index, text, members)
    if len(nodes) <= _MOST_SHORT_NAME_RECORDS:
        for left, right in combinations(nodes, 2):
            level, text = evidence_between(corpus, left, right)
            evidence = PairEvidence(level, left, right, text) if level else same_year(corpus, [left], [right])
            if evidence and not are_claims(corpus, evidence):
                yield joined_by(evidence, key)


def _joins_by_country(index: VictimIndex, text: str, nodes: list[int]) -> Iterator[SameVictim]:
    """Records without a country go with the others only if those are all in one."""
    by_country: dict[frozenset[str], list[int]] = defaultdict(list)
    for node in nodes:
        by_country[index.locations[node].countries].append(node)
    for members in by_country.values() if len(set(filter(None, by_country))) > 1 else [nodes]:
        yield SameVictim(members[0], members[1:], text)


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
            needs="strong, a mirrored post, an instalment marker or a bulk-load date; firm for short names of no group",
            test=_same_title,
            strength=0.7,
        ),
        VictimBranch(
            name="short_name",
            candidates=candidates.sharing_short_name,
            needs="the same legal form, a digit, or two press reports; otherwise near, other than between two claims",
            test=_same_short_name,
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
