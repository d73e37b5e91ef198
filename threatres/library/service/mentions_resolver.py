"""Links works to the entities that their texts name. It has no records of its own, and follows every other group."""

from collections.abc import Iterator

from threatres.infrastructure.model.entity_types import ADDRESS, DOMAIN
from threatres.infrastructure.store.inputs import domain_entities, sighted_addresses
from threatres.library.model import LIBRARY_RULES_VERSION, MENTIONS, WORK, DocumentType
from threatres.library.rules.mentions import WEIGHTS, KnownEntity, KnownNames, find_mentions
from threatres.library.store import documents
from threatres.library.text.indicators import find_indicators
from threatres.model.entities import VICTIM, Link
from threatres.normalize.domains import is_shared, registrable_domain
from threatres.normalize.names import is_generic
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.resolution.store import entities
from threatres.store.database import Database

_FORMS_SHOWN = 5


def _compute(inputs: Inputs) -> Result:
    def publish() -> dict[str, int]:
        # Of a work's files, the one that is surest of an entity speaks for it.
        links = sorted(_links(inputs.db), key=lambda link: -link.confidence)
        entities.publish_links(inputs.db, MENTIONS, ((WORK, link) for link in links))
        return {"mentions_total": len({(link.from_id, link.to_id) for link in links})}

    return Result([], {}, publish, {})


RESOLVER = Resolver(_compute, rules=lambda _: LIBRARY_RULES_VERSION, state=documents.mention_inputs)


def _links(db: Database) -> Iterator[Link]:
    files = [file for file in documents.files(db) if file["document_type"] in WEIGHTS]
    if not files:
        return
    known = _gazetteer(db)
    for file in files:
        text, kind = documents.text_of(db, file["work_key"]), DocumentType(file["document_type"])
        found = find_indicators(text)
        domains = {*found.domains, *map(registrable_domain, found.domains)}
        known.add_hosts((KnownEntity(id, ADDRESS), key) for key, id in sighted_addresses(db, found.addresses).items())
        known.add_hosts((KnownEntity(id, DOMAIN), key) for key, id in domain_entities(db, domains).items())
        for target, confidence, forms in find_mentions(text, kind, found, known):
            if target.id not in file["authors"]:
                written = ", ".join(f"{form} ×{times}" for form, times in forms.most_common(_FORMS_SHOWN))
                yield Link(
                    MENTIONS,
                    file["work"],
                    target.id,
                    f"named in this {kind}",
                    confidence,
                    file["record"],
                    None,
                    written,
                )


def _gazetteer(db: Database) -> KnownNames:
    names = [(KnownEntity(id, kind), name) for id, kind, name in documents.entity_names(db)]
    domains = []
    for id, name, key, tokens, domain in documents.victim_names(db):
        victim = KnownEntity(id, VICTIM)
        if name and not is_generic(tokens.split()):
            names += [(victim, name), (victim, key)]
        # A link to a page on a social network is not about the network.
        if domain and not is_shared(domain):
            domains.append((victim, domain))
    return KnownNames(names, domains)
