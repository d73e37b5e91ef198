"""RDAP: what a registry holds on one network, AS number or domain.

Every request goes to a registry named in this file. The value asked about is only ever part of the path, and no
address found in a reply is followed.
"""

from collections.abc import Iterator
from typing import Any

from threatres.infrastructure.model.addresses import Key, asn_key, domain_key, first_address, parse_key, range_key, span
from threatres.infrastructure.model.entity_types import ASN, CONTACT, DOMAIN, NETWORK, ORGANISATION
from threatres.infrastructure.settings import InfrastructureSettings
from threatres.infrastructure.sources.common import moment, record, reject, stated_country
from threatres.model.errors import BadPayload, Refusal
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Fields, Parsed, Record
from threatres.normalize.dates import parse_date
from threatres.settings import Settings
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

Json = dict[str, Any]

_REGISTRIES = {
    "afrinic": "https://rdap.afrinic.net/rdap",
    "apnic": "https://rdap.apnic.net",
    "arin": "https://rdap.arin.net/registry",
    "lacnic": "https://rdap.lacnic.net/rdap",
    "ripencc": "https://rdap.db.ripe.net",
}
_DOMAIN_REGISTRIES = {
    "com": "https://rdap.verisign.com/com/v1",
    "net": "https://rdap.verisign.com/net/v1",
    "org": "https://rdap.publicinterestregistry.org/rdap",
}
_BOOTSTRAP = [f"https://data.iana.org/rdap/{name}.json" for name in ("ipv4", "ipv6", "asn")]
_EVENTS = {"registration": "registered", "last changed": "modified", "expiration": "expires"}


def query_url(key: Key, registry: str = "") -> str:
    """Where to ask. A registry redirects to another for what is not its own, so any will do when it is unknown."""
    if key.type == DOMAIN:
        labels = key.text.split(".")[-2:]
        if labels[-1] not in _DOMAIN_REGISTRIES:
            endings = ", ".join(f".{ending}" for ending in _DOMAIN_REGISTRIES)
            raise Refusal(f"RDAP is asked only about {endings}; save the reply for {key.text}, and import it")
        return f"{_DOMAIN_REGISTRIES[labels[-1]]}/domain/{'.'.join(labels)}"
    base = _REGISTRIES.get(registry, _REGISTRIES["arin"])
    if key.type == ASN:
        return f"{base}/autnum/{span(key.text).first}"
    return f"{base}/ip/{key.text if '/' in key.text else first_address(key.text)}"


def parse(data: bytes) -> Parsed:
    reply = read_json(decode(unpack(data)))
    if not isinstance(reply, dict):
        raise BadPayload("not an RDAP reply, which is a JSON object")
    if "errorCode" in reply:
        raise BadPayload(f"a registry's error reply, and no data: {reply['errorCode']} {reply.get('title', '')}"[:200])
    if "services" in reply:
        return _bootstrap(reply)
    if reply.get("objectClassName") == "entity":
        is_holder = _card(reply, "kind") == ["org"]
        return Parsed([_party(ORGANISATION if is_holder else CONTACT, reply)] if _identity(reply) else [])
    return Parsed(_resource(reply))


def _resource(reply: Json) -> list[Record]:
    entity_type, key = _key(reply)
    if not key:
        raise BadPayload("not an RDAP reply about a network, an AS number, a domain or an entity")
    # Maintainers are registrants too, and a registrant further down is that of a contact.
    named = [one for one in _with_role(reply, "registrant", depth=1) if _card(one, "fn")]
    holders = sorted(named, key=lambda one: _card(one, "kind") != ["org"])[:1]
    known_holders = [one for one in holders if _identity(one) and entity_type != DOMAIN]
    contacts = [one for one in _with_role(reply, "abuse", depth=3) if _identity(one)]
    registrars = [name for one in _with_role(reply, "registrar", depth=1) for name in _card(one, "fn")]
    stated: Fields = {
        "name": _text(reply.get("name")),
        "country": stated_country(_text(reply.get("country"))),
        "registry": _registry(_text(reply.get("port43"))),
        "holder": _holder_name(holders[0]) if holders else "",
        "holder_handle": _identity(known_holders[0]) if known_holders else "",
        "abuse_contact": list(dict.fromkeys(map(_identity, contacts))),
        "abuse_email": list(dict.fromkeys(email for one in contacts for email in _emails(one)[:1])),
        "registrar": registrars[0] if registrars else "",
        "nameservers": sorted({domain_key(_text(one.get("ldhName"))) for one in _items(reply, "nameservers")} - {""}),
    }
    for event in _items(reply, "events"):
        if field := _EVENTS.get(event.get("eventAction", "")):
            stated[field] = parse_date(_text(event.get("eventDate"))[:10])
    parties = [_party(ORGANISATION, one) for one in known_holders] + [_party(CONTACT, one) for one in contacts]
    return [record(entity_type, key, **stated), *{party.key: party for party in parties}.values()]


def _key(reply: Json) -> tuple[str, str]:
    if "startAutnum" in reply:
        return ASN, asn_key(f"{reply['startAutnum']}-{reply.get('endAutnum', reply['startAutnum'])}")
    if "startAddress" in reply:
        return NETWORK, range_key(*(_text(reply.get(end)).partition("/")[0] for end in ("startAddress", "endAddress")))
    return DOMAIN, domain_key(_text(reply.get("ldhName"))) if reply.get("objectClassName") == "domain" else ""


def _bootstrap(reply: Json) -> Parsed:
    parsed = Parsed(as_of=moment(_text(reply.get("publication"))))
    entries = [(entry, _registry(" ".join(urls))) for listed, urls in reply["services"] for entry in listed]
    for position, (entry, registry) in enumerate(entries, 1):
        if registry and (key := parse_key(entry)) and key.type in (NETWORK, ASN):
            parsed.records.append(record(*key, "bootstrap", served_by=registry))
        else:
            reject(parsed, position, "not a network or AS number of a regional registry", entry)
    return parsed


def _with_role(parent: Json, role: str, depth: int) -> Iterator[Json]:
    """The nearest first."""
    level = [parent]
    for _ in range(depth):
        level = [child for one in level for child in _items(one, "entities")]
        yield from (one for one in level if role in (one.get("roles") or ()))


def _party(entity_type: str, entity: Json) -> Record:
    return record(entity_type, _identity(entity), name="".join(_card(entity, "fn")[:1]), email=_emails(entity))


def _holder_name(entity: Json) -> str:
    name = (_card(entity, "org") or _card(entity, "fn"))[0]
    return "" if "redacted" in name.lower() else name


def _identity(entity: Json) -> str:
    """A handle without a letter, such as a registrar's number, is unique in no wider scope than its reply."""
    handle = _text(entity.get("handle")).upper()
    return handle if any(map(str.isalpha, handle)) else "".join(_emails(entity)[:1])


def _emails(entity: Json) -> list[str]:
    return list(dict.fromkeys(email.lower() for email in _card(entity, "email")))


def _card(entity: Json, name: str) -> list[str]:
    """The values of one jCard property, with those marked as preferred or for abuse first."""
    card = entity.get("vcardArray") or ["vcard", []]
    lines = [line for line in card[1] if line[0] == name and _text(line[3])]
    lines.sort(key=lambda line: not (line[1] and (line[1].get("type") == "abuse" or str(line[1].get("pref")) == "1")))
    return [_text(line[3]) for line in lines]


def _registry(hosts: str) -> str:
    return next((name for name in _REGISTRIES if f".{name.removesuffix('ncc')}.net" in hosts), "")


def _items(parent: Json, name: str) -> list[Json]:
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
        hosts=tuple(
            {url.split("/")[2]: None for url in (*_BOOTSTRAP, *_REGISTRIES.values(), *_DOMAIN_REGISTRIES.values())}
        ),
        # Registries block clients that ask in bulk.
        seconds_between_requests=6,
        refresh_hours=168,
    ),
    parse=parse,
)
