"""Infrastructure at 3 million facts: loading, resolving, the audit and lookups."""

import gzip
from ipaddress import IPv4Address
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import mean

from benchmarks.harness import LARGE, Bench
from benchmarks.shuffles import SHUFFLES, sightings_in
from threatres.infrastructure.rules.cooccurrence import co_occurring, pool_of
from threatres.infrastructure.service.lookup import look_up
from threatres.infrastructure.settings import CooccurrenceSettings
from threatres.sources.registry import built_in
from threatres.store.database import copy_rows, value

FACTS_PER_ROW = 6
_RUNS = 200
_FIRST = int(IPv4Address("11.0.0.0"))


def measure(bench: Bench) -> None:
    rows = 3_000_000 // FACTS_PER_ROW if LARGE in bench.sizes else max(bench.sizes)
    file = _delegations(bench.scratch / f"delegations-{rows}.gz", rows)
    workspace = bench.workspace(f"infrastructure-{rows}")
    with workspace.connect() as db:
        # Creates Dagster's tables, so that the load is timed without that.
        bench.cli(workspace, "resolve")
        loaded = bench.cli(workspace, "import", "rir", file)
        resolved = bench.cli(workspace, "resolve")
        golden, audited = value(db, "select count(*) from golden_values"), bench.cli(workspace, "audit")
        unchanged = bench.cli(workspace, "resolve")
        bench.cli(workspace, "import", "sightings", _sightings(bench.scratch / "sightings.csv", rows // 10))
        updated = bench.cli(workspace, "resolve")
        addresses = cycle(str(IPv4Address(_FIRST + offset)) for offset in Random(1).sample(range(rows * 256), 200))
        looked_up = bench.call(lambda: look_up(db, next(addresses)), repeat=200, p95=True)
        from_shell = bench.cli(workspace, "lookup", next(addresses), repeat=3)

        records = built_in()["rir"].parse(file.read_bytes()).records
        facts = [(record.key, name, stated) for record in records for name, stated in record.fields.items()]
        db.execute("create table bare (entity text, attribute text, value text)")
        bare = bench.call(lambda: copy_rows(db, "bare", ("entity", "attribute", "value"), facts))
        db.execute("drop table bare")

    bench.record(f"`import rir`, {len(facts):,} facts", loaded, ("their bare COPY", bare), "under 20 ×")
    bench.record(f"`resolve`, {rows:,} networks", resolved)
    bench.record("`resolve`, nothing new", unchanged)
    bench.record(f"`resolve`, after {rows // 10:,} sightings", updated)
    bench.record(f"`audit`, {golden:,} golden values", audited, target="1 million in under 30 s")
    bench.record("lookup in Python, 95th percentile", looked_up, target="under 50 ms")
    bench.record("`lookup`", from_shell)
    if bench.data:
        _chance_links(bench, bench.data / "data/infrastructure/sightings/cowrie-2018-05.tar.gz")


def _chance_links(bench: Bench, log: Path) -> None:
    """Count the links in a real log, and in copies of it whose times are shuffled so that every link is false."""
    settings = CooccurrenceSettings()
    sightings = sightings_in(log.read_bytes())
    real = len(co_occurring(pool_of(sightings, settings), settings))
    for name, shuffle in SHUFFLES.items():
        random = Random(1)
        counts = [len(co_occurring(pool_of(shuffle(sightings, random), settings), settings)) for _ in range(_RUNS)]
        figure = f"{mean(counts):.2f} on average and {max(counts)} at most, against {real} in the real log"
        bench.note(f"Cowrie links, {_RUNS} shuffles: {name}", figure, target="under 5% as many")


def _delegations(path: Path, rows: int) -> Path:
    """Invented networks, ten to a holder. Each row states a key, registry, country, date, status and holder."""
    lines = (
        f"lacnic|BR|ipv4|{IPv4Address(_FIRST + 256 * offset)}|256|20200310|allocated|{offset // 10}"
        for offset in range(rows)
    )
    path.write_bytes(gzip.compress("\n".join([f"2|lacnic|1|{rows}|19870101|20240104|0", *lines]).encode(), 1))
    return path


def _sightings(path: Path, rows: int) -> Path:
    """A month of invented sightings, ten to an address."""
    random = Random(1)
    lines = (
        f"{IPv4Address(_FIRST + offset // 10)},{1709251200 + random.randrange(30 * 86400)},ssh,{random.randrange(100)}"
        for offset in range(rows)
    )
    path.write_text("\n".join(["address,time,layer,score", *lines, ""]))
    return path
