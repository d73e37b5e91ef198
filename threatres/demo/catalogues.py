"""Writes invented incidents as rows in each catalogue's own format."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import islice
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

import orjson

from threatres.demo import spellings
from threatres.demo.world import InventedIncident, InventedOrganisation, incidents

ROWS_PER_FILE = 100_000
_CSV_SOURCES = ("hhs_ocr", "wa_ag")
_ROME, _UTC = ZoneInfo("Europe/Rome"), ZoneInfo("UTC")


class CatalogueEntry(NamedTuple):
    source: str
    name: str
    reported: datetime
    row: dict[str, object]


@dataclass
class Catalogues:
    # Each with the incident that it is really about.
    entries: list[tuple[CatalogueEntry, InventedIncident]]

    @cached_property
    def rows(self) -> dict[str, list[dict[str, object]]]:
        rows: dict[str, list[dict[str, object]]] = {}
        for entry, _ in self.entries:
            rows.setdefault(entry.source, []).append(entry.row)
        return rows

    @property
    def victims(self) -> list[InventedOrganisation]:
        return list(dict.fromkeys(incident.victim for _, incident in self.entries))

    @property
    def truth(self) -> dict[str, int]:
        """The number of each record's incident, by `truth_key`."""
        return {
            truth_key(entry.source, entry.name, entry.reported.isoformat()): incident.number
            for entry, incident in self.entries
        }

    def split(self, share: float) -> tuple["Catalogues", "Catalogues"]:
        """Split by date into the older entries and the newest `share` of them."""
        by_date = sorted(self.entries, key=lambda pair: pair[0].reported)
        cut = len(by_date) - int(share * len(by_date))
        return Catalogues(by_date[:cut]), Catalogues(by_date[cut:])

    def files(self, stem: str = "invented") -> Iterator[tuple[str, str, bytes]]:
        """Yield the source, the name and the bytes of each file."""
        for source, rows in self.rows.items():
            suffix, write = ("csv", _csv) if source in _CSV_SOURCES else ("json", orjson.dumps)
            for start in range(0, len(rows), ROWS_PER_FILE):
                yield source, f"{stem}-{start // ROWS_PER_FILE + 1}.{suffix}", write(rows[start:][:ROWS_PER_FILE])


def truth_key(source: str, name: str, reported: str) -> str:
    return f"{source}|{' '.join(name.split())}|{reported[:10]}"


def invent(records: int, now: datetime, seed: int = 1) -> Catalogues:
    """Invent rows for eight catalogues, up to `now` (naive, UTC). The same arguments give the same rows."""
    return Catalogues(list(islice(endless_entries(now, seed), records)))


def endless_entries(now: datetime, seed: int = 1) -> Iterator[tuple[CatalogueEntry, InventedIncident]]:
    random = Random(seed)
    for incident in incidents(random, now):
        yield from ((entry, incident) for entry in entries_about(random, incident, seed) if entry.reported < now)


def entries_about(random: Random, incident: InventedIncident, seed: int) -> list[CatalogueEntry]:
    return [*_claims(random, incident), *_disclosures(random, incident, seed)]


def in_italian_time(seen: datetime) -> tuple[str, datetime]:
    """A time as Ransomfeed writes it, and as it is read back. Midnight is read as a bare date, which has no zone."""
    local = seen.replace(tzinfo=_UTC).astimezone(_ROME).replace(tzinfo=None, microsecond=0)
    return local.isoformat(" "), local if local.time() == time.min else seen


def _claims(random: Random, incident: InventedIncident) -> Iterator[CatalogueEntry]:
    if not incident.group:
        return
    victim, title = incident.victim, spellings.leak_site_title(random, incident.victim)
    posted = incident.breached + timedelta(days=random.uniform(1, 25))
    for source, coverage in (("ransomwatch", 0.8), ("ransomfeed", 0.6), ("ransomware_live", 0.55), ("ransomlook", 0.4)):
        if random.random() > coverage:
            continue
        # Half of the time an index copies another to the second; otherwise it scrapes the post for itself.
        seen = posted if random.random() < 0.5 else posted + timedelta(hours=random.expovariate(1 / 8))
        name = title if "*" in title or random.random() < 0.8 else spellings.filing_name(random, victim)
        group, stamp = spellings.group_spelling(random, incident.group), str(seen)
        row: dict[str, object] = {"post_title": name, "group_name": group, "discovered": stamp}
        site = "" if "*" in name else spellings.website(random, victim)
        if source == "ransomlook":
            row |= {"description": "", "link": f"/post/{incident.number}", "magnet": None, "screen": None}
        elif source == "ransomfeed":
            local, seen = in_italian_time(seen)
            row = {"id": incident.number, "date": local, "victim": name, "gang": group, "website": site}
            row["country"] = victim.country.alpha_2
        elif source == "ransomware_live":
            row = {"victim": name, "group": group, "discovered": stamp, "attackdate": str(posted), "domain": site}
            row |= {"country": victim.country.alpha_2, "activity": victim.sector, "description": "N/A"}
            row["claim_url"] = f"http://invented-{incident.group.replace(' ', '')}.onion/{incident.number}"
        yield CatalogueEntry(source, name, seen, row)


def _disclosures(random: Random, incident: InventedIncident, seed: int) -> Iterator[CatalogueEntry]:
    victim, breached = incident.victim, incident.breached
    filed = breached + timedelta(days=random.uniform(30, 120))
    odds = 0.3 if incident.group else 1
    in_us = victim.country.alpha_2 == "US"
    if random.random() < 0.35 * odds:
        added = breached + timedelta(days=random.uniform(1, 4))
        row: dict[str, object] = {"date": f"{breached:%Y-%m-%d}", "added": f"{added:%Y-%m-%d}", "victim": victim.name}
        row |= {"domain": victim.domain, "country": victim.country.alpha_3, "title": "Invented report", "url": ""}
        row["summary"] = f"{victim.name} says that a cyberattack has disrupted its systems. This report is invented."
        yield CatalogueEntry("cyberwatch", victim.name, added, row)
    if in_us and victim.sector == "Healthcare" and random.random() < 0.9:
        name = spellings.filing_name(random, victim)
        row = {"Name of Covered Entity": name, "State": victim.state, "Covered Entity Type": "Healthcare Provider"}
        row |= {"Individuals Affected": incident.affected, "Breach Submission Date": f"{filed:%m/%d/%Y}"}
        row |= {"Type of Breach": "Hacking/IT Incident", "Location of Breached Information": "Network Server"}
        yield CatalogueEntry(
            "hhs_ocr", name, filed, row | {"Business Associate Present": "No", "Web Description": "\\N"}
        )
    if in_us and random.random() < 0.6 * odds:
        name = spellings.filing_name(random, victim)
        yield state_notice(incident, name, filed, breached + timedelta(days=random.uniform(0, 10)), seed)
    if random.random() < 0.2 * odds:
        row = {"Name": f"{victim.domain}-{seed}-{incident.number}", "Title": victim.name, "Domain": victim.domain}
        row |= {"BreachDate": f"{breached:%Y-%m-%d}", "AddedDate": f"{filed:%Y-%m-%dT%H:%M:%SZ}"}
        row |= {"PwnCount": incident.affected, "Description": f"An <em>invented</em> breach of {victim.name}."}
        yield CatalogueEntry(
            "hibp", victim.name, filed, row | {"IsVerified": True, "IsSpamList": random.random() < 0.03}
        )


def state_notice(
    incident: InventedIncident, name: str, filed: datetime, aware: datetime, seed: int = 1
) -> CatalogueEntry:
    style = "%Y %b %d 12:00:00 AM"
    row: dict[str, object] = {"DateAware": aware.strftime(style), "DateSubmitted": filed.strftime(style)}
    row |= {
        "DataBreachCause": "Cyberattack",
        "DateStart": incident.breached.strftime(style),
        "DateEnd": "",
        "Name": name,
    }
    row |= {"Id": f"{seed * 10**7 + incident.number:,}", "CyberattackType": "Ransomware" if incident.group else ""}
    row |= {"WashingtoniansAffected": f"{500 + incident.affected // 40:,}", "IndustryType": incident.victim.sector}
    return CatalogueEntry("wa_ag", name, filed, row)


def _csv(rows: list[dict[str, object]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
