"""The pages and the API through a real server, and `search` as a whole process."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, cycle
from statistics import quantiles

import httpx

from benchmarks.harness import THREATRES, Bench, Timing
from threatres.store.database import column, value
from threatres.workspace import Workspace

REQUESTS = 60


@contextmanager
def serving(workspace: Workspace) -> Iterator[httpx.Client]:
    environment = os.environ | {"THREATRES_HOME": str(workspace.settings.home), "THREATRES_DATABASE_URL": ""}
    server = subprocess.Popen([THREATRES, "serve", "--port", "0"], env=environment, stderr=subprocess.PIPE, text=True)
    try:
        link = re.search(r"http://\S+", server.stderr.readline())[0]
        with workspace.connect() as db:
            while not value(db, "select to_regclass('observations_mentions')"):
                time.sleep(0.5)
        with httpx.Client(base_url=httpx.URL(link).join("/"), trust_env=False, timeout=120) as client:
            client.get(link)
            yield client
    finally:
        server.terminate()
        server.wait()


def requests(workspace: Workspace) -> dict[str, list[str]]:
    """Each kind of request, with terms and ids drawn from the store."""
    with workspace.connect() as db:

        def some(what: str, rows: str) -> list[str]:
            return column(db, f"select {what} from {rows} order by md5({what}::text) limit {REQUESTS}")

        names = some("title", "entities where type = 'victim' and title ~ '^[A-Za-z ]{12,}$'")
        domains = some("domain", "normalized where domain is not null")
        actors = column(
            db, "select actor from events where actor is not null group by 1 order by count(*) desc limit 9"
        )
        events, victims = some("id", "events"), some("victim_id", "events")
    return {
        "overview": ["/"],
        "search by name": [f"/search?q={name}" for name in names],
        "search by domain": [f"/search?q={domain}" for domain in domains],
        "search by misspelt name": [f"/search?q={name[:3]}q{name[4:]}" for name in names],
        "search by common word": [f"/search?q={name.split()[-1]}" for name in names],
        "search by top actor": [f"/search?q={actor}" for actor in actors],
        "search by filters": [
            "/search",
            "/search?country=US&kind=notice",
            "/search?since=2024-01-01&confidence=high",
            "/search?sector=Healthcare&repeat_victim=true",
            *(f"/search?actor={actor}&source=ransomwatch" for actor in actors[:2]),
        ],
        "event": [f"/events/{event}" for event in events],
        "victim": [f"/victims/{victim}" for victim in victims],
        "API search by name": [f"/api/v1/events?q={name}" for name in names],
    }


def slow_pages(workspace: Workspace) -> list[str]:
    """The pages that read every incident, or every match of a watchlist."""
    with workspace.connect() as db:
        watchlists = column(db, "select '/watchlists/' || name from watchlists order by name")
    return ["/counts?by=year", "/scorecard", "/review", *watchlists]


def measure(bench: Bench) -> None:
    for size in bench.sizes:
        workspace = bench.resolved(size)
        kinds = requests(workspace)
        name = kinds["search by name"][0].partition("=")[2]
        with serving(workspace) as client:

            def p95(paths: list[str], client: httpx.Client = client):
                turn = cycle(paths)
                return bench.call(lambda: client.get(next(turn)).raise_for_status(), REQUESTS, p95=True)

            for kind, paths in kinds.items():
                target = "p95 under 300 ms" if kind == "overview" else "p95 under 100 ms"
                bench.record(f"{kind}, over HTTP, {size:,} records", p95(paths), target=target)
            for path in slow_pages(workspace):
                timing = bench.call(lambda path=path: client.get(path).raise_for_status())
                bench.record(f"`{path}`, first view, {size:,} records", timing)
            with ThreadPoolExecutor(1) as thread:
                resolving = thread.submit(bench.cli, workspace, "resolve", "--rebuild")
                turn, times = cycle(chain(*zip(kinds["search by name"], kinds["event"], strict=False))), []
                while not resolving.done():
                    times.append(bench.call(lambda turn=turn: client.get(next(turn)).raise_for_status()).seconds)
                    time.sleep(0.05)
                resolving.result()
            p95_during = Timing(quantiles(times, n=20)[-1])
            bench.record(f"search and event during a full resolve, p95, {size:,} records", p95_during)
            first = bench.call(lambda: client.get("/").raise_for_status())
            bench.record(f"first overview after a resolve, {size:,} records", first, target="under 300 ms")
        timing = bench.cli(workspace, "search", name, repeat=5)
        bench.record(f"`threatres search NAME`, {size:,} records", timing, target="under 1 s")
