"""Looks up an address, network, ASN or domain in the store. Nothing is contacted."""

from collections.abc import Sequence

from threatres.infrastructure.model.addresses import Key, parse_key
from threatres.infrastructure.model.answers import Answer, Lookup, Statement
from threatres.infrastructure.model.entity_types import ADDRESS, ASN, CO_OCCURS, DOMAIN, KNOWN_VICTIM, NETWORK
from threatres.infrastructure.rules import lookup as rules
from threatres.infrastructure.rules.lookup import Profile, inferred, stated
from threatres.infrastructure.store import lookup as queries
from threatres.model.errors import Refusal
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.markings import Tlp
from threatres.resolution.store.resolves import last_run
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, snapshot

MAX_RELATED = 25


def key_of(text: str) -> Key:
    if not (key := parse_key(text)):
        raise Refusal(f"{text[:80]!r} is not an IP address, a network, an AS number or a domain")
    return key


def look_up(db: Database, text: str, clearance: Tlp = Tlp.RED) -> Lookup:
    key = key_of(text)
    with snapshot(db):
        return _Search(db, hidden_sources(db, clearance)).run(key)


class _Search:
    def __init__(self, db: Database, hidden: Sequence[str]) -> None:
        self._db, self._hidden = db, hidden
        self._read: dict[Key, list[Statement]] = {}

    def run(self, key: Key) -> Lookup:
        around = self._around(key)
        found = Lookup(key.text, key.type, found=bool(around))
        own = next((one for one in around if one.subject.key == key.text), None)
        found.known_benign = sorted({name for one in around for name in one.golden.get("known_benign", ())})
        found.holder = stated(around, "holder")
        found.abuse_contact = stated(around, "abuse_email", "abuse_contact")
        found.registered_country = stated(around, "country")
        if key.type == DOMAIN:
            found.domain = around[0].itself() if around else None
            found.registrar = stated(around, "registrar")
        elif key.type == ASN:
            found.asn = around[0].itself() if around else None
            found.holder = found.holder or stated(around, "holder_id")
        else:
            around = [*around, *self._routed(found, [one for one in around if one.subject.type == NETWORK])]
        if key.type == ADDRESS and own:
            found.address = own.itself()
            found.sightings = queries.activity(self._db, key.text, self._hidden)
            found.co_occurring = queries.related(self._db, _ids(found.address), CO_OCCURS, self._hidden, MAX_RELATED)
        self._complete(found, around)
        return found

    def _around(self, key: Key) -> list[Profile]:
        if key not in self._read:
            self._read[key] = rules.in_force(queries.statements(self._db, key, self._hidden))
        return rules.profiles(self._read[key])

    def _routed(self, found: Lookup, networks: Sequence[Profile]) -> list[Profile]:
        """Fill in what follows from the networks around an address. Returns the profiles of its ASN."""
        found.network, found.asn = rules.network(networks), rules.announcing(networks)
        systems = self._around(Key(ASN, found.asn.value)) if found.asn else []
        of_system = f"that of {found.asn.value}, which announces it" if found.asn else ""
        found.operator, found.operating_country = stated(systems, "holder"), stated(systems, "country")
        found.holder = self._holder(networks, found.asn) or inferred(found.operator, of_system)
        contact = stated(systems, "abuse_email", "abuse_contact")
        found.abuse_contact = found.abuse_contact or inferred(contact, of_system)
        found.conflicts += rules.country_conflict(found.key, found.registered_country, found.operating_country)
        return systems

    def _holder(self, networks: Sequence[Profile], announcing: Answer | None) -> Answer | None:
        """Delegation files give an id and no name. An ASN of the same holder can supply one."""
        held = rules.first_with(networks, "holder", "holder_id")
        if not held or "holder" in held.golden:
            return stated(networks, "holder")
        opaque = held.answer("holder_id")
        owned = queries.asns_of_holder(self._db, opaque.value, self._hidden)
        for asn in sorted(owned, key=lambda one: not announcing or one != announcing.value)[:3]:
            if named := stated(self._around(Key(ASN, asn))[:1], "holder"):
                return inferred(named, f"that of {asn}, to which {opaque.source} gives the same holder id", "medium")
        return opaque

    def _complete(self, found: Lookup, around: Sequence[Profile]) -> None:
        db, hidden = self._db, self._hidden
        run = last_run(db, INFRASTRUCTURE, published=True)
        found.abuse_contact = rules.marking_catch_alls(found.abuse_contact, run.figures["catch_alls"] if run else {})
        found.subjects = [one.subject for one in around]
        # An address has only lists and sightings, which cannot disagree, and can have thousands of those.
        ids = [one.entity_id for one in found.subjects if one.entity_id and one.type != ADDRESS]
        found.conflicts += queries.conflicts(db, ids, hidden)
        holders = _ids(found.holder, found.operator, found.domain)
        found.victims = queries.related(db, holders, KNOWN_VICTIM, hidden, MAX_RELATED)
        read = {one.observation.seq: one for statements in self._read.values() for one in statements}.values()
        found.history = rules.history(read)
        found.credits = sorted({one.credit for one in read})
        if any(one.counts and not one.entity_id for one in read):
            found.notes.append("Some of these records are not resolved yet. Links and conflicts follow a resolve.")


def _ids(*answers: Answer | None) -> list[str]:
    return [answer.entity_id for answer in answers if answer and answer.entity_id]
