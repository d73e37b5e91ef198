"""Masked, short, descriptive and cut-off names. The name alone never places them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import YEAR, Level, best, between, is_distinctive, same_post
from threatres.incidents.rules.lookalikes import Spellings
from threatres.model.entities import Declined, Edge
from threatres.normalize.names import MIN_KEY_LENGTH, Name, fits_mask

_STRENGTH = 0.7
_MOST_COMPLETIONS = 30
_MOST_IN_A_SECOND = 200


def is_weak(name: Name) -> bool:
    return name.masked or name.descriptive or name.placeholder or name.cut or len(name.key) < MIN_KEY_LENGTH


def weak_names(spellings: Spellings, nodes: Sequence[int]) -> Iterator[Edge | Declined]:
    corpus = spellings.corpus
    alike: dict[str, list[int]] = defaultdict(list)
    for node in nodes:
        name = corpus.records[node].name
        alike[name.display.lower() if name.masked else f"{name.key}..." if name.cut else name.key].append(node)
    completions = []
    for spelling, members in alike.items():
        name = corpus.records[members[0]].name
        yield from _among_equals(corpus, spelling, name, members)
        if name.cut and not name.masked:
            completions.append((name.key, members))
        elif not (name.masked or name.descriptive or name.placeholder):
            for domain in spellings.labels.get(name.key, ()):
                found = best(corpus, members, spellings.hosted[domain])
                if found.level >= Level.FIRM:
                    yield Edge(_STRENGTH, found.left, found.right, "name_in_domain", f"{domain}; {found.text}")
    yield from _completed(spellings, completions)
    yield from _unmasked(corpus, [node for node in nodes if corpus.records[node].name.masked])
    yield from _acronyms(spellings, alike)


def _among_equals(corpus: Corpus, spelling: str, name: Name, members: list[int]) -> Iterator[Edge | Declined]:
    reports, records = corpus.reports, corpus.records
    # One source's two posts under one mask are two victims, and a copy could be of either.
    posts = Counter((reports[node].source, records[node].actor, reports[node].reported) for node in members)
    twice = {post[1:] for post, times in posts.items() if times > 1 and post[0]} if name.masked else set()
    for left, right in pairwise(sorted(members, key=lambda node: records[node].actor)):
        evidence = _further_evidence(corpus, name, left, right)
        if evidence and not any((records[node].actor, reports[node].reported) in twice for node in (left, right)):
            yield Edge(_STRENGTH, left, right, "cut_off" if name.cut else "weak_name", f"{spelling}; {evidence}")
        elif name.key and not (name.descriptive or name.placeholder) and records[left].actor == records[right].actor:
            what = "masked" if name.masked else "cut-off" if name.cut else "short"
            yield Declined(Edge(0.2, left, right, "weak_name", spelling), f"a {what} name, and no further evidence")


def _further_evidence(corpus: Corpus, name: Name, left: int, right: int) -> str:
    level, text = between(corpus, left, right)
    if name.descriptive or name.placeholder:
        return text if same_post(corpus, left, right) else ""
    one, other = corpus.records[left], corpus.records[right]
    if level is Level.STRONG or (level is Level.FIRM and (name.cut or not (name.masked or one.actor or other.actor))):
        return text
    if not (one.date and other.date and one.actor == other.actor != "" and len(name.key) > 1):
        return ""
    if other.name.follow_up and other.date.first - one.date.first <= YEAR:
        return "marked as an instalment"
    apart = corpus.reports[left].source != corpus.reports[right].source
    return "one date is that of a bulk load" if apart and (left in corpus.bulk or right in corpus.bulk) else ""


def _completed(spellings: Spellings, cut: list[tuple[str, list[int]]]) -> Iterator[Edge]:
    if not cut:
        return
    corpus = spellings.corpus
    whole = dict(spellings.named)
    for nodes in spellings.hosted.values():
        for node in nodes:
            whole.setdefault(corpus.records[node].name.key, nodes)
    for candidates in (whole, dict(cut)):
        yield from _best_completions(corpus, cut, candidates)


def _best_completions(corpus: Corpus, cut: list[tuple[str, list[int]]], whole: dict[str, list[int]]) -> Iterator[Edge]:
    ordered = sorted(whole)
    for key, members in cut:
        start = bisect_left(ordered, key)
        keys = [longer for longer in ordered[start : start + _MOST_COMPLETIONS] if longer.startswith(key)]
        others = (whole[longer] for longer in keys if whole[longer] is not members)
        found = sorted((best(corpus, members, nodes) for nodes in others), reverse=True)
        if len(key) >= MIN_KEY_LENGTH and found and found[0].level >= Level.FIRM:
            level, left, right, text = found[0]
            if len(found) == 1 or found[1].level < level:
                yield Edge(_STRENGTH, left, right, "cut_off", f"{key}...; {text}")


def _unmasked(corpus: Corpus, masked: list[int]) -> Iterator[Edge]:
    """A masked post, and the one name that it can hide among the posts of that second or with that count."""
    reports, records = corpus.reports, corpus.records
    times = {reports[node].reported for node in masked if len(reports[node].reported) > 10}
    counts = {reports[node].affected for node in masked if is_distinctive(reports[node].affected)}
    clear: dict[object, list[int]] = defaultdict(list)
    for node, report in enumerate(reports if masked else ()):
        if (report.reported in times or report.affected in counts) and not is_weak(records[node].name):
            clear[report.reported].append(node)
            clear[report.affected or 0].append(node)
    for node in masked:
        report, mask = reports[node], records[node].name
        candidates = [*clear.get(report.reported, ()), *clear.get(report.affected, ())]
        if mask.key and len(candidates) <= _MOST_IN_A_SECOND:
            fitting = {
                records[other].name.key: other
                for other in candidates
                if fits_mask(mask.display, records[other].name.display)
                and between(corpus, node, other)[0] is Level.STRONG
            }
            beside = any(
                reports[other].source == report.source
                and records[other].name.key in fitting
                and reports[other].reported == report.reported
                for other in candidates
            )
            if len(fitting) == 1 and not beside:
                (other,) = fitting.values()
                yield Edge(
                    _STRENGTH, other, node, "weak_name", f"fits {mask.display}; {between(corpus, node, other)[1]}"
                )


def _acronyms(spellings: Spellings, alike: dict[str, list[int]]) -> Iterator[Edge]:
    """A short name, and a record that gives it as its own acronym."""
    corpus = spellings.corpus
    for node in spellings.annotated:
        for alias in corpus.records[node].name.aliases:
            if alias in alike and len(alias) < MIN_KEY_LENGTH:
                found = best(corpus, [node], alike[alias])
                if found.level >= Level.FIRM:
                    yield Edge(_STRENGTH, node, found.right, "alias", f"also known as {alias}; {found.text}")
