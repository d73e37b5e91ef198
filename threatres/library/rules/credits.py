"""The authors of one work, and the questions about them that only a person can settle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threatres.library.rules.authorship import Candidate, vote
from threatres.library.text.person_names import compatible, is_person, person_name
from threatres.model.decisions import Decision, Verdict
from threatres.model.records import Fields


class Credit(NamedTuple):
    """An author, or a proposed one."""

    name: str
    # The record of the work that names them.
    work: int
    # The records of the name, the chosen spelling first. An organisation has none.
    people: Sequence[int]
    reason: str
    confidence: float


class Credits(NamedTuple):
    authors: list[Credit]
    questions: list[Credit]


class People:
    """Finds the records of people, given as position to fields."""

    def __init__(self, records: Mapping[int, Fields]) -> None:
        self.records = records
        self.named = {(one["work_key"], one["name"]): node for node, one in records.items() if "work_key" in one}
        self._by_id = {one["openlibrary_id"]: node for node, one in records.items() if "openlibrary_id" in one}
        self._known = {(person_name(one["name"]).surname) for one in records.values() if " " in one["name"]}

    def listed_by(self, work: Fields) -> list[int]:
        return [self._by_id[key] for key in work.get("listed_authors", ()) if key in self._by_id]

    def is_plausible(self, name: str) -> bool:
        """One word, such as a folder's name, is taken for a surname only if somebody here has it."""
        form = person_name(name)
        return bool(form.given) or form.surname in self._known


def credit_work(
    members: Mapping[int, Fields], people: People, answers: Mapping[int, Mapping[int, Decision]]
) -> Credits:
    """What a document shows outranks what catalogues claim. `answers` are verdicts, by work and then by person."""
    stating = {node: fields for node, fields in members.items() if "authors" in fields}
    stating = {node: fields for node, fields in stating.items() if "file" in fields} or stating
    claims: dict[str, list[Sequence[str]]] = {}
    for fields in stating.values():
        claims.setdefault(fields.get("claimant", ""), []).append(fields["authors"])
    result = vote(claims)

    def as_credit(candidate: Candidate) -> Credit:
        name, share = candidate.name, len(candidate.claimants) / result.claimants
        work = next(node for node, fields in stating.items() if name in fields["authors"])
        spellings = dict.fromkeys([name, *candidate.spellings])
        keys = dict.fromkeys(
            fields["work_key"] for fields in (stating[work], *members.values()) if "work_key" in fields
        )
        nodes = [people.named[key, one] for one in spellings for key in keys if (key, one) in people.named]
        claimed = f"{len(candidate.claimants)} of {result.claimants} claimants" if result.claimants > 1 else "catalogue"
        reason = stating[work].get("authors_from", claimed)
        return Credit(name, work, nodes, reason, 0.95 if "file" in stating[work] else round(0.5 + 0.4 * share, 2))

    # A person without a record has been judged junk.
    authors = [one for one in map(as_credit, result.credited) if one.people or not is_person(one.name)]
    questions = [one._replace(reason=f"disputed: {one.reason}") for one in map(as_credit, result.disputed)]
    for one in _proposals(members, people):
        asked = (person_name(other.name) for other in questions)
        if not authors and not any(compatible(person_name(one.name), other) for other in asked):
            questions.append(one)

    verdicts = {
        person: (work, decision)
        for work in members
        for person, decision in answers.get(work, {}).items()
        if person in people.records
    }
    rejected = {person for person, (_, decision) in verdicts.items() if decision.verdict is Verdict.DIFFERENT}
    authors = [one for one in authors if rejected.isdisjoint(one.people)]
    for person, (work, decision) in verdicts.items():
        name = people.records[person]["name"]
        if person not in rejected and not any(compatible(person_name(name), person_name(a.name)) for a in authors):
            authors.append(Credit(name, work, [person], f"decided by {decision.author} ({decision.tier})", 1))
    return Credits(authors, [one for one in questions if one.people and verdicts.keys().isdisjoint(one.people)])


def _proposals(members: Mapping[int, Fields], people: People) -> Iterator[Credit]:
    for node, fields in members.items():
        for name, origin in zip(fields.get("proposed_authors", ()), fields.get("proposed_by", ()), strict=False):
            if (person := people.named.get((fields["work_key"], name))) is not None and people.is_plausible(name):
                reason = f"proposed by {origin}, without evidence in {fields['file']}"
                yield Credit(name, node, [person], reason, 0.4)
        for person in people.listed_by(fields):
            reason = "listed by Open Library, without evidence in the document"
            yield Credit(people.records[person]["name"], next(iter(members)), [person], reason, 0.5)
