"""Links works to the entities that their texts name. It has no sources, and runs when any other group has changed."""

from collections.abc import Iterator

from threatres.infrastructure.model.entity_types import ADDRESS, DOMAIN
from threatres.infrastructure.store.inputs import domain_entities, sighted_addresses
from threatres.library.model.entity_types import LIBRARY_RULES_VERSION, MENTIONS, WORK, DocumentType
from threatres.library.rules.mentions import WEIGHTS, KnownEntity, KnownNames, find_mentions
from threatres.library.store import documents
from threatres.library.text.indicators import Indicators, find_indicators
from threatres.model.entities import VICTIM, Link
from threatres.normalize.domains import is_shared, registrable_domain
from threatres.normalize.names import is_generic
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.store.database import Database

_FORMS_SHOWN = 5


def _compute(inputs: Inputs) -> Result:
    def publish() -> dict[str, int]:
        # Several files of one work can mention an entity. Only the first link is kept, so the most confident leads.
        links = sorted(_links(inputs.db), key=lambda link: -link.confidence)
        entities.publish_links(inputs.db, MENTIONS, ((WORK, link) for link in links))
        return {"mentions_total": len({(link.from_id, link.to_id) for link in links})}

    return Result([], {}, publish, {})


RESOLVER = Resolver(_compute, rules=lambda _: LIBRARY_RULES_VERSION, state=documents.other_groups_inputs)


def _links(db: Database) -> Iterator[Link]:
    searchable = [document for document in documents.stored_documents(db) if document.document_type in WEIGHTS]
    if not searchable:
        return
    known = _known_names(db)
    for document in searchable:
        text, document_type = documents.text_of(db, document.work_key), DocumentType(document.document_type)
        indicators = find_indicators(text)
        known.add_hosts(_known_hosts(db, indicators))
        for mention in find_mentions(text, document_type, indicators, known):
            if mention.entity.id not in document.author_ids:
                yield Link(
                    MENTIONS,
                    from_id=document.work_id,
                    to_id=mention.entity.id,
                    reason=f"named in this {document_type}",
                    confidence=mention.confidence,
                    from_record=document.record_id,
                    evidence=", ".join(f"{form} ×{count}" for form, count in mention.forms.most_common(_FORMS_SHOWN)),
                )


def _known_names(db: Database) -> KnownNames:
    names = [(KnownEntity(entity.id, entity.type), entity.name) for entity in documents.entity_names(db)]
    domains = []
    for stated in documents.victim_names(db):
        victim = KnownEntity(stated.victim_id, VICTIM)
        if stated.name and not is_generic(stated.tokens.split()):
            names += [(victim, stated.name), (victim, stated.name_key)]
        # A shared host, such as a social network, does not identify the victim.
        if stated.domain and not is_shared(stated.domain):
            domains.append((victim, stated.domain))
    return KnownNames(names, domains)


def _known_hosts(db: Database, indicators: Indicators) -> Iterator[tuple[KnownEntity, str]]:
    """The sighted addresses and known domains among a document's indicators. There are too many to load them all."""
    for address, entity_id in sighted_addresses(db, indicators.addresses).items():
        yield KnownEntity(entity_id, ADDRESS), address
    domains = {*indicators.domains, *map(registrable_domain, indicators.domains)}
    for domain, entity_id in domain_entities(db, domains).items():
        yield KnownEntity(entity_id, DOMAIN), domain
