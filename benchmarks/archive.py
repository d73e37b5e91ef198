"""Measures the archive over a simulated year in which ransomwatch's list gains a record every hour."""

import json
import time
from pathlib import Path

from benchmarks.harness import Bench
from threatres.collect.archive import Archive

HOURS = 365 * 24
_BLOCK_BYTES = 512


def measure(bench: Bench) -> None:
    if not bench.data:
        return
    real = json.loads(max((bench.data / "data/catalogues/ransomwatch").iterdir()).read_bytes())
    # The year starts with the whole real list, and its new records are the real titles with their letters reversed.
    new = [post | {"post_title": post["post_title"][::-1]} for post in real[-HOURS:]]
    folder, payload, seconds = bench.scratch / "hourly", None, 0.0
    archive, data = Archive(str(folder)), json.dumps(real, indent=4).encode()
    for post in new:
        data = data.removesuffix(b"\n]") + b"," + json.dumps([post], indent=4).encode()[1:]
        started = time.process_time()
        payload = archive.put(data, like=payload)
        seconds += time.process_time() - started
    assert payload and archive.get(payload) == data
    sizes = [path.stat() for path in Path(folder).rglob("*")]
    stored, on_disk = sum(size.st_size for size in sizes), sum(size.st_blocks for size in sizes) * _BLOCK_BYTES
    figure = f"{stored / 1e6:.0f} MB, {on_disk / 1e6:.0f} MB on disk, {1000 * seconds / HOURS:.0f} ms of CPU each"
    bench.note(f"archive {HOURS:,} hourly versions of ransomwatch", figure, target="under 150 MB")
