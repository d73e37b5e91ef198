"""Groups files and catalogue rows into works."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from threatres.library.model.entity_types import DocumentType
from threatres.library.text.person_names import PersonName, compatible, person_name
from threatres.library.text.work_keys import resemblance, title_key
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.records import Fields
from threatres.normalize.vocabulary import words
from threatres.resolution.rules.clustering import DecidedEdges, MergeGuard, cluster

# Shares of text in common. Copies of one book can differ in front matter, and different reports can share a template.
SAME_TEXT, MUCH_TEXT, SOME_TEXT = 0.9, 0.5, 0.1
_STRENGTHS = {"same_isbn": 1, "same_entry": 0.99, "same_text": 0.95, "same_title_and_author": 0.9, "same_title": 0.6}
# An authority's record that matches only by title and author.
_AUTHORITY_TITLE_STRENGTH = 0.8
# A title or a passage that this many records share is no evidence that two of them are one work.
_TOO_COMMON = 200
# Two documents are compared if their sketches share this many passages.
_MIN_SHARED_PASSAGES = 4
_PERIODICAL_TYPES = {DocumentType.THREAT_REPORT, DocumentType.INDICATOR_LIST}
_NUMBER = re.compile(r"\d+|\b[ivx]+$")


class _WorkTraits(NamedTuple):
    """The authors and title keys of a record, or of a whole cluster."""

    authors: frozenset[PersonName] = frozenset()
    titles: frozenset[str] = frozenset()


def group_works(
    records: Mapping[int, Fields], authority_authors: Mapping[int, Sequence[str]], decided: DecidedEdges
) -> Grouping:
    """`authority_authors` has an entry for each record from an authority: the names of the authors that it lists.

    Such a record joins one work at most, so an authority can add facts to a work and cannot merge two.
    """
    traits = [_WorkTraits()] * (max(records, default=-1) + 1)
    for node, fields in records.items():
        names = authority_authors.get(node, fields.get("authors", ()))
        titles = filter(None, [title_key(fields.get("title", ""))])
        traits[node] = _WorkTraits(frozenset(map(person_name, names)), frozenset(titles))
    own = {node: fields for node, fields in records.items() if node not in authority_authors}
    by_isbn = _index((isbn, node) for node, fields in own.items() for isbn in fields.get("isbn", ()))
    by_work_key = _index((fields["work_key"], node) for node, fields in own.items())
    by_title = _index((title, node) for node in own for title in traits[node].titles)

    edges = [_edge("same_isbn", first, node, isbn) for isbn, (first, *rest) in by_isbn.items() for node in rest]
    edges += [_edge("same_entry", first, node) for first, *rest in by_work_key.values() for node in rest]
    declined: list[Declined] = []
    for left, right in _candidate_pairs(own, by_title):
        match = _compare(left, right, records, traits)
        if isinstance(match, Declined):
            declined.append(match)
        elif match:
            edges.append(match)
    for node in authority_authors:
        edges += islice(_authority_matches(node, records, traits, by_isbn, by_title), 1)

    grouping = cluster(list(records), edges, decided, MergeGuard(traits, _combine, _veto))
    return grouping._replace(declined=[*grouping.declined, *declined])


def _edge(rule: str, left: int, right: int, evidence: str = "") -> Edge:
    return Edge(_STRENGTHS[rule], left, right, rule, evidence)


def _index(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for key, node in pairs:
        index.setdefault(key, []).append(node)
    return index


def _candidate_pairs(records: Mapping[int, Fields], by_title: Mapping[str, list[int]]) -> set[tuple[int, int]]:
    """The pairs of records that share a title or several passages."""
    pairs = set[tuple[int, int]]()
    for nodes in by_title.values():
        # Rows with the same key and authors are already one work, so only the first of them is compared.
        distinct = {(records[node]["work_key"], *records[node].get("authors", ())): node for node in reversed(nodes)}
        if len(distinct) < _TOO_COMMON:
            pairs.update(combinations(sorted(distinct.values()), 2))
    by_passage = _index(
        (passage, node) for node, fields in records.items() for passage in fields.get("sketch", "").split()
    )
    shared = Counter(
        pair for nodes in by_passage.values() if len(nodes) < _TOO_COMMON for pair in combinations(nodes, 2)
    )
    return pairs | {pair for pair, count in shared.items() if count >= _MIN_SHARED_PASSAGES}


def _compare(
    left: int, right: int, records: Mapping[int, Fields], traits: Sequence[_WorkTraits]
) -> Edge | Declined | None:
    """An edge if two records are one work, a declined edge if the evidence needs review, and None if there is none."""
    first, second = records[left], records[right]
    document_types = {first.get("document_type"), second.get("document_type")}
    if DocumentType.BULK_LIST in document_types:
        return None
    overlap = resemblance(first.get("sketch", ""), second.get("sketch", ""))
    titles = sorted([*traits[left].titles, *traits[right].titles], key=len)
    both_titled = bool(traits[left].titles and traits[right].titles)
    same_title = both_titled and titles[0] == titles[1]
    both_files = "file" in first and "file" in second
    same_format = both_files and first["format"] == second["format"]
    # Such as report.pdf and report.html in one folder.
    are_siblings = both_files and not same_format and _path_without_suffix(first) == _path_without_suffix(second)

    if same_title and _share_an_author(traits[left], traits[right]):
        edge = _edge("same_title_and_author", left, right, titles[0])
        # Two parts of a book are one work, but two issues of a report are not.
        has_periodical_title = not words("periodical_words").isdisjoint(re.findall(r"\w+", titles[0]))
        is_periodical = document_types & _PERIODICAL_TYPES or has_periodical_title
        return Declined(edge, "the texts differ") if is_periodical and same_format and overlap < SAME_TEXT else edge
    if overlap >= (SOME_TEXT if are_siblings else MUCH_TEXT):
        edge = _edge("same_text", left, right, f"{overlap:.0%} of the text in common")
        titles_differ = both_titled and f" {titles[0]} " not in f" {titles[1]} "
        if titles_differ and not (are_siblings and overlap >= MUCH_TEXT):
            return Declined(edge, "the titles differ")
        are_copies = are_siblings or (both_titled and (not same_format or document_types == {DocumentType.BOOK}))
        return edge if are_copies or overlap >= SAME_TEXT else Declined(edge, "the texts differ")
    if same_title and not (traits[left].authors and traits[right].authors):
        edge = _edge("same_title", left, right, titles[0])
        return edge if are_siblings else Declined(edge, "only the title agrees")
    return None


def _path_without_suffix(fields: Fields) -> PurePosixPath:
    path = PurePosixPath(fields["file"].removesuffix(".gz"))
    return path.parent / path.stem


def _authority_matches(
    node: int,
    records: Mapping[int, Fields],
    traits: Sequence[_WorkTraits],
    by_isbn: Mapping[str, list[int]],
    by_title: Mapping[str, list[int]],
) -> Iterator[Edge]:
    """The user's works that an authority's record matches, best first."""
    for isbn in records[node].get("isbn", ()):
        yield from (_edge("same_isbn", work, node, isbn) for work in by_isbn.get(isbn, ()))
    for title in traits[node].titles:
        for work in by_title.get(title, ()):
            if _share_an_author(traits[work], traits[node]):
                yield Edge(_AUTHORITY_TITLE_STRENGTH, work, node, "same_title_and_author", title)


def _share_an_author(left: _WorkTraits, right: _WorkTraits) -> bool:
    return any(compatible(author, other) for author in left.authors for other in right.authors)


def _combine(left: _WorkTraits, right: _WorkTraits) -> _WorkTraits:
    return _WorkTraits(left.authors | right.authors, left.titles | right.titles)


def _veto(left: _WorkTraits, right: _WorkTraits, edge: Edge) -> str | None:
    if edge.rule == "same_entry":
        return None
    if edge.rule == "same_isbn":
        # Sellers often disagree about the authors. Suspect a mistyped ISBN only if the titles share no word either.
        left_words, right_words = ({word for title in side.titles for word in title.split()} for side in (left, right))
        if not (left_words and right_words) or left_words & right_words:
            return None
    if left.authors and right.authors and not _share_an_author(left, right):
        return "the authors differ"
    left_numbers, right_numbers = (
        {tuple(_NUMBER.findall(title)) for title in side.titles} - {()} for side in (left, right)
    )
    if left_numbers and right_numbers and not left_numbers & right_numbers:
        return "the titles have different numbers"
    return None
