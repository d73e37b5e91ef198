"""The VERIS Community Database: one JSON document for each incident, in an archive or joined into a list."""

import re
from typing import Any

from threatres.model.errors import BadPayload
from threatres.model.records import Fields, Parsed, Rejected
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout
from threatres.tables.reader import json_table
from threatres.tables.unpack import archive_members, decode, read_json, unpack


def _mark_non_incidents(fields: Fields) -> None:
    if fields.pop("status", "") in ("Near miss", "False positive"):
        fields["not_a_victim"] = "no incident"


_FIELDS = ("source_id", "name", "actor", "occurred", "reported", "modified", "country", "region", "affected", "cause")
_DETAILS = ("naics", "description", "reference", "status", "incident_type", "data_types", "affected_unit")
_LAYOUT = Layout(
    columns={name: name for name in (*_FIELDS, *_DETAILS)},
    # Ids alone repeat, because contributors copy a file to start a new incident.
    key=("source_id", "name", "occurred"),
    is_flattened=True,
    adjust=_mark_non_incidents,
)
# An action, one of its varieties or None for any, and the type of incident. The first that an incident has decides.
_TYPES = (
    ("malware", "Ransomware", "ransomware"),
    ("misuse", None, "insider"),
    ("hacking", "DoS", "other"),
    ("hacking", None, "hacking"),
    ("malware", None, "hacking"),
    ("physical", "Theft", "lost_or_stolen"),
    ("error", "Loss", "lost_or_stolen"),
    ("error", None, "exposure"),
    ("social", None, "hacking"),
    ("physical", None, "other"),
    ("environmental", None, "other"),
)
# VERIS's own words, where they would be misread.
_DATA_VARIETIES = {"Payment": "Payment card", "Unknown": "", "Other": ""}


def _incident_type(actions: dict[str, Any]) -> str:
    for action, variety, incident_type in _TYPES:
        if action in actions and (not variety or variety in actions[action].get("variety", ())):
            return incident_type
    return ""


def _date(parts: dict[str, Any]) -> str:
    year, month, day = (parts.get(part) for part in ("year", "month", "day"))
    return "-".join(f"{part:0>2}" for part in (year, month, month and day) if part) if year else ""


def _row(incident: dict[str, Any]) -> dict[str, Any]:
    victim, plus = incident.get("victim", {}), incident.get("plus", {})
    actors = incident.get("actor", {}).get("external", {}).get("name", [])
    disclosed = incident.get("attribute", {}).get("confidentiality", {})
    varieties = [data.get("variety", "") for data in disclosed.get("data", ())]
    return {
        "source_id": str(plus.get("master_id") or incident["incident_id"]).lower(),
        "name": victim.get("victim_id"),
        # Some names are only the id of a campaign.
        "actor": next((name for name in actors if not re.fullmatch(r"[\dA-Fa-f-]{36}", name)), ""),
        "occurred": _date(incident.get("timeline", {}).get("incident", {})),
        "reported": _date(plus.get("timeline", {}).get("notification", {})),
        "modified": plus.get("modified"),
        "country": (victim.get("country") or [""])[0],
        "region": victim.get("state"),
        "naics": victim.get("industry"),
        "affected": disclosed.get("data_total") or None,
        "affected_unit": "records" if disclosed.get("data_total") else "",
        "incident_type": _incident_type(incident.get("action", {})),
        "data_types": [_DATA_VARIETIES.get(variety, variety) for variety in varieties],
        "cause": ", ".join(sorted(incident.get("action", {}))),
        "description": incident.get("summary"),
        "reference": incident.get("reference"),
        "status": incident.get("security_incident"),
    }


def parse(data: bytes) -> Parsed:
    members = archive_members(data, lambda path: path.lower().endswith(".json"))
    files = {"": unpack(data)} if members is None else members
    rows, rejected = [], list[Rejected]()
    for path, content in files.items():
        try:
            document = read_json(decode(content))
        except BadPayload as error:
            if len(files) == 1:
                raise
            rejected.append(Rejected(0, str(error), path))
            continue
        for incident in document if isinstance(document, list) else [document]:
            try:
                rows.append(_row(incident))
            except (AttributeError, LookupError, TypeError):
                rejected.append(Rejected(len(rows) + 1, "not a VERIS incident", f"{path} {incident}"[:300]))
    parsed = _LAYOUT.parse(json_table(rows))
    parsed.rejected += rejected
    return parsed


SOURCE = Source(
    name="vcdb",
    title="VERIS Community Database",
    kind="press",
    licence="CC BY-SA 4.0",
    credit="VERIS Community Database (github.com/vz-risk/VCDB)",
    reliability="B",
    copies=("hhs_ocr", "ca_ag"),
    key_fields=("occurred",),
    endpoint=Endpoint(
        latest="https://raw.githubusercontent.com/vz-risk/VCDB/master/data/joined/vcdb.json.zip",
        refresh_hours=24,
        hosts=("raw.githubusercontent.com",),
    ),
    parse=parse,
)
