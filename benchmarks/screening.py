"""Screening: its accuracy on the model-labelled pairs, and its speed.

The left record of each pair is the supplier, and is kept out of the store so that it cannot match itself. Pairs and
outsiders are split in two by a hash. docs/screening.md says what each half was used for.
"""

import csv
import gzip
import json
import random
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from zlib import crc32

from benchmarks.harness import Bench
from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.watchlists import import_watchlist
from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import FILE, Fetch
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.model.records import Parsed, Record
from threatres.resolution.service.resolve import resolve_group
from threatres.screening.model import Supplier, read_supplier
from threatres.screening.rules.findings import Finding
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.service.screen import screen
from threatres.sources.declaration import Source
from threatres.store.database import snapshot
from threatres.workspace import Workspace

HALVES = ("first", "second")
OUTSIDERS = 6000
_FIELDS = ("name", "domain", "actor", "country", "region", "occurred", "reported", "record_id")
_NAME_PARTS = {
    "surnames": """Abbott, Ashworth, Baxter, Bellamy, Brown, Calloway, Carver, Dalton, Delgado, Dubois, Ellison, \
Fletcher, Garrison, Hale, Harlow, Hendricks, Ingram, Jansen, Johnson, Keller, Kowalski, Lambert, Larkin, Mercer, \
Miller, Moreau, Nakamura, Novak, Okafor, Patel, Prescott, Quinn, Ramirez, Rossi, Sandoval, Schneider, Sinclair, \
Smith, Tanaka, Thornton, Underwood, Vance, Wagner, Weber, Whitaker, Yates, Zimmerman""",
    "brands": """Ashford, Bayside, Birchwood, Black Rock, Blue Ridge, Bluewater, Brookfield, Cedar, Clearwater, \
Crestview, Eastgate, Evergreen, Fairview, Falcon, Golden Gate, Granite, Green Valley, Greenfield, Harbor, Highland, \
Ironwood, Juniper, Keystone, Lakeside, Maple, Meridian, Nimbus, North Star, Northgate, Oakridge, Orion, Pinecrest, \
Red Oak, Redwood, Riverside, Silver Creek, Sterling, Stonebridge, Sunrise, Vanguard, Vertex, Willow, Zenith""",
    "starts": "Alt, Ax, Bri, Cor, Dex, Kor, Lum, Mer, Nor, Nov, Opt, Pol, Quan, Sol, Syn, Ten, Tri, Vel, Ver, Zen",
    "ends": "adyne, arra, axis, ellis, entis, ico, ify, ion, ix, ora, ova, tara, trix, una, vex",
    "trades": """Accounting, Analytics, Catering, Chemicals, Cleaning Services, Construction, Consulting, Electrical, \
Engineering, Facilities Management, Foods, Freight, IT Services, Industries, Insurance Brokers, Landscaping, Legal, \
Logistics, Manufacturing, Marketing, Medical Supply, Office Supplies, Packaging, Plastics, Precision Machining, \
Printing, Roofing, Security, Software, Solutions, Staffing, Steel, Systems, Technologies, Tooling, Transport""",
}


def invented_names(count: int) -> list[str]:
    """Names as small firms have them. They are drawn from common parts, so a few will be real victims'."""
    pick, names = random.Random(7).choice, set()
    parts = {kind: text.split(", ") for kind, text in _NAME_PARTS.items()}
    while len(names) < count:
        surname, coined = pick(parts["surnames"]), pick(parts["starts"]) + pick(parts["ends"])
        initials = "".join(pick("ABCDEFGHJKLMNPRSTW") for _ in range(3))
        start = pick([surname, f"{surname} & {pick(parts['surnames'])}", pick(parts["brands"]), coined, initials])
        names.add(f"{start} {pick(parts['trades'])}")
    return sorted(names)


def half_of(text: str) -> str:
    return HALVES[crc32(text.encode()) % 2]


def read(path: Path) -> list[list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _load(workspace: Workspace, name: str, kind: str, records: list[Record]) -> None:
    source = Source(name, name, kind, "", "", "C", lambda _: Parsed(records))
    with workspace.connect() as db:
        Loader(workspace, db, source, lambda _: None).receive(json.dumps(name).encode(), Fetch(name, FILE, name), name)


class LabelledSuppliers:
    def __init__(self, data: Path) -> None:
        header, *rows = read(data / "bench/records.csv.gz")
        self.records = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
        pairs = read(data / "bench/pairs.csv")[1:]
        self.supplier_records = {left for left, *_ in pairs}
        self.pairs = [(left, right, label) for left, right, label, _ in pairs if right not in self.supplier_records]
        # Records whose look-alikes are all labelled as other organisations.
        self.unmatched_records = self.supplier_records - {left for left, _, label, _ in pairs if label != "different"}
        operators = sorted({row[3] for row in read(data / "data/infrastructure/ip-to-asn/asn-ipv4.csv.gz")})
        self.operators = random.Random(1).sample(operators, OUTSIDERS)
        self.invented = invented_names(OUTSIDERS // 2)

    def supplier(self, record: str) -> Supplier:
        return read_supplier([self.records[record]["name"]], [self.records[record]["domain"]])

    def load(self, workspace: Workspace) -> None:
        sources: dict[tuple[str, str], list[Record]] = {}
        for key, row in self.records.items():
            if key not in self.supplier_records:
                fields = {name: row[name] for name in _FIELDS if row[name]}
                sources.setdefault((row["source"], row["kind"]), []).append(Record(key, fields))
        for (name, kind), records in sources.items():
            _load(workspace, name, kind, records)
        normalize_observations(workspace)
        resolve_group(workspace, INCIDENTS, accept=True)

    def findings(self, workspace: Workspace) -> tuple[dict[Supplier, list[Finding]], dict[str, int]]:
        """The findings of each supplier, and the observation that each labelled record became."""
        outsiders = (read_supplier([name]) for name in (*self.operators, *self.invented))
        suppliers = [*map(self.supplier, self.supplier_records), *outsiders]
        with workspace.connect() as db, snapshot(db):
            matcher = SupplierMatcher(db, suppliers)
            stored = dict(db.execute("select fields ->> 'record_id', seq from observations").fetchall())
            return {supplier: matcher.findings(supplier, Tlp.RED) for supplier in suppliers}, stored


def status_of(findings: list[Finding], observation: int | None = None) -> str:
    """The status of the supplier's row, or of the finding that holds this observation."""
    holding = (
        finding
        for finding in findings
        if observation is None or any(record.seq == observation for record in finding.records)
    )
    return next((finding.status for finding in holding), "none")


def accuracy(
    labelled: LabelledSuppliers, found: dict[Supplier, list[Finding]], stored: dict[str, int], half: str
) -> dict[str, str]:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.3f} ({part:,} of {whole:,})"

    tally, respelled = Counter(), Counter()
    for left, right, label in labelled.pairs:
        if half_of(left) == half:
            status = status_of(found[labelled.supplier(left)], stored[right])
            tally[label, status] += 1
            if label == "same" and labelled.records[left]["name"].lower() != labelled.records[right]["name"].lower():
                respelled[status] += 1
    same, related = (
        sum(count for (label, _), count in tally.items() if label == wanted) for wanted in ("same", "related")
    )
    unmatched_records = Counter(
        status_of(found[labelled.supplier(record)]) for record in labelled.unmatched_records if half_of(record) == half
    )
    operators, invented = (
        Counter(status_of(found[read_supplier([name])]) for name in names if half_of(name) == half)
        for names in (labelled.operators, labelled.invented)
    )
    return {
        "same victim: hit or possible": share(same - tally["same", "none"], same),
        "same victim, spelled differently: hit or possible": share(
            respelled.total() - respelled["none"], respelled.total()
        ),
        "same victim: hit": share(tally["same", "hit"], same),
        "hits that are right": share(tally["same", "hit"], tally["same", "hit"] + tally["different", "hit"]),
        "related: possible": share(tally["related", "possible"], related),
        "related: hit": share(tally["related", "hit"], related),
        "invented names: possible or hit": share(invented.total() - invented["none"], invented.total()),
        "network operators with no hit: possible": share(operators["possible"], operators.total() - operators["hit"]),
        "records with only false look-alikes: possible": share(
            unmatched_records["possible"], unmatched_records.total()
        ),
    }


def supplier_sheet(workspace: Workspace, rows: int) -> bytes:
    """A fifth are victims in the store. The rest are halves of their names, put together anew."""
    with workspace.connect() as db:
        names = [name for (name,) in db.execute("select distinct name from normalized order by 1")]
    pick = random.Random(1).choice
    names = [name.replace('"', "") for name in names]
    made = (pick(names) if index % 5 == 0 else f"{pick(names)[:4]}{pick(names)[3:].lower()}" for index in range(rows))
    return (
        "".join(f'"{name}",{index}\n' for index, name in enumerate(["Supplier", *made]))
        .replace(",0\n", ",Number\n", 1)
        .encode()
    )


def _one_supplier_hit_often(bench: Bench, incidents: int) -> None:
    workspace, first_day = bench.workspace(f"hit-{incidents}-times"), date(2020, 1, 1)
    import_watchlist(workspace, "suppliers", b"Name\nNorvale Freight")
    days = (str(first_day + timedelta(number // 3)) for number in range(incidents))
    fields = (
        {"name": "Norvale Freight", "actor": f"group {number}", "reported": day} for number, day in enumerate(days)
    )
    _load(workspace, "index", "claim", [Record(stated["actor"], stated) for stated in fields])
    normalize_observations(workspace)
    events = resolve_group(workspace, INCIDENTS).figures["events_total"]
    timing = bench.call(lambda: raise_alerts(workspace))
    bench.record(f"alert, Python, one supplier with {events:,} incidents", timing, target="near linear")


def measure(bench: Bench) -> None:
    for size in bench.sizes:
        workspace, sheet = bench.resolved(size), bench.scratch / "suppliers.csv"
        for rows in (10, 10_000):
            sheet.write_bytes(data := supplier_sheet(workspace, rows))
            work = f"{rows:,} suppliers, {size:,} records"
            whole = bench.cli(workspace, "screen", sheet, "-o", bench.scratch / "screened.csv", repeat=3)
            bench.record(f"screen, CLI, {work}", whole, target="0.6 s" if rows == 10 else "under 5 s")
        bench.record(f"screen, Python, {work}", bench.call(lambda w=workspace, d=data: screen(w, d)))
        bench.record(f"watchlist import, CLI, {work}", bench.cli(workspace, "watchlist", "import", "bench", sheet))
        bench.record(f"alert, first run, CLI, {work}", bench.cli(workspace, "alert"))
        bench.record(f"alert, nothing new, CLI, {work}", bench.cli(workspace, "alert"))
        bench.cli(workspace, "watchlist", "remove", "bench")
    for incidents in (500, 5000):
        _one_supplier_hit_often(bench, incidents)
    if bench.data:
        labelled, workspace = LabelledSuppliers(bench.data), bench.workspace("screening")
        labelled.load(workspace)
        found, stored = labelled.findings(workspace)
        for half in HALVES:
            for name, figure in accuracy(labelled, found, stored, half).items():
                bench.note(f"screening, {half} half, {name}", figure)
