"""Decisions, previews and the review queue, on invented incidents."""

import time

from benchmarks.harness import Bench, Timing
from benchmarks.web import serving
from threatres.review.store import review_queue
from threatres.store.database import column

_MERGES, _SECONDS_BETWEEN_MERGES = 3, 3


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
    _merges_over_http(bench, size, victims)


def _merges_over_http(bench: Bench, size: int, victims: list[str]) -> None:
    """The server's first decision also starts a process, so it is left out."""
    timings, made = [], []
    with serving(bench.resolved(size)) as client:

        def post(path: str, body: object = None) -> None:
            made.append(client.post(f"/api/v1/{path}?wait=100", json=body).raise_for_status().json())

        for _ in range(_MERGES + 1):
            timings.append(bench.call(lambda: post("merge", {"ids": victims})))
            post(f"decisions/{made[-1]['id']}/undo")
            time.sleep(_SECONDS_BETWEEN_MERGES)
    median = Timing(sorted(timing.seconds for timing in timings[1:])[_MERGES // 2])
    bench.record(f"a merge through the API until it is published, {size:,} records", median, target="under 1 s")
