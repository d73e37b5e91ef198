"""The demo's own home, its files, and what the pipeline made of them."""

import shutil
from array import array
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from math import ceil
from pathlib import Path
from sys import intern

from threatres.alerts.service.watchlists import import_watchlist
from threatres.demo.catalogues import CatalogueEntry, Catalogues, endless_entries, invent, truth_key
from threatres.demo.scoring import PairAccuracy, pair_accuracy
from threatres.demo.store import placed_reports
from threatres.demo.vendor_incident import WATCHED_CUSTOMER, vendor_incident
from threatres.demo.world import InventedIncident, InventedOrganisation
from threatres.model.errors import Refusal
from threatres.settings import Settings
from threatres.store.database import Database
from threatres.workspace import DEMO_MARKER, Workspace

WATCHLIST = "suppliers"
# The newest records are loaded in a second run, because a first run raises only a digest and no single alerts.
# They are few at any size, so that the second run resolves only a part.
_NEWS_SHARE, _MOST_NEWS = 0.02, 1000
_BATCH_RECORDS = 250_000
_SETTINGS = """# The demo's records are invented, so nothing real is collected beside them.
[collect]
offline = true

[sources.ransomware_live]
enabled = true
"""


def fresh_demo_workspace(real: Workspace) -> Workspace:
    """An empty home inside the real one. It always has its own embedded server, so the two cannot mix."""
    home = real.settings.home if real.is_demo else real.settings.folder("demo")
    earlier = Workspace(Settings(home=home, database_url=None))
    if any(home.iterdir()) and not earlier.is_demo:
        raise Refusal(f"{home} holds files that the demo did not make; move them, or set another THREATRES_HOME")
    binaries = real.settings.tables.get("storage", {}).get("postgres_bin")
    earlier.server.stop()
    shutil.rmtree(home)
    home.mkdir(mode=0o700)
    (home / DEMO_MARKER).write_text("This home holds invented data. `threatres demo` deletes and remakes it.\n")
    earlier.settings.file.write_text(_SETTINGS + (f"\n[storage]\npostgres_bin = '{binaries}'\n" if binaries else ""))
    return Workspace(Settings(home=home, database_url=None))


class DemoFiles:
    """The demo's catalogues on disk. Of their rows, only the truth stays in memory."""

    def __init__(self, records: int, folder: Path) -> None:
        self.history: dict[str, list[Path]] = {}
        self.news: dict[str, list[Path]] = {}
        # A hash of each record's `truth_key`, and the number of its incident.
        self._keys, self._incidents = array("q"), array("q")
        entries = _demo_entries(records)
        for batch_number in range(1, ceil(records / _BATCH_RECORDS) + 1):
            batch = Catalogues(list(islice(entries, _BATCH_RECORDS)))
            history, news = batch.split(min(_NEWS_SHARE, _MOST_NEWS / records))
            if batch_number == 1:
                self.watched = _some_victims(history, news)
            for part, name, paths in ((history, "history", self.history), (news, "news", self.news)):
                for source, written in write_files(part, folder / name, f"invented-{batch_number}").items():
                    paths.setdefault(source, []).extend(written)
            truth = batch.truth
            self._keys.extend(map(hash, truth))
            self._incidents.extend(truth.values())

    def accuracy(self, db: Database) -> PairAccuracy:
        truth = dict(zip(self._keys, self._incidents, strict=True))
        placed = placed_reports(db)
        return pair_accuracy([(truth[hash(truth_key(*report))], intern(event_id)) for *report, event_id in placed])


def invent_until_today(records: int, seed: int = 1) -> Catalogues:
    return invent(records, today(), seed)


def today() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)


def write_files(catalogues: Catalogues, folder: Path, stem: str = "invented") -> dict[str, list[Path]]:
    """One folder for each source, as `threatres import DIR` takes them."""
    written: dict[str, list[Path]] = {}
    for source, name, data in catalogues.files(stem):
        (folder / source).mkdir(parents=True, exist_ok=True)
        (folder / source / name).write_bytes(data)
        written.setdefault(source, []).append(folder / source / name)
    return written


def watch_suppliers(workspace: Workspace, hit: Iterable[InventedOrganisation]) -> None:
    """Watch these, and two suppliers that are never hit."""
    rows = [
        *(f"{victim.name} {victim.legal_form},{victim.domain}" for victim in hit),
        "Oxmoor Stationery,",
        "Pindlewharf Tea Ltd,",
    ]
    sheet = workspace.settings.home / "suppliers.csv"
    sheet.write_text("\n".join(["Supplier,Website", *rows, ""]))
    import_watchlist(workspace, WATCHLIST, sheet.read_bytes())


def _demo_entries(records: int) -> Iterator[tuple[CatalogueEntry, InventedIncident]]:
    """A few of them are about a breach at a vendor, unless there are too few to spare."""
    vendor = vendor_incident(today()).entries
    spared = vendor if records > 2 * len(vendor) else []
    return chain(islice(endless_entries(today()), records - len(spared)), spared)


def _some_victims(history: Catalogues, news: Catalogues) -> list[InventedOrganisation]:
    """Three that were hit long ago, a vendor's customer, and two that are about to be hit."""
    known = set(history.victims)
    return [*history.victims[:3], WATCHED_CUSTOMER, *[victim for victim in news.victims if victim not in known][:2]]
