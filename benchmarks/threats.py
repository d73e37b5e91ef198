"""Importing and finding threat entities, on the real feeds."""

from benchmarks.harness import Bench
from threatres.threats.store.threats import find_threats

FEEDS = {
    "misp_galaxy": "misp-galaxy",
    "mitre_attack": "mitre-attack-objects.tar.gz",
    "microsoft_actors": "MicrosoftMapping.json",
}


def measure(bench: Bench) -> None:
    if not bench.data:
        return
    workspace = bench.workspace("feeds")
    for source, file in FEEDS.items():
        timing = bench.cli(workspace, "entities", "import", bench.data / "data/actors" / file, "--source", source)
        bench.record(f"`entities import`, {source}", timing)
    bench.record("`entities show`", bench.cli(workspace, "entities", "show", "fancy bear", repeat=3))
    with workspace.connect() as db:
        bench.record("find a threat entity, Python", bench.call(lambda: find_threats(db, "bear"), 20, p95=True))
