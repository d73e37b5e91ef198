"""The demo's own home, its files, and what the pipeline made of them."""

import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from threatres.alerts.service.watchlists import import_watchlist
from threatres.collect.store.observations import current_observations
from threatres.demo.catalogues import Catalogues, invent, truth_key
from threatres.demo.scoring import PairAccuracy, pair_accuracy
from threatres.demo.vendor_incident import WATCHED_CUSTOMER, vendor_incident
from threatres.model.entities import EVENT
from threatres.model.errors import Refusal
from threatres.model.records import REPORT
from threatres.resolution.store.entities import membership
from threatres.settings import Settings
from threatres.store.database import Database
from threatres.workspace import DEMO_MARKER, Workspace

WATCHLIST = "suppliers"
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


def invent_until_today(records: int, seed: int = 1) -> Catalogues:
    return invent(records, _today(), seed)


def demo_catalogues(records: int) -> Catalogues:
    """The last few records are those of a breach at a vendor, unless there are too few to spare."""
    vendor = vendor_incident(_today()).entries
    if records <= 2 * len(vendor):
        return invent_until_today(records)
    return Catalogues(invent_until_today(records - len(vendor)).entries + vendor)


def _today() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)


def write_files(catalogues: Catalogues, folder: Path) -> dict[str, list[Path]]:
    """One folder for each source, as `threatres import DIR` takes them."""
    written: dict[str, list[Path]] = {}
    for source, name, data in catalogues.files():
        (folder / source).mkdir(parents=True, exist_ok=True)
        (folder / source / name).write_bytes(data)
        written.setdefault(source, []).append(folder / source / name)
    return written


def watch_some_suppliers(workspace: Workspace, history: Catalogues, news: Catalogues) -> None:
    """Watch three suppliers hit long ago, a vendor's customer, two that are about to be hit, and two never hit."""
    known = set(history.victims)
    hit = [*history.victims[:3], WATCHED_CUSTOMER, *[victim for victim in news.victims if victim not in known][:2]]
    rows = [
        *(f"{victim.name} {victim.legal_form},{victim.domain}" for victim in hit),
        "Oxmoor Stationery,",
        "Pindlewharf Tea Ltd,",
    ]
    sheet = workspace.settings.home / "suppliers.csv"
    sheet.write_text("\n".join(["Supplier,Website", *rows, ""]))
    import_watchlist(workspace, WATCHLIST, sheet.read_bytes())


def accuracy(db: Database, catalogues: Catalogues) -> PairAccuracy:
    event_of, truth = membership(db, EVENT), catalogues.truth
    placed = [
        (truth[truth_key(report.source, report.fields["name"], report.fields["reported"])], event)
        for report in current_observations(db, [REPORT])
        if (event := event_of.get(report.record_id))
    ]
    return pair_accuracy(placed)


def most_reported_event(db: Database) -> str | None:
    sizes = Counter(sorted(membership(db, EVENT).values()))
    return max(sizes, key=sizes.__getitem__, default=None)
