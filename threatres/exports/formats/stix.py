"""A STIX 2.1 bundle: each Incident targets an Identity, and is attributed to the Intrusion Set that claims it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any

import orjson
import pycountry

from threatres.exports.formats.markings import marking_definition
from threatres.exports.incidents import About, Incident, Statement, Victim, domains, marking, other_names
from threatres.exports.versions import Ledger, OpenLedger, Version
from threatres.model.ids import make_id
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.leak_addresses import REMOVED
from threatres.tables.streams import batches

Object = dict[str, Any]

PRODUCER = make_id("producer", "threatres")
# The specification's own None/Low/Med/High scale.
CONFIDENCE = {"low": 15, "medium": 50, "high": 85}
_AUTHOR = f"identity--{PRODUCER}"


class Bundle:
    """`actor_markings` gives, for each actor, the lowest marking under which the store names it."""

    def __init__(
        self, about: About, open_ledger: OpenLedger, tlp_version: int, actor_markings: Mapping[str, Tlp]
    ) -> None:
        self._about, self._open_ledger, self._actor_markings = about, open_ledger, actor_markings
        self._markings = {level: marking_definition(level, tlp_version) for level in Tlp}
        self._credits = {name: {"source_name": name, "description": one.line} for name, one in about.terms.items()}
        # Markings, actors and countries that have been written. Their number does not grow with the export.
        self._written: set[str] = set()
        self._pending: list[Object] = []
        self._content = sha256()

    def chunks(self, victims: Iterable[Victim], retired: Iterable[str]) -> Iterator[bytes]:
        with self._open_ledger([PRODUCER]) as ledger:
            self._share(ledger, "identity", PRODUCER, None, name="threatres", identity_class="system")
        yield b'{"type":"bundle","objects":[' + self._flush()[1:]
        for batch in batches(victims):
            with self._open_ledger(self._owners(batch)) as ledger:
                for victim in batch:
                    self._victim(ledger, victim)
                self._revoke_lost(ledger)
            yield self._flush()
        for owners in batches(retired):
            with self._open_ledger(owners) as ledger:
                self._revoke_lost(ledger)
            yield self._flush()
        content = "\n\n".join(self._about.notes())
        note, level = make_id("note", content), self._about.marking
        with self._open_ledger([note]) as ledger:
            self._share(
                ledger, "note", note, level, abstract="Credits and caveats", content=content, object_refs=[_AUTHOR]
            )
        yield self._flush()
        # Last, so that it can follow from the content, and the same export is the same bytes.
        yield f'\n],"id":"bundle--{make_id("bundle", self._content.hexdigest())}"}}\n'.encode()

    def _owners(self, victims: Sequence[Victim]) -> list[str]:
        incidents = [one for victim in victims for one in victim.incidents]
        shared = {_actor_id(one.actor) for one in incidents if one.actor}
        shared |= {_country_id(victim.country) for victim in victims if victim.country}
        return [*(victim.id for victim in victims), *(one.event_id for one in incidents), *(shared - self._written)]

    def _victim(self, ledger: Ledger, victim: Victim) -> None:
        level = marking([one.source for one in victim.statements], self._about.terms)
        names = other_names(victim.title, victim.statements)
        details = {"Also named": "; ".join(names), "Sector": victim.sector}
        ambiguous = victim.has_namesake or REMOVED in victim.title
        identity = self._add(
            ledger,
            victim.id,
            "identity",
            victim.id,
            level,
            # OpenCTI merges organisations by name and by alias, and cannot undo it.
            name=f"{victim.title} [{victim.id[:8]}]" if ambiguous else victim.title,
            identity_class="organization",
            description="\n".join(f"{label}: {text}" for label, text in details.items() if text),
            contact_information=" ".join(domains(victim.statements)),
            external_references=self._credit(victim.statements),
        )
        if country := victim.country and pycountry.countries.get(alpha_2=victim.country):
            place = {"name": country.name, "country": country.alpha_2}
            location = self._share(ledger, "location", _country_id(victim.country or ""), None, **place)
            self._relate(ledger, victim.id, level, identity, "located-at", location)
        for incident in victim.incidents:
            self._incident(ledger, incident, identity)

    def _incident(self, ledger: Ledger, one: Incident, identity: str) -> None:
        incident = self._add(
            ledger,
            one.event_id,
            "incident",
            one.event_id,
            one.tlp,
            name=f"{one.headline} [{one.event_id[:8]}]",
            description=one.account,
            labels=sorted({self._about.terms[name].kind for name in one.sources}),
            confidence=CONFIDENCE[one.confidence],
            external_references=self._credit(one.statements),
        )
        self._relate(ledger, one.event_id, one.tlp, incident, "targets", identity)
        if one.actor:
            level = min(one.tlp, self._actor_markings.get(one.actor, one.tlp), key=TLP_RANK.__getitem__)
            actor = self._share(ledger, "intrusion-set", _actor_id(one.actor), level, name=one.actor)
            self._relate(ledger, one.event_id, one.tlp, incident, "attributed-to", actor)

    def _credit(self, statements: Sequence[Statement]) -> list[Object]:
        return [self._credits[name] for name in sorted({one.source for one in statements})]

    def _relate(self, ledger: Ledger, owner: str, level: Tlp, source: str, relation: str, target: str) -> None:
        ends = {"relationship_type": relation, "source_ref": source, "target_ref": target}
        self._add(ledger, owner, "relationship", make_id(relation, source + target), level, **ends)

    def _share(self, ledger: Ledger, kind: str, object_id: str, level: Tlp | None, **properties: Any) -> str:
        if object_id not in self._written:
            self._written.add(object_id)
            self._add(ledger, object_id, kind, object_id, level, **properties)
        return f"{kind}--{object_id}"

    def _add(self, ledger: Ledger, owner: str, kind: str, wanted_id: str, level: Tlp | None, **properties: Any) -> str:
        object_id = ledger.live_id(wanted_id)
        stated = {name: value for name, value in properties.items() if value}
        outline = [kind, level, stated if kind == "relationship" else None]
        return self._write(ledger.stamp(owner, object_id, [level, stated], outline), kind, level, stated)

    def _revoke_lost(self, ledger: Ledger) -> None:
        for version in map(ledger.revoke, ledger.lost()):
            kind, level, ends = orjson.loads(version.outline)
            stated = ends or {"name": f"Withdrawn [{version.id}]"}
            self._write(version, kind, Tlp(level), stated | {"revoked": True})

    def _write(self, version: Version, kind: str, level: Tlp | None, stated: Object) -> str:
        stix_id = f"{kind}--{version.id}"
        written = {
            "type": kind,
            "spec_version": "2.1",
            "id": stix_id,
            "created": _timestamp(version.created),
            "modified": _timestamp(version.modified),
            "created_by_ref": _AUTHOR,
            **stated,
        }
        if level:
            definition = self._markings[level]
            if definition["id"] not in self._written:
                self._written.add(definition["id"])
                self._pending.append(definition)
            written["object_marking_refs"] = [definition["id"]]
        self._pending.append(written)
        return stix_id

    def _flush(self) -> bytes:
        pending, self._pending = self._pending, []
        chunk = b"".join([b",\n" + orjson.dumps(one) for one in pending])
        self._content.update(chunk)
        return chunk


@lru_cache(maxsize=4096)
def _actor_id(name: str) -> str:
    return make_id("intrusion-set", name)


@lru_cache
def _country_id(code: str) -> str:
    return make_id("location", code)


@lru_cache(maxsize=4096)
def _timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
