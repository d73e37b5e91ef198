"""Resolves the library's records into works, people, places and concepts, and links works to their authors."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from threatres.library.model import AUTHORSHIP, LIBRARY_RULES_VERSION, PERSON, WORK, WRITTEN_BY
from threatres.library.rules.descriptions import describe_name, describe_work
from threatres.library.rules.resolve import ResolvedLibrary, resolve_library
from threatres.library.store import documents
from threatres.library.text.work_keys import title_in_text
from threatres.model.decisions import Tier, Verdict
from threatres.model.entities import DISPUTED, Description, Link
from threatres.model.groups import LIBRARY
from threatres.model.markings import Tlp
from threatres.model.records import Observation
from threatres.resolution.rules.linking import declined_links
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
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


def _publish(inputs: Inputs, library: ResolvedLibrary) -> dict[str, Any]:
    db, records = inputs.db, library.observations
    markings = {name: Tlp(source["tlp"]) for name, source in inputs.sources.items()}
    works = library.groupings[WORK].clusters

    # Before publishing, since the connection cannot read texts while it writes entities.
    titles = {members[0]: _decided_title(inputs, [records[node] for node in members]) for members in works}

    def work(members: list[int]) -> Description:
        stated, authors = [records[node] for node in members], [one.name for one in library.credits[members[0]].authors]
        return describe_work(stated, authors, titles[members[0]], markings)

    def name(members: list[int]) -> Description:
        return describe_name([records[node] for node in members], markings)

    entity_of: list[str | None] = [None] * len(records)
    for entity_type, grouping in library.groupings.items():
        # A decision can change a work's title or authors and leave its records as they are.
        decided = digest(repr(inputs.decisions).encode()) if entity_type == WORK else ""
        terms = {source: f"{LIBRARY_RULES_VERSION}{marking}{decided}" for source, marking in markings.items()}
        describe: Callable[[list[int]], Description] = work if entity_type == WORK else name
        published = entities.publish(db, entity_type, records, grouping, describe, terms).entity_of
        entity_of = [new or known for new, known in zip(published, entity_of, strict=True)]
    entities.publish_links(db, LIBRARY, _links(library, entity_of))
    entities.publish_skips(db, LIBRARY, ((records[node], reason) for node, reason in library.skipped.items()))
    return {}


def _decided_title(inputs: Inputs, records: Sequence[Observation]) -> str:
    """An alias names a work. A model's is accepted only if its words are in the text."""
    own = {one.record_id for one in records}
    aliases = [one for one in inputs.decisions if one.verdict is Verdict.ALIAS and one.left in own]
    for alias in sorted(aliases, key=lambda one: one.tier is not Tier.HUMAN):
        texts = (documents.text_of(inputs.db, one.fields["work_key"]) for one in records if "file" in one.fields)
        if alias.value and (alias.tier is Tier.HUMAN or any(title_in_text(alias.value, text) for text in texts)):
            return alias.value
    return ""


def _links(library: ResolvedLibrary, entity_of: Sequence[str | None]) -> Iterator[tuple[str, Link]]:
    records = library.observations
    for entity_type, grouping in library.groupings.items():
        yield from declined_links(entity_type, grouping, records, entity_of)
    for credits in library.credits.values():
        for entity_type, link_type, named in (
            (WORK, WRITTEN_BY, credits.authors),
            (AUTHORSHIP, DISPUTED, credits.questions),
        ):
            for one in named:
                if one.people and (work := entity_of[one.work]) and (person := entity_of[one.people[0]]):
                    ends = records[one.work].record_id, records[one.people[0]].record_id
                    yield entity_type, Link(link_type, work, person, one.reason, one.confidence, *ends, one.name)
