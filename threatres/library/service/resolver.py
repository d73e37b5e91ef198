"""Resolves the library's records into works, people, places and concepts, and links works to their authors."""

from collections.abc import Iterator, Sequence

from threatres.library.model.entity_types import AUTHORSHIP, LIBRARY_RULES_VERSION, PERSON, WORK, WRITTEN_BY
from threatres.library.rules.credits import Credit
from threatres.library.rules.descriptions import describe_name, describe_work
from threatres.library.rules.resolve import ResolvedLibrary, resolve_library
from threatres.library.store import documents
from threatres.library.text.work_keys import title_in_text
from threatres.model.decisions import Tier, Verdict
from threatres.model.entities import DISPUTED, Description, Link
from threatres.model.groups import LIBRARY
from threatres.model.records import Observation
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.resolution.store.publication import publish
from threatres.store.database import digest


def _compute(inputs: Inputs) -> Result:
    library = resolve_library(documents.library_observations(inputs.db), inputs.decisions)
    figures = {
        "works_total": len(library.groupings[WORK].clusters),
        "people_total": len(library.groupings[PERSON].clusters),
        "authorship_questions": sum(len(credits.questions) for credits in library.credits.values()),
    }
    return Result(library.observations, library.groupings, lambda: _publish(inputs, library), figures)


RESOLVER = Resolver(_compute, rules=lambda _: LIBRARY_RULES_VERSION)


def _publish(inputs: Inputs, library: ResolvedLibrary) -> dict[str, int]:
    db, records = inputs.db, library.observations
    markings = {name: source.tlp for name, source in inputs.sources.items()}
    works = library.groupings[WORK].clusters

    # Read these first, because the connection cannot run a query while it copies entities.
    titles = {members[0]: _decided_title(inputs, [records[node] for node in members]) for members in works}

    def work_description(members: list[int]) -> Description:
        authors = [author.name for author in library.credits[members[0]].authors]
        return describe_work([records[node] for node in members], authors, titles[members[0]], markings)

    def name_description(members: list[int]) -> Description:
        return describe_name([records[node] for node in members], markings)

    entity_of: list[str | None] = [None] * len(records)
    for entity_type, grouping in library.groupings.items():
        # A decision can change a work's title or authors without changing its records, so it must cause a rewrite.
        decided = digest(repr(inputs.decisions).encode()) if entity_type == WORK else ""
        terms = {source: f"{LIBRARY_RULES_VERSION}{marking}{decided}" for source, marking in markings.items()}
        describe = work_description if entity_type == WORK else name_description
        published = publish(db, entity_type, records, grouping, describe, terms).entity_of
        entity_of = [new or known for new, known in zip(published, entity_of, strict=True)]
    entities.publish_links(db, LIBRARY, _links(library, entity_of))
    entities.publish_skips(db, LIBRARY, ((records[node], reason) for node, reason in library.skipped.items()))
    return {}


def _decided_title(inputs: Inputs, records: Sequence[Observation]) -> str | None:
    """The title that an alias decision gives the work. A model's is accepted only if its words are in the text."""
    record_ids = {record.record_id for record in records}
    work_keys = [record.fields["work_key"] for record in records if "file" in record.fields]
    aliases = [
        decision for decision in inputs.decisions if decision.verdict is Verdict.ALIAS and decision.left in record_ids
    ]
    for alias in sorted(aliases, key=lambda decision: decision.tier is not Tier.HUMAN):
        texts = (documents.text_of(inputs.db, work_key) for work_key in work_keys)
        if alias.value and (alias.tier is Tier.HUMAN or any(title_in_text(alias.value, text) for text in texts)):
            return alias.value
    return None


def _links(library: ResolvedLibrary, entity_of: Sequence[str | None]) -> Iterator[tuple[str, Link]]:
    records = library.observations

    def credit_links(link_type: str, credits: Sequence[Credit]) -> Iterator[Link]:
        for credit in credits:
            if credit.people and (work := entity_of[credit.work]) and (person := entity_of[credit.people[0]]):
                yield Link(
                    link_type,
                    from_id=work,
                    to_id=person,
                    reason=credit.reason,
                    confidence=credit.confidence,
                    from_record=records[credit.work].record_id,
                    to_record=records[credit.people[0]].record_id,
                    evidence=credit.name,
                )

    for entity_type, grouping in library.groupings.items():
        yield from declined_links(entity_type, grouping, records, entity_of)
    for credits in library.credits.values():
        yield from ((WORK, link) for link in credit_links(WRITTEN_BY, credits.authors))
        yield from ((AUTHORSHIP, link) for link in credit_links(DISPUTED, credits.questions))
