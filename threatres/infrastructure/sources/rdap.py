"""RDAP: what a registry holds on a network, AS number or domain.

Every request goes to a registry named in this file. The value asked about is only ever part of the path, and no
address found in a reply is followed.
"""

from collections.abc import Iterator
from typing import Any

from threatres.infrastructure.model.addresses import (
    ResourceKey,
    asn_key,
    domain_key,
    first_address,
    number_range,
    parse_key,
    range_key,
)
from threatres.infrastructure.model.entity_types import ASN, CONTACT, DOMAIN, NETWORK, ORGANISATION
from threatres.infrastructure.settings import InfrastructureSettings
from threatres.infrastructure.sources.common import header_date, keyed_record, reject, stated_country
from threatres.model.errors import BadPayload, Refusal
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Fields, Parsed, Record
from threatres.normalize.dates import parse_date
from threatres.settings import Settings
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

_REGISTRIES = {
    "afrinic": "https://rdap.afrinic.net/rdap",
    "apnic": "https://rdap.apnic.net",
    "arin": "https://rdap.arin.net/registry",
    "lacnic": "https://rdap.lacnic.net/rdap",
    "ripencc": "https://rdap.db.ripe.net",
}
# APNIC and LACNIC redirect to these for what their national registries hold.
_NATIONAL_HOSTS = (*(f"{name}.rdap.apnic.net" for name in ("idnic", "jpnic", "krnic", "twnic")), "rdap.registro.br")
_DOMAIN_REGISTRIES = {
    "com": "https://rdap.verisign.com/com/v1",
    "net": "https://rdap.verisign.com/net/v1",
    "org": "https://rdap.publicinterestregistry.org/rdap",
}
_BOOTSTRAP = [f"https://data.iana.org/rdap/{name}.json" for name in ("ipv4", "ipv6", "asn")]
_EVENTS = {"registration": "registered", "last changed": "modified", "expiration": "expires"}
# An abuse contact can be nested inside the registrant or the registrar.
_ABUSE_CONTACT_DEPTH = 3
_MAX_ERROR_LENGTH = 200
# A line of a jCard is a list of name, parameters, type and value.
_JCARD_PARAMETERS, _JCARD_VALUE = 1, 3


def query_url(key: ResourceKey, registry: str = "") -> str:
    """The URL to ask about a key. If its registry is unknown, ARIN is asked, and redirects to the right one."""
    if key.type == DOMAIN:
        labels = key.text.split(".")[-2:]
        if labels[-1] not in _DOMAIN_REGISTRIES:
            endings = ", ".join(f".{ending}" for ending in _DOMAIN_REGISTRIES)
            raise Refusal(f"RDAP is asked only about {endings}; save the reply for {key.text}, and import it")
        return f"{_DOMAIN_REGISTRIES[labels[-1]]}/domain/{'.'.join(labels)}"
    base = _REGISTRIES.get(registry, _REGISTRIES["arin"])
    if key.type == ASN:
        return f"{base}/autnum/{number_range(key.text).first}"
    return f"{base}/ip/{key.text if '/' in key.text else first_address(key.text)}"


def parse(data: bytes) -> Parsed:
    reply = read_json(decode(unpack(data)))
    if not isinstance(reply, dict):
        raise BadPayload("not an RDAP reply, which is a JSON object")
    if "errorCode" in reply:
        message = f"a registry's error reply, and no data: {reply['errorCode']} {reply.get('title', '')}"
        raise BadPayload(message[:_MAX_ERROR_LENGTH])
    if "services" in reply:
        return _read_bootstrap(reply)
    if reply.get("objectClassName") == "entity":
        is_holder = _card_values(reply, "kind") == ["org"]
        return Parsed([_party_record(ORGANISATION if is_holder else CONTACT, reply)] if _party_key(reply) else [])
    return Parsed(_resource_records(reply))


def _resource_records(reply: dict[str, Any]) -> list[Record]:
    entity_type, key = _key(reply)
    if not key:
        raise BadPayload("not an RDAP reply about a network, an AS number, a domain or an entity")
    # Maintainers also have this role, so organisations are preferred. A nested registrant belongs to a contact.
    named = [entity for entity in _with_role(reply, "registrant", depth=1) if _card_values(entity, "fn")]
    holders = sorted(named, key=lambda entity: _card_values(entity, "kind") != ["org"])[:1]
    known_holders = [entity for entity in holders if _party_key(entity) and entity_type != DOMAIN]
    contacts = [entity for entity in _with_role(reply, "abuse", depth=_ABUSE_CONTACT_DEPTH) if _party_key(entity)]
    registrars = [name for entity in _with_role(reply, "registrar", depth=1) for name in _card_values(entity, "fn")]
    stated: Fields = {
        "name": _text(reply.get("name")),
        "country": stated_country(_text(reply.get("country"))),
        "registry": _registry(_text(reply.get("port43"))),
        "holder": _holder_name(holders[0]) if holders else "",
        "holder_handle": _party_key(known_holders[0]) if known_holders else "",
        "abuse_contact": list(dict.fromkeys(map(_party_key, contacts))),
        "abuse_email": list(dict.fromkeys(email for entity in contacts for email in _emails(entity)[:1])),
        "registrar": registrars[0] if registrars else "",
        "nameservers": sorted({domain_key(_text(host.get("ldhName"))) for host in _items(reply, "nameservers")} - {""}),
    }
    for event in _items(reply, "events"):
        if field := _EVENTS.get(event.get("eventAction", "")):
            stated[field] = parse_date(_text(event.get("eventDate"))[: len("YYYY-MM-DD")])
    parties = [_party_record(ORGANISATION, entity) for entity in known_holders] + [
        _party_record(CONTACT, entity) for entity in contacts
    ]
    return [keyed_record(entity_type, key, **stated), *{party.key: party for party in parties}.values()]


def _key(reply: dict[str, Any]) -> tuple[str, str]:
    if "startAutnum" in reply:
        return ASN, asn_key(f"{reply['startAutnum']}-{reply.get('endAutnum', reply['startAutnum'])}")
    if "startAddress" in reply:
        return NETWORK, range_key(*(_text(reply.get(end)).partition("/")[0] for end in ("startAddress", "endAddress")))
    return DOMAIN, domain_key(_text(reply.get("ldhName"))) if reply.get("objectClassName") == "domain" else ""


def _read_bootstrap(reply: dict[str, Any]) -> Parsed:
    parsed = Parsed(as_of=header_date(_text(reply.get("publication"))))
    entries = [(entry, _registry(" ".join(urls))) for listed, urls in reply["services"] for entry in listed]
    for position, (entry, registry) in enumerate(entries, 1):
        if registry and (key := parse_key(entry)) and key.type in (NETWORK, ASN):
            parsed.records.append(keyed_record(key.type, key.text, "bootstrap", served_by=registry))
        else:
            reject(parsed, position, "not a network or AS number of a regional registry", entry)
    return parsed


def _with_role(parent: dict[str, Any], role: str, depth: int) -> Iterator[dict[str, Any]]:
    """The nested entities that have this role, least nested first."""
    level = [parent]
    for _ in range(depth):
        level = [child for entity in level for child in _items(entity, "entities")]
        yield from (entity for entity in level if role in (entity.get("roles") or ()))


def _party_record(entity_type: str, entity: dict[str, Any]) -> Record:
    return keyed_record(
        entity_type, _party_key(entity), name="".join(_card_values(entity, "fn")[:1]), email=_emails(entity)
    )


def _holder_name(entity: dict[str, Any]) -> str:
    name = (_card_values(entity, "org") or _card_values(entity, "fn"))[0]
    return "" if "redacted" in name.lower() else name


def _party_key(entity: dict[str, Any]) -> str:
    """The entity's handle, or else its e-mail address. A handle without a letter is unique only within its reply."""
    handle = _text(entity.get("handle")).upper()
    return handle if any(map(str.isalpha, handle)) else "".join(_emails(entity)[:1])


def _emails(entity: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(email.lower() for email in _card_values(entity, "email")))


def _card_values(entity: dict[str, Any], name: str) -> list[str]:
    """The values of one jCard property, with those marked as preferred or for abuse first."""
    card = entity.get("vcardArray") or ["vcard", []]
    preferred: list[str] = []
    others: list[str] = []
    for line in card[1]:
        if line[0] == name and (value := _text(line[_JCARD_VALUE])):
            parameters = line[_JCARD_PARAMETERS] or {}
            is_preferred = parameters.get("type") == "abuse" or str(parameters.get("pref")) == "1"
            (preferred if is_preferred else others).append(value)
    return preferred + others


def _registry(hosts: str) -> str:
    return next((name for name in _REGISTRIES if f".{name.removesuffix('ncc')}.net" in hosts), "")


def _items(parent: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [item for item in parent.get(name) or () if isinstance(item, dict)]


def _text(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _requests(settings: Settings) -> list[str]:
    return [*_BOOTSTRAP[1:], *map(query_url, settings.section(InfrastructureSettings).rdap)]


SOURCE = Source(
    name="rdap",
    title="RDAP replies",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="Each registry's own terms",
    credit="The registry that answered, and IANA",
    reliability="A",
    enabled=False,
    redistributable=False,
    endpoint=Endpoint(
        latest=_BOOTSTRAP[0],
        more=_requests,
        hosts=(
            *{url.split("/")[2]: None for url in (*_BOOTSTRAP, *_REGISTRIES.values(), *_DOMAIN_REGISTRIES.values())},
            *_NATIONAL_HOSTS,
        ),
        # Registries block clients that ask in bulk.
        seconds_between_requests=6,
        refresh_hours=7 * 24,
    ),
    parse=parse,
)
