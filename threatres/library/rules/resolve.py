"""The library's records to works, people, places and concepts. The result does not depend on the order of the input."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.library.model import AUTHORSHIP, CONCEPT, PERSON, PLACE, PROPOSED_AUTHOR, TEXT, WORK
from threatres.library.rules.credits import Credit, Credits, People, credit_work
from threatres.library.rules.people import group_people
from threatres.library.rules.works import group_works
from threatres.library.text.person_names import is_person
from threatres.library.text.work_keys import title_key
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping
from threatres.model.groups import LIBRARY
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.clustering import Judged, cluster, judged

_LISTS = frozenset({"authors", "proposed_authors", "isbn", "aliases", "listed_authors"})


class Library(NamedTuple):
    """Positions everywhere refer to `observations`."""

    observations: list[Observation]
    groupings: dict[str, Grouping]
    skipped: dict[int, str]
    # One for each cluster of works, in order.
    credits: list[Credits]


def resolve_library(observations: Iterable[Observation], decisions: Sequence[Decision] = ()) -> Library:
    ordered = sorted(observations, key=lambda one: (one.source != LIBRARY, "file" not in one.fields, one.record_id))
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    skipped = {
        node: reason
        for node, one in enumerate(ordered)
        if (reason := "judged junk" if one.record_id in junk else _skip_reason(one))
    }
    records: dict[str, dict[int, Fields]] = {kind: {} for kind in (WORK, PERSON, PLACE, CONCEPT)}
    for node, one in enumerate(ordered):
        if node not in skipped:
            # Redaction leaves a note in place of a list, and the note is no list of names.
            records[one.type][node] = {k: v for k, v in one.fields.items() if k not in _LISTS or type(v) is list}

    def decided(kind: str) -> Judged:
        return judged(decisions, kind, {ordered[node].record_id: node for node in records[kind]})

    people = People(records[PERSON])
    listed = {
        node: [records[PERSON][person]["name"] for person in people.listed_by(fields)]
        for node, fields in records[WORK].items()
        if ordered[node].source != LIBRARY
    }
    works = group_works(records[WORK], listed, decided(WORK))
    unmatched = {node for members in works.clusters if members[0] in listed for node in members}
    skipped |= dict.fromkeys(unmatched, "matches no work in the library")
    works = works._replace(clusters=[members for members in works.clusters if members[0] not in unmatched])

    answers = _answers(decisions, {one.record_id: node for node, one in enumerate(ordered) if node not in skipped})
    credits = [
        credit_work({node: records[WORK][node] for node in members}, people, answers) for members in works.clusters
    ]
    credited = {node for work in credits for author in work.authors for node in author.people}
    asked = {one.people[0] for work in credits for one in work.questions}
    uncredited = [node for node, fields in records[PERSON].items() if "work_key" in fields and node not in credited]
    for node in uncredited:
        del records[PERSON][node]
    skipped |= {node: "not credited with the work" for node in uncredited if node not in asked}

    variants = [edge for work in credits for author in work.authors for edge in _variants(author, records[PERSON])]
    groupings = {WORK: works, PERSON: group_people(records[PERSON], variants, decided(PERSON))}
    groupings |= {kind: _group_terms(records[kind], decided(kind)) for kind in (PLACE, CONCEPT)}
    groupings[PROPOSED_AUTHOR] = Grouping([[node] for node in uncredited if node in asked], {}, [])
    return Library(ordered, groupings, skipped, credits)


def _skip_reason(one: Observation) -> str:
    if one.type == TEXT:
        return "the text of a document, kept to find mentions in"
    if one.type == PERSON and (one.fields.get("not_a_person") or not is_person(one.fields["name"])):
        return "not a person"
    return ""


def _answers(decisions: Iterable[Decision], position: Mapping[str, int]) -> dict[int, dict[int, Decision]]:
    """For each record of a work, the verdicts on who wrote it, by the record of the person."""
    answers: dict[int, dict[int, Decision]] = {}
    for decision in decisions:
        left, right = position.get(decision.left), position.get(decision.right or "")
        if decision.entity_type == AUTHORSHIP and left is not None and right is not None:
            # A pair of records has no order.
            answers.setdefault(left, {})[right] = answers.setdefault(right, {})[left] = decision
    return answers


def _variants(author: Credit, people: Mapping[int, Fields]) -> list[Edge]:
    return [
        Edge(0.95, author.people[0], node, "same_work", f"{people[node]['name']} / {author.name}")
        for node in author.people[1:]
    ]


def _group_terms(records: Mapping[int, Fields], decided: Judged) -> Grouping:
    edges, first = [], dict[str, int]()
    for node, fields in records.items():
        key = title_key(fields["name"])
        # Wikidata has many places of one name, so its records join a term and never each other.
        earlier = first.get(key, node) if "wikidata_id" in fields else first.setdefault(key, node)
        edges += [Edge(0.9, earlier, node, "same_name", fields["name"])] if earlier != node else []
    return cluster(list(records), edges, decided)
