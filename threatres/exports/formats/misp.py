"""A MISP feed: one event file for each incident, then the hashes and, last, the manifest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from hashlib import md5
from io import BytesIO
from tempfile import TemporaryFile
from typing import Any

import orjson

from threatres.exports.formats.markings import tlp_name
from threatres.exports.incidents import About, Incident, Victim, domains, other_names
from threatres.exports.versions import OpenLedger, Version
from threatres.model.ids import make_id
from threatres.tables.streams import File, batches

Event = dict[str, Any]

README = "about-this-feed.txt"
FEED_FILE = re.compile(rf"[0-9a-f-]{{36}}\.json|manifest\.json|hashes\.csv|{re.escape(README)}")
_ORGANISATION = {"name": "threatres", "uuid": make_id("producer", "threatres")}
_IN_MANIFEST = ("Orgc", "Tag", "info", "date", "analysis", "threat_level_id", "timestamp")
_UNDEFINED_THREAT, _ANALYSIS_ONGOING = 4, 1
_CONFIDENCE = {"low": "low", "medium": "moderate", "high": "high"}


def feed_files(
    victims: Iterable[Victim], retired: Iterable[str], about: About, open_ledger: OpenLedger, tlp_version: int
) -> Iterator[File]:
    """Each file must be read before the next is asked for."""
    with TemporaryFile() as hashes, TemporaryFile() as manifest:
        manifest.write(b"{")
        for position, event in enumerate(_events(victims, retired, about, open_ledger, tlp_version)):
            yield f"{event['uuid']}.json", BytesIO(orjson.dumps({"Event": event}))
            for attribute in event["Attribute"]:
                if not attribute["disable_correlation"]:
                    digest = md5(attribute["value"].encode(), usedforsecurity=False).hexdigest()
                    hashes.write(f"{digest},{event['uuid']}\n".encode())
            entry = orjson.dumps({event["uuid"]: {name: event[name] for name in _IN_MANIFEST}})[1:-1]
            manifest.write((b",\n" if position else b"\n") + entry)
        manifest.write(b"\n}\n")
        yield README, BytesIO("".join(f"{note}\n" for note in about.notes()).encode())
        for name, file in (("hashes.csv", hashes), ("manifest.json", manifest)):
            file.seek(0)
            yield name, file


def _events(
    victims: Iterable[Victim], retired: Iterable[str], about: About, open_ledger: OpenLedger, tlp_version: int
) -> Iterator[Event]:
    # MISP's ids are apart from STIX's, which can be revoked for good.
    for batch in batches(one for victim in victims for one in victim.incidents):
        with open_ledger([one.event_id for one in batch]) as ledger:
            events = []
            for one in batch:
                content = _content(one, about, tlp_version)
                version = ledger.stamp(one.event_id, make_id("misp", one.event_id), content, content["Tag"][0])
                events.append(_stamped(content, version))
        yield from events
    # Dropping a file deletes nothing in MISP, so a retired incident is overwritten with a notice.
    for owners in batches(retired):
        with open_ledger(owners) as ledger:
            events = []
            for lost in ledger.lost():
                tag = orjson.loads(lost.outline)
                content = _withdrawal(tag)
                events.append(_stamped(content, ledger.stamp(lost.owner, lost.id, content, tag)))
        yield from events


def _content(one: Incident, about: About, tlp_version: int) -> Event:
    notes = [one.account, *(about.terms[name].line for name in one.sources)]
    values: list[tuple[str, str, str, Sequence[str | None]]] = [
        ("Targeting data", "target-org", "Victim", [one.victim, *other_names(one.victim, one.statements)]),
        ("Targeting data", "target-external", "The victim's domain; not an indicator", domains(one.statements)),
        ("Targeting data", "target-location", "Country", [one.country]),
        ("Other", "text", "Sector", [one.sector]),
        ("Attribution", "threat-actor", "The group that makes the claim", [one.actor]),
        ("Other", "comment", "Credits and caveats", ["\n".join(notes)]),
    ]
    confidence = f'estimative-language:confidence-in-analytic-judgment="{_CONFIDENCE[one.confidence]}"'
    return {
        "info": one.headline,
        # MISP needs a day. `info` gives the real precision.
        "date": f"{one.date}-01-01"[:10] if one.date else None,
        "Tag": [{"name": f"tlp:{tlp_name(one.tlp, tlp_version)}"}, {"name": confidence}],
        "Attribute": [
            (category, kind, comment, position, value)
            for category, kind, comment, stated in values
            for position, value in enumerate(stated)
            if value
        ],
    }


def _withdrawal(tag: dict[str, str]) -> Event:
    notice = "Withdrawn: merged into another incident, or found to be none"
    attributes = [("Other", "comment", "Credits and caveats", 0, notice)]
    return {"info": notice, "date": None, "Tag": [tag], "Attribute": attributes}


def _stamped(content: Event, version: Version) -> Event:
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
                # By place and not by value, so that a corrected value replaces the old one.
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
