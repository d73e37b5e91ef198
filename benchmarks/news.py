"""A week's news for a store of invented records: new victims, known victims that are hit again, and revisions."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from random import Random

from threatres.demo.catalogues import CatalogueEntry, Catalogues, entries_about, invent
from threatres.demo.service import today, write_files
from threatres.demo.world import InventedIncident, incidents

NEW_VICTIMS, KNOWN_VICTIMS, REVISIONS = 567, 333, 100
# The first records are the same at any size, so the known victims are drawn from this many.
_SAMPLE = 20_000
_SEED = 2
_NEWS_DAYS, _LONGEST_DELAY_DAYS = 7, 120
# For each source whose rows can be revised, a column that is no part of their key.
_REVISED = {"hhs_ocr": "Individuals Affected", "hibp": "PwnCount", "ransomware_live": "description"}


def invent_news(records: int) -> Catalogues:
    random, now = Random(_SEED), today()
    known = invent(min(records, _SAMPLE), now)
    victims = known.victims
    hit_again = (incident._replace(victim=random.choice(victims)) for incident in incidents(Random(_SEED + 1), now))
    revisable = [(entry, incident) for entry, incident in known.entries if entry.source in _REVISED]
    return Catalogues(
        [
            *islice(_this_week(random, incidents(random, now), now, _SEED), NEW_VICTIMS),
            *islice(_this_week(random, hit_again, now, _SEED + 1), KNOWN_VICTIMS),
            *((_revised(entry), incident) for entry, incident in random.sample(revisable, REVISIONS)),
        ]
    )


def _this_week(
    random: Random, series: Iterable[InventedIncident], now: datetime, seed: int
) -> Iterator[tuple[CatalogueEntry, InventedIncident]]:
    for incident in series:
        recent = incident._replace(breached=now - timedelta(days=random.uniform(1, _LONGEST_DELAY_DAYS)))
        for entry in entries_about(random, recent, seed):
            if now - timedelta(days=_NEWS_DAYS) < entry.reported < now:
                yield entry, recent


def _revised(entry: CatalogueEntry) -> CatalogueEntry:
    column = _REVISED[entry.source]
    stated = entry.row[column]
    return entry._replace(row=entry.row | {column: stated * 2 if isinstance(stated, int) else "Data was published."})


if __name__ == "__main__":
    folder, records = sys.argv[1:]
    write_files(invent_news(int(records)), Path(folder))
