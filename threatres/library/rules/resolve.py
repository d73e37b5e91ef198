"""Groups the library's records into works, people, places and concepts. The order of the input does not matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from threatres.library.model.entity_types import AUTHORSHIP, CONCEPT, PERSON, PLACE, PROPOSED_AUTHOR, TEXT, WORK
from threatres.library.rules.credits import Credit, PersonIndex, WorkCredits, credit_work
from threatres.library.rules.people import group_people
from threatres.library.rules.works import group_works
from threatres.library.text.person_names import is_person
from threatres.library.text.work_keys import title_key
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import Edge, Grouping
from threatres.model.groups import LIBRARY
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.clustering import DecidedEdges, cluster, decided_edges

_LIST_FIELDS = frozenset({"authors", "proposed_authors", "isbn", "aliases", "listed_authors"})
_SAME_WORK_STRENGTH, _SAME_TERM_STRENGTH = 0.95, 0.9


class ResolvedLibrary(NamedTuple):
    """Every position refers to `observations`."""

    observations: list[Observation]
    groupings: dict[str, Grouping]
    # The records that are in no entity, each with the reason.
    skipped: dict[int, str]
    # The credits of each work, by the position of its first record.
    credits: dict[int, WorkCredits]


def resolve_library(observations: Iterable[Observation], decisions: Sequence[Decision] = ()) -> ResolvedLibrary:
    # The user's documents come first, then their catalogues, then the authorities.
    ordered = sorted(
        observations, key=lambda record: (record.source != LIBRARY, "file" not in record.fields, record.record_id)
    )
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    skipped = {node: reason for node, record in enumerate(ordered) if (reason := _skip_reason(record, junk))}
    records: dict[str, dict[int, Fields]] = {entity_type: {} for entity_type in (WORK, PERSON, PLACE, CONCEPT)}
    for node, record in enumerate(ordered):
        if node not in skipped:
            records[record.type][node] = _without_redacted_lists(record.fields)

    def decided(entity_type: str) -> DecidedEdges:
        return decided_edges(decisions, entity_type, {ordered[node].record_id: node for node in records[entity_type]})

    people = PersonIndex(records[PERSON])
    authority_authors = {
        node: [records[PERSON][person]["name"] for person in people.listed_by(fields)]
        for node, fields in records[WORK].items()
        if ordered[node].source != LIBRARY
    }
    works = group_works(records[WORK], authority_authors, decided(WORK))
    unmatched = {node for members in works.clusters if members[0] in authority_authors for node in members}
    skipped |= dict.fromkeys(unmatched, "matches no work in the library")
    works = works._replace(clusters=[members for members in works.clusters if members[0] not in unmatched])

    position = {record.record_id: node for node, record in enumerate(ordered) if node not in skipped}
    on_authorship = _authorship_decisions(decisions, position)
    credits = {
        members[0]: credit_work({node: records[WORK][node] for node in members}, people, on_authorship)
        for members in works.clusters
    }
    authors = [author for work in credits.values() for author in work.authors]
    credited = {node for author in authors for node in author.people}
    in_review = {question.people[0] for work in credits.values() for question in work.questions}
    uncredited = [node for node, fields in records[PERSON].items() if "work_key" in fields and node not in credited]
    for node in uncredited:
        del records[PERSON][node]
    skipped |= {node: "not credited with the work" for node in uncredited if node not in in_review}

    variants = [edge for author in authors for edge in _spelling_edges(author, records[PERSON])]
    groupings = {
        WORK: works,
        PERSON: group_people(records[PERSON], variants, decided(PERSON)),
        PLACE: _group_terms(records[PLACE], decided(PLACE)),
        CONCEPT: _group_terms(records[CONCEPT], decided(CONCEPT)),
        PROPOSED_AUTHOR: Grouping([[node] for node in uncredited if node in in_review], {}, []),
    }
    return ResolvedLibrary(ordered, groupings, skipped, credits)


def _skip_reason(record: Observation, junk: set[str]) -> str | None:
    if record.record_id in junk:
        return "judged junk"
    if record.type == TEXT:
        return "the text of a document, kept to find mentions in"
    if record.type == PERSON and (record.fields.get("not_a_person") or not is_person(record.fields["name"])):
        return "not a person"
    return None


def _without_redacted_lists(fields: Fields) -> Fields:
    """Redaction replaces a list with a note, which must not be read as a list of names."""
    return {name: value for name, value in fields.items() if name not in _LIST_FIELDS or type(value) is list}


def _authorship_decisions(decisions: Iterable[Decision], position: Mapping[str, int]) -> dict[int, dict[int, Decision]]:
    """The decisions on who wrote a work, by the work's record and then by the person's."""
    by_record: dict[int, dict[int, Decision]] = {}
    for decision in decisions:
        left, right = position.get(decision.left), position.get(decision.right or "")
        if decision.entity_type == AUTHORSHIP and left is not None and right is not None:
            # Either record can be the work, so the decision is filed under both.
            by_record.setdefault(left, {})[right] = by_record.setdefault(right, {})[left] = decision
    return by_record


def _spelling_edges(author: Credit, people: Mapping[int, Fields]) -> list[Edge]:
    """Join the chosen spelling of an author to the other spellings on the same work."""
    return [
        Edge(_SAME_WORK_STRENGTH, author.people[0], node, "same_work", f"{people[node]['name']} / {author.name}")
        for node in author.people[1:]
    ]


def _group_terms(records: Mapping[int, Fields], decided: DecidedEdges) -> Grouping:
    """Group places, or concepts, by name."""
    edges, first_with_key = [], dict[str, int]()
    for node, fields in records.items():
        key = title_key(fields["name"])
        # Wikidata has many places with one name, so its records can join a user's term but not each other.
        first = first_with_key.get(key, node) if "wikidata_id" in fields else first_with_key.setdefault(key, node)
        if first != node:
            edges.append(Edge(_SAME_TERM_STRENGTH, first, node, "same_name", fields["name"]))
    return cluster(list(records), edges, decided)
