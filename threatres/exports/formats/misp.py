"""A MISP feed: one event file for each incident, then the hashes and, last, the manifest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import md5
from io import BytesIO
from tempfile import TemporaryFile
from typing import Any

import orjson

from threatres.exports.content import EventWithRecords, ExportedVictim, ExportNotes
from threatres.exports.formats.markings import tlp_name
from threatres.exports.versions import ObjectVersion, OpenLedger
from threatres.model.batches import batches
from threatres.model.ids import make_id
from threatres.tables.streams import File

MispEvent = dict[str, Any]

README = "about-this-feed.txt"
FEED_FILE = re.compile(rf"[0-9a-f-]{{36}}\.json|manifest\.json|hashes\.csv|{re.escape(README)}")
_ORGANISATION = {"name": "threatres", "uuid": make_id("producer", "threatres")}
_IN_MANIFEST = ("Orgc", "Tag", "info", "date", "analysis", "threat_level_id", "timestamp")
_UNDEFINED_THREAT, _ANALYSIS_ONGOING = 4, 1
_CONFIDENCE = {"low": "low", "medium": "moderate", "high": "high"}


def feed_files(
    victims: Iterable[ExportedVictim],
    retired: Iterable[str],
    notes: ExportNotes,
    open_ledger: OpenLedger,
    tlp_version: int,
) -> Iterator[File]:
    """Each file must be read before the next is asked for."""
    with TemporaryFile() as hashes, TemporaryFile() as manifest:
        manifest.write(b"{")
        for position, event in enumerate(_events(victims, retired, notes, open_ledger, tlp_version)):
            yield f"{event['uuid']}.json", BytesIO(orjson.dumps({"Event": event}))
            for attribute in event["Attribute"]:
                if not attribute["disable_correlation"]:
                    digest = md5(attribute["value"].encode(), usedforsecurity=False).hexdigest()
                    hashes.write(f"{digest},{event['uuid']}\n".encode())
            entry = orjson.dumps({event["uuid"]: {name: event[name] for name in _IN_MANIFEST}})[1:-1]
            manifest.write((b",\n" if position else b"\n") + entry)
        manifest.write(b"\n}\n")
        yield README, BytesIO("".join(f"{line}\n" for line in notes.lines()).encode())
        for name, file in (("hashes.csv", hashes), ("manifest.json", manifest)):
            file.seek(0)
            yield name, file


def _events(
    victims: Iterable[ExportedVictim],
    retired: Iterable[str],
    notes: ExportNotes,
    open_ledger: OpenLedger,
    tlp_version: int,
) -> Iterator[MispEvent]:
    # MISP events have ids of their own, because a STIX id that has been revoked can never be used again.
    for batch in batches(incident for victim in victims for incident in victim.events):
        with open_ledger([incident.id for incident in batch]) as ledger:
            events = []
            for incident in batch:
                content = _content(incident, notes, tlp_version)
                version = ledger.version_of(incident.id, make_id("misp", incident.id), content, content["Tag"][0])
                events.append(_with_version(content, version))
        yield from events
    # Dropping a file deletes nothing in MISP, so a retired incident is overwritten with a notice.
    for owners in batches(retired):
        with open_ledger(owners) as ledger:
            events = []
            for last in ledger.no_longer_exported():
                tag = orjson.loads(last.outline)
                content = _withdrawal(tag)
                events.append(_with_version(content, ledger.version_of(last.owner, last.id, content, tag)))
        yield from events


def _content(incident: EventWithRecords, notes: ExportNotes, tlp_version: int) -> MispEvent:
    """The part of a MISP event that does not depend on its version."""
    comment_lines = [incident.description, *(notes.terms[name].credit_line for name in incident.sources)]
    values: list[tuple[str, str, str, Sequence[str | None]]] = [
        ("Targeting data", "target-org", "Victim", [incident.victim, *incident.other_names]),
        ("Targeting data", "target-external", "The victim's domain; not an indicator", incident.domains),
        ("Targeting data", "target-location", "Country", [incident.country]),
        ("Other", "text", "Sector", [incident.sector]),
        ("Other", "other", "The vendor that it came through", incident.vendors),
        ("Attribution", "threat-actor", "The group that makes the claim", [incident.actor]),
        ("Other", "comment", "Credits and caveats", ["\n".join(comment_lines)]),
    ]
    confidence = f'estimative-language:confidence-in-analytic-judgment="{_CONFIDENCE[incident.confidence]}"'
    return {
        "info": incident.headline,
        # MISP needs a day. `info` gives the real precision.
        "date": incident.date.isoformat() if incident.date else None,
        "Tag": [{"name": f"tlp:{tlp_name(incident.tlp, tlp_version)}"}, {"name": confidence}],
        "Attribute": [
            (category, kind, comment, position, value)
            for category, kind, comment, stated in values
            for position, value in enumerate(stated)
            if value
        ],
    }


def _withdrawal(tag: dict[str, str]) -> MispEvent:
    notice = "Withdrawn: merged into another incident, or found to be none"
    attributes = [("Other", "comment", "Credits and caveats", 0, notice)]
    return {"info": notice, "date": None, "Tag": [tag], "Attribute": attributes}


def _with_version(content: MispEvent, version: ObjectVersion) -> MispEvent:
    return content | {
        "uuid": version.id,
        "date": content["date"] or datetime.fromtimestamp(version.created, UTC).date().isoformat(),
        "timestamp": version.modified,
        "publish_timestamp": version.modified,
        "published": True,
        "analysis": _ANALYSIS_ONGOING,
        "threat_level_id": _UNDEFINED_THREAT,
        "Orgc": _ORGANISATION,
        "Attribute": [
            {
                # The id depends on the position, so that a corrected value replaces the old one.
                "uuid": make_id(kind, f"{version.id}:{position}"),
                "category": category,
                "type": kind,
                "value": value,
                "comment": comment,
                "to_ids": False,
                "disable_correlation": kind not in ("target-org", "target-external"),
                "timestamp": version.modified,
            }
            for category, kind, comment, position, value in content["Attribute"]
        ],
    }
