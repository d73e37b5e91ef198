"""Decisions, previews and the review queue, on invented incidents."""

from benchmarks.harness import Bench
from threatres.review.store import review_queue
from threatres.store.database import column


def measure(bench: Bench) -> None:
    for size in bench.sizes:
        _decisions(bench, size)


def _decisions(bench: Bench, size: int) -> None:
    workspace = bench.resolved(size)
    with workspace.connect() as db:
        victims = column(db, "select id from entities where type = 'victim' order by records desc, id limit 2")
        anchors = column(db, "select anchor from entities where id = any(%s::uuid[])", [victims])
        for view in ("facts", "conflicts"):
            timing = bench.call(
                lambda view=view: db.execute(f"select * from {view} where entity_id = %s", victims[:1]).fetchall(), 20
            )
            bench.record(f"`{view}` of the largest victim, {size:,} records", timing)
        bench.record(f"review queue, Python, {size:,} records", bench.call(lambda: review_queue.queue(db), 5))
    bench.record(f"`resolve --dry-run`, {size:,} records", bench.cli(workspace, "resolve", "--dry-run"))
    merged = bench.cli(workspace, "merge", *victims, "--json")
    parted = bench.cli(workspace, "unmerge", *anchors, "--type", "victim", "--json")
    corrected = bench.cli(workspace, "correct", victims[0], "country=NO", "--json")
    for command, timing in {"merge": merged, "unmerge": parted, "correct": corrected}.items():
        bench.record(f"`{command}`, {size:,} records", timing, target="under 1 s")
    # The store is shared with the other benchmarks.
    for timing in (corrected, parted, merged):
        bench.cli(workspace, "decisions", "undo", timing.json["decision"])
