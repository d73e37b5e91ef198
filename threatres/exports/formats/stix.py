"""A STIX 2.1 bundle: each Incident targets an Identity, and is attributed to the Intrusion Set that claims it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from io import BytesIO
from typing import Any

import orjson
import pycountry

from threatres.exports.content import (
    EventWithRecords,
    ExportedVictim,
    ExportNotes,
    domains,
    other_names,
)
from threatres.exports.formats.markings import marking_definition
from threatres.exports.versions import Ledger, ObjectVersion, OpenLedger
from threatres.model.batches import batches
from threatres.model.ids import make_id
from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.leak_addresses import REMOVED

StixObject = dict[str, Any]

PRODUCER = make_id("producer", "threatres")
# The specification's own None/Low/Med/High scale.
CONFIDENCE = {"low": 15, "medium": 50, "high": 85}
# Enough of an id to tell two names apart.
_SHORT_ID = 8
_AUTHOR = f"identity--{PRODUCER}"
# A STIX 2.1 Incident has no date or type. OpenCTI reads them from these two properties, which an extension makes valid.
_EXTENSION = make_id("extension", "incident date and type")
_EXTENSION_TYPE = "toplevel-property-extension"
_EXTENSION_DEFINITION = {
    "name": "Incident date and type",
    "schema": "first_seen: a timestamp, the start of the incident's day, month or year. incident_type: a string.",
    "version": "1.0.0",
    "extension_types": [_EXTENSION_TYPE],
    "extension_properties": ["first_seen", "incident_type"],
}
_EXTENDED = {f"extension-definition--{_EXTENSION}": {"extension_type": _EXTENSION_TYPE}}


class Bundle:
    """Makes the objects of one bundle. `actor_markings` gives the lowest marking among each actor's events."""

    def __init__(
        self, notes: ExportNotes, open_ledger: OpenLedger, tlp_version: int, actor_markings: Mapping[str, Tlp]
    ) -> None:
        self._notes, self._open_ledger, self._actor_markings = notes, open_ledger, actor_markings
        self._markings = {level: marking_definition(level, tlp_version) for level in Tlp}
        # OpenCTI drops a reference that has neither `url` nor `external_id`.
        self._credits = {
            name: {"source_name": name, "external_id": name, "description": terms.credit_line}
            for name, terms in notes.terms.items()
        }
        # Markings, actors and countries that have been written. Their number does not grow with the export.
        self._written: set[str] = set()
        self._pending = BytesIO()

    def batches(self, victims: Iterable[ExportedVictim], retired: Iterable[str]) -> Iterator[bytes]:
        """Each batch continues a JSON array: every object follows a comma, and is on a line of its own."""
        with self._open_ledger([PRODUCER, _EXTENSION]) as ledger:
            self._add_once(ledger, "identity", PRODUCER, None, name="threatres", identity_class="system")
            self._add_once(ledger, "extension-definition", _EXTENSION, None, **_EXTENSION_DEFINITION)
        yield self._flush()
        for batch in batches(victims):
            with self._open_ledger(self._owners(batch)) as ledger:
                for victim in batch:
                    self._add_victim(ledger, victim)
                self._revoke_missing(ledger)
            yield self._flush()
        for owners in batches(retired):
            with self._open_ledger(owners) as ledger:
                self._revoke_missing(ledger)
            yield self._flush()
        content = "\n\n".join(self._notes.lines())
        note, level = make_id("note", content), self._notes.marking
        with self._open_ledger([note]) as ledger:
            self._add_once(
                ledger, "note", note, level, abstract="Credits and caveats", content=content, object_refs=[_AUTHOR]
            )
        yield self._flush()

    def _owners(self, victims: Sequence[ExportedVictim]) -> list[str]:
        """The ids under which the ledger keeps the objects of these victims."""
        events = [event for victim in victims for event in victim.events]
        shared = {_actor_id(event.actor) for event in events if event.actor}
        shared |= {_vendor_id(vendor, event.tlp) for event in events for vendor in event.vendors}
        shared |= {_country_id(victim.country) for victim in victims if victim.country}
        return [*(victim.id for victim in victims), *(event.id for event in events), *(shared - self._written)]

    def _add_victim(self, ledger: Ledger, victim: ExportedVictim) -> None:
        terms = self._notes.terms.of([record.source for record in victim.records])
        level, names = victim.events[0].marked(terms.tlp), other_names(victim.title, victim.records)
        details = {"Also named": "; ".join(names), "Sector": victim.sector}
        ambiguous = victim.has_namesake or REMOVED in victim.title
        stated = _stated(
            # OpenCTI merges organisations by name and by alias, and cannot undo it.
            name=f"{victim.title} [{victim.id[:_SHORT_ID]}]" if ambiguous else victim.title,
            identity_class="organization",
            description="\n".join([f"{label}: {text}" for label, text in details.items() if text]),
            contact_information=" ".join(domains(victim.records)),
            external_references=self._references(terms.sources),
        )
        identity = self._add(ledger, victim.id, "identity", victim.id, level, stated)
        if victim.country and (place := _place(victim.country)):
            location = self._add_once(ledger, "location", _country_id(victim.country), None, **place)
            self._add_relationship(ledger, victim.id, level, identity, "located-at", location)
        for event in victim.events:
            self._add_incident(ledger, event, identity)

    def _add_incident(self, ledger: Ledger, event: EventWithRecords, identity: str) -> None:
        stated = _stated(
            name=f"{event.headline} [{event.id[:_SHORT_ID]}]",
            description=event.description,
            labels=event.kinds,
            confidence=CONFIDENCE[event.confidence],
            external_references=self._references(event.sources),
            first_seen=event.date and f"{event.date}T00:00:00.000Z",
            incident_type=event.incident_type,
            extensions=_EXTENDED if event.date or event.incident_type else None,
        )
        incident = self._add(ledger, event.id, "incident", event.id, event.tlp, stated)
        self._add_relationship(ledger, event.id, event.tlp, incident, "targets", identity)
        for name in event.vendors:
            # The suffix keeps OpenCTI from merging it with a victim that only has the same name.
            details = {"name": f"{name} (vendor)", "identity_class": "organization"}
            vendor = self._add_once(ledger, "identity", _vendor_id(name, event.tlp), event.tlp, **details)
            self._add_relationship(ledger, event.id, event.tlp, incident, "related-to", vendor)
        if event.actor:
            level = min(event.tlp, self._actor_markings.get(event.actor, event.tlp), key=TLP_RANK.__getitem__)
            actor = self._add_once(ledger, "intrusion-set", _actor_id(event.actor), level, name=event.actor)
            self._add_relationship(ledger, event.id, event.tlp, incident, "attributed-to", actor)

    def _references(self, sources: Iterable[str]) -> list[StixObject]:
        return [self._credits[name] for name in sources]

    def _add_relationship(
        self, ledger: Ledger, owner: str, level: Tlp, source: str, relation: str, target: str
    ) -> None:
        ends = {"relationship_type": relation, "source_ref": source, "target_ref": target}
        self._add(ledger, owner, "relationship", make_id(relation, source + target), level, ends)

    def _add_once(self, ledger: Ledger, kind: str, object_id: str, level: Tlp | None, **properties: Any) -> str:
        if object_id not in self._written:
            self._written.add(object_id)
            self._add(ledger, object_id, kind, object_id, level, _stated(**properties))
        return f"{kind}--{object_id}"

    def _add(self, ledger: Ledger, owner: str, kind: str, wanted_id: str, level: Tlp | None, stated: StixObject) -> str:
        object_id = ledger.usable_id(wanted_id)
        outline = [kind, level, stated if kind == "relationship" else None]
        return self._write(ledger.version_of(owner, object_id, [level, stated], outline), kind, level, stated)

    def _revoke_missing(self, ledger: Ledger) -> None:
        for version in map(ledger.revoke, ledger.no_longer_exported()):
            kind, level, ends = orjson.loads(version.outline)
            stated = ends or {"name": f"Withdrawn [{version.id}]"}
            self._write(version, kind, Tlp(level), stated | {"revoked": True})

    def _write(self, version: ObjectVersion, kind: str, level: Tlp | None, stated: StixObject) -> str:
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
            definition_id = str(definition["id"])
            if definition_id not in self._written:
                self._written.add(definition_id)
                self._append(definition)
            written["object_marking_refs"] = [definition_id]
        self._append(written)
        return stix_id

    def _append(self, stix_object: StixObject) -> None:
        self._pending.write(b",\n" + orjson.dumps(stix_object))

    def _flush(self) -> bytes:
        pending, self._pending = self._pending, BytesIO()
        return pending.getvalue()


def objects_in(batch: bytes) -> list[StixObject]:
    objects: list[StixObject] = orjson.loads(b"[%b]" % batch.removeprefix(b","))
    return objects


def bundle_chunks(object_batches: Iterable[bytes]) -> Iterator[bytes]:
    """The objects as a bundle, with one on each line. The first batch must not be empty."""
    content = sha256()
    for position, chunk in enumerate(object_batches):
        content.update(chunk)
        yield chunk if position else b'{"type":"bundle","objects":[' + chunk.removeprefix(b",")
    # The bundle's id comes last because it is a digest of the content, so that equal exports are equal bytes.
    yield f'\n],"id":"bundle--{make_id("bundle", content.hexdigest())}"}}\n'.encode()


def _stated(**properties: Any) -> StixObject:
    """STIX allows no empty property."""
    return {name: value for name, value in properties.items() if value}


@lru_cache(maxsize=4096)
def _place(code: str) -> StixObject | None:
    country = pycountry.countries.get(alpha_2=code)
    return {"name": country.name, "country": country.alpha_2} if country else None


@lru_cache(maxsize=4096)
def _actor_id(name: str) -> str:
    return make_id("intrusion-set", name)


def _vendor_id(name: str, level: Tlp) -> str:
    """One for each marking, so that no incident refers to an object that is marked higher than itself."""
    return make_id("vendor", f"{level}:{name}")


@lru_cache(maxsize=4096)
def _country_id(code: str) -> str:
    return make_id("location", code)


@lru_cache(maxsize=4096)
def _timestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
