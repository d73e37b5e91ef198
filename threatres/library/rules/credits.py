"""Credits the authors of one work, and lists the proposed authors that a reviewer must confirm."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threatres.library.rules.authorship import AuthorCandidate, vote
from threatres.library.text.person_names import compatible, is_person, person_name
from threatres.model.decisions import Decision, Verdict
from threatres.model.records import Fields

# The confidence of a credit, by its evidence.
_DECIDED, _SHOWN_IN_DOCUMENT, _LISTED_BY_AUTHORITY, _PROPOSED = 1, 0.95, 0.5, 0.4
# A catalogue's credit has the base confidence, plus the bonus times the share of claimants who agree.
_CATALOGUE_BASE, _AGREEMENT_BONUS = 0.5, 0.4


class Credit(NamedTuple):
    """An author, or a proposed one. Records are given by position."""

    name: str
    # The record of the work that names them.
    work: int
    # The records of the person, with the chosen spelling first. An organisation has none.
    people: Sequence[int]
    reason: str
    confidence: float


class WorkCredits(NamedTuple):
    authors: list[Credit]
    # Proposed and disputed authors, which go to review.
    questions: list[Credit]


class PersonIndex:
    """Finds the records of people. `records` maps each record's position to its fields."""

    def __init__(self, records: Mapping[int, Fields]) -> None:
        self.records = records
        self.by_work_and_name = {
            (fields["work_key"], fields["name"]): node for node, fields in records.items() if "work_key" in fields
        }
        self._by_openlibrary_id = {
            fields["openlibrary_id"]: node for node, fields in records.items() if "openlibrary_id" in fields
        }
        self._surnames = {person_name(fields["name"]).surname for fields in records.values() if " " in fields["name"]}

    def listed_by(self, work: Fields) -> list[int]:
        """The people that an Open Library record lists as its authors."""
        listed = work.get("listed_authors", ())
        return [self._by_openlibrary_id[key] for key in listed if key in self._by_openlibrary_id]

    def is_plausible(self, name: str) -> bool:
        """A single word, such as a folder's name, is accepted only if it is the surname of a known person."""
        form = person_name(name)
        return bool(form.given) or form.surname in self._surnames


def credit_work(
    members: Mapping[int, Fields], people: PersonIndex, decisions: Mapping[int, Mapping[int, Decision]]
) -> WorkCredits:
    """`members` are the work's records. `decisions` are those on authorship, by work record and then by person."""
    authors, questions = _voted_credits(members, people)
    if not authors:
        for proposal in _proposals(members, people):
            if not _is_among(proposal.name, questions):
                questions.append(proposal)

    decided = {
        person: (work, decision)
        for work in members
        for person, decision in decisions.get(work, {}).items()
        if person in people.records
    }
    rejected = {person for person, (_, decision) in decided.items() if decision.verdict is Verdict.DIFFERENT}
    authors = [author for author in authors if rejected.isdisjoint(author.people)]
    for person, (work, decision) in decided.items():
        name = people.records[person]["name"]
        if person not in rejected and not _is_among(name, authors):
            authors.append(Credit(name, work, [person], f"decided by {decision.author} ({decision.tier})", _DECIDED))
    undecided = [question for question in questions if question.people and decided.keys().isdisjoint(question.people)]
    return WorkCredits(authors, undecided)


def _voted_credits(members: Mapping[int, Fields], people: PersonIndex) -> WorkCredits:
    """If a document shows its authors, catalogues have no vote."""
    with_authors = {node: fields for node, fields in members.items() if "authors" in fields}
    voting = {node: fields for node, fields in with_authors.items() if "file" in fields} or with_authors
    claims: dict[str, list[Sequence[str]]] = {}
    for fields in voting.values():
        claims.setdefault(fields.get("claimant", ""), []).append(fields["authors"])
    result = vote(claims)

    def as_credit(candidate: AuthorCandidate) -> Credit:
        name, votes = candidate.name, len(candidate.claimants)
        work = next(node for node, fields in voting.items() if name in fields["authors"])
        spellings = dict.fromkeys([name, *candidate.spellings])
        work_keys = dict.fromkeys(
            fields["work_key"] for fields in (voting[work], *members.values()) if "work_key" in fields
        )
        wanted = ((work_key, spelling) for spelling in spellings for work_key in work_keys)
        nodes = [people.by_work_and_name[key] for key in wanted if key in people.by_work_and_name]
        tally = f"{votes} of {result.claimants} claimants" if result.claimants > 1 else "catalogue"
        by_vote = round(_CATALOGUE_BASE + _AGREEMENT_BONUS * (votes / result.claimants), 2)
        confidence = _SHOWN_IN_DOCUMENT if "file" in voting[work] else by_vote
        return Credit(name, work, nodes, voting[work].get("authors_from", tally), confidence)

    # A person who has no record was judged junk, and is left out.
    authors = [author for author in map(as_credit, result.credited) if author.people or not is_person(author.name)]
    disputed = [rival._replace(reason=f"disputed: {rival.reason}") for rival in map(as_credit, result.disputed)]
    return WorkCredits(authors, disputed)


def _is_among(name: str, credits: Sequence[Credit]) -> bool:
    return any(compatible(person_name(name), person_name(credit.name)) for credit in credits)


def _proposals(members: Mapping[int, Fields], people: PersonIndex) -> Iterator[Credit]:
    for node, fields in members.items():
        for name, origin in zip(fields.get("proposed_authors", ()), fields.get("proposed_by", ()), strict=False):
            person = people.by_work_and_name.get((fields["work_key"], name))
            if person is not None and people.is_plausible(name):
                reason = f"proposed by {origin}, without evidence in {fields['file']}"
                yield Credit(name, node, [person], reason, _PROPOSED)
        for person in people.listed_by(fields):
            reason = "listed by Open Library, without evidence in the document"
            yield Credit(people.records[person]["name"], next(iter(members)), [person], reason, _LISTED_BY_AUTHORITY)
