"""Which files and catalogue rows are one work."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import PurePosixPath
from typing import NamedTuple

from threatres.library.model import DocumentType
from threatres.library.text.person_names import PersonName, compatible, person_name
from threatres.library.text.work_keys import resemblance, title_key
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.records import Fields
from threatres.resolution.rules.clustering import Guard, Judged, cluster

# Shares of text in common. Copies of one book differ in their front matter and spelling; reports share a template.
SAME_TEXT, MUCH_TEXT, SOME_TEXT = 0.9, 0.5, 0.1
# A title or a passage that this many records share says nothing about any two of them.
_COMMON = 200
_PERIODICAL = re.compile(r"\b(?:daily|weekly|monthly|quarterly|annual|report|bulletin|newsletter|minutes|notes)\b")
_NUMBER = re.compile(r"\d+|\b[ivx]+$")


class _Traits(NamedTuple):
    authors: frozenset[PersonName]
    titles: frozenset[str]


def group_works(records: Mapping[int, Fields], listed: Mapping[int, Sequence[str]], decided: Judged) -> Grouping:
    """`listed` holds the records of authorities, with the names of the authors that they list.

    Each of those joins one work at most, so that an authority enriches works and never merges two.
    """
    traits = [_Traits(frozenset(), frozenset())] * (max(records, default=-1) + 1)
    for node, fields in records.items():
        names = listed[node] if node in listed else fields.get("authors", ())
        titles = filter(None, [title_key(fields.get("title", ""))])
        traits[node] = _Traits(frozenset(map(person_name, names)), frozenset(titles))
    own = {node: fields for node, fields in records.items() if node not in listed}
    isbns = _index((isbn, node) for node, fields in own.items() for isbn in fields.get("isbn", ()))
    rows = _index((fields["work_key"], node) for node, fields in own.items())
    titles_of = _index((title, node) for node in own for title in traits[node].titles)

    edges = [Edge(1, nodes[0], node, "same_isbn", isbn) for isbn, nodes in isbns.items() for node in nodes[1:]]
    edges += [Edge(0.99, nodes[0], node, "same_entry") for nodes in rows.values() for node in nodes[1:]]
    doubts: list[Declined] = []
    for left, right in _pairs(own, titles_of):
        edge, doubt = _compare(left, right, records, traits)
        if edge and doubt:
            doubts.append(Declined(edge, doubt))
        elif edge:
            edges.append(edge)
    for node in listed:
        edges += list(_enrichments(node, records, traits, isbns, titles_of))[:1]

    grouping = cluster(list(records), edges, decided, Guard(traits, _combine, _veto))
    return grouping._replace(declined=[*grouping.declined, *doubts])


def _index(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for key, node in pairs:
        index.setdefault(key, []).append(node)
    return index


def _pairs(own: Mapping[int, Fields], titles: Mapping[str, list[int]]) -> set[tuple[int, int]]:
    """Records that share a title, or several passages."""
    pairs = set[tuple[int, int]]()
    for nodes in titles.values():
        # Many sellers' rows for one ISBN are already one work, so one of them can stand for all.
        distinct = {(own[node]["work_key"], *own[node].get("authors", ())): node for node in reversed(nodes)}
        pairs.update(combinations(sorted(distinct.values()), 2) if len(distinct) < _COMMON else ())
    passages = _index((one, node) for node, fields in own.items() for one in fields.get("sketch", "").split())
    shared = Counter(pair for nodes in passages.values() if len(nodes) < _COMMON for pair in combinations(nodes, 2))
    return pairs | {pair for pair, count in shared.items() if count > 3}


def _compare(
    left: int, right: int, records: Mapping[int, Fields], traits: Sequence[_Traits]
) -> tuple[Edge | None, str]:
    """The evidence that two records are one work, and why it is not enough, if it is not."""
    one, other = records[left], records[right]
    kinds = {one.get("document_type"), other.get("document_type")}
    if DocumentType.BULK_LIST in kinds:
        return None, ""
    common = resemblance(one.get("sketch", ""), other.get("sketch", ""))
    titles = sorted([*traits[left].titles, *traits[right].titles], key=len)
    files = "file" in one and "file" in other
    one_format = files and one["format"] == other["format"]
    beside = files and not one_format and _stem(one) == _stem(other)
    same_title = len(titles) == 2 and titles[0] == titles[1]
    same_author = _share_an_author(traits[left], traits[right])
    if same_title and same_author:
        # Two parts of a book are one work; two issues of a report, written on one template, are not.
        periodical = kinds & {DocumentType.THREAT_REPORT, DocumentType.INDICATOR_LIST} or _PERIODICAL.search(titles[0])
        doubt = "the texts differ" if periodical and one_format and common < SAME_TEXT else ""
        return Edge(0.9, left, right, "same_title_and_author", titles[0]), doubt
    if common >= (SOME_TEXT if beside else MUCH_TEXT):
        edge = Edge(0.95, left, right, "same_text", f"{common:.0%} of the text in common")
        if len(titles) == 2 and f" {titles[0]} " not in f" {titles[1]} " and not (beside and common >= MUCH_TEXT):
            return edge, "the titles differ"
        enough = beside or (len(titles) == 2 and (not one_format or kinds == {DocumentType.BOOK}))
        return edge, "" if enough or common >= SAME_TEXT else "the texts differ"
    if same_title and not (traits[left].authors and traits[right].authors):
        return Edge(0.6, left, right, "same_title", titles[0]), "" if beside else "only the title agrees"
    return None, ""


def _stem(fields: Fields) -> PurePosixPath:
    path = PurePosixPath(fields["file"].removesuffix(".gz"))
    return path.parent / path.stem


def _enrichments(
    node: int,
    records: Mapping[int, Fields],
    traits: Sequence[_Traits],
    isbns: Mapping[str, list[int]],
    titles: Mapping[str, list[int]],
) -> Iterator[Edge]:
    for isbn in records[node].get("isbn", ()):
        yield from (Edge(1, work, node, "same_isbn", isbn) for work in isbns.get(isbn, ()))
    for title in traits[node].titles:
        agreeing = (work for work in titles.get(title, ()) if _share_an_author(traits[work], traits[node]))
        yield from (Edge(0.8, work, node, "same_title_and_author", title) for work in agreeing)


def _share_an_author(left: _Traits, right: _Traits) -> bool:
    return any(compatible(one, other) for one in left.authors for other in right.authors)


def _combine(left: _Traits, right: _Traits) -> _Traits:
    return _Traits(left.authors | right.authors, left.titles | right.titles)


def _veto(left: _Traits, right: _Traits, edge: Edge) -> str:
    if edge.rule == "same_entry":
        return ""
    if edge.rule == "same_isbn":
        # Sellers disagree about authors all the time; with another title as well, one ISBN is mistyped.
        words = [{word for title in side.titles for word in title.split()} for side in (left, right)]
        if not all(words) or words[0] & words[1]:
            return ""
    if left.authors and right.authors and not _share_an_author(left, right):
        return "the authors differ"
    numbers = [{tuple(_NUMBER.findall(title)) for title in side.titles} - {()} for side in (left, right)]
    return "the titles have different numbers" if all(numbers) and not numbers[0] & numbers[1] else ""
