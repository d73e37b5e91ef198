"""Threat entities on the real feeds, and decisions, previews and the audit on invented incidents."""

from benchmarks.harness import Bench
from threatres.model.access import OWNER
from threatres.review.store import review_queue
from threatres.store.database import column, rows
from threatres.threats.store import threats

FEEDS = {
    "misp_galaxy": "misp-galaxy",
    "mitre_attack": "mitre-attack-objects.tar.gz",
    "microsoft_actors": "MicrosoftMapping.json",
}


def measure(bench: Bench) -> None:
    if bench.data:
        _feeds(bench)
    for size in bench.sizes:
        _decisions(bench, size)


def _feeds(bench: Bench) -> None:
    workspace = bench.workspace("feeds")
    for source, file in FEEDS.items():
        timing = bench.cli(workspace, "entities", "import", bench.data / "data/actors" / file, "--source", source)
        bench.record(f"`entities import`, {source}", timing)
    bench.record("`entities show`", bench.cli(workspace, "entities", "show", "fancy bear", repeat=3))
    with workspace.connect() as db:
        bench.record("find a threat entity, Python", bench.call(lambda: threats.find(db, OWNER, "bear"), 20, p95=True))


def _decisions(bench: Bench, size: int) -> None:
    workspace = bench.resolved(size)
    with workspace.connect() as db:
        victims = column(db, "select id from entities where type = 'victim' order by records desc, id limit 2")
        for view in ("facts", "conflicts"):
            timing = bench.call(
                lambda view=view: rows(db, f"select * from {view} where entity_id = %s", victims[:1]), 20
            )
            bench.record(f"`{view}` of the largest victim, {size:,} records", timing)
        bench.record(f"review queue, Python, {size:,} records", bench.call(lambda: review_queue.queue(db, OWNER), 5))
    bench.record(f"`resolve --dry-run`, {size:,} records", bench.cli(workspace, "resolve", "--dry-run"))
    merged = bench.cli(workspace, "merge", *victims, "--json")
    bench.record(f"`merge`, {size:,} records", merged)
    # The store is shared with the other benchmarks.
    bench.cli(workspace, "decisions", "undo", merged.json["decision"])
