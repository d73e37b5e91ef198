"""Times parsing against the standard library's readers, the status commands, and the refusal of an oversized file."""

import csv
import gzip
import io
import json
from functools import partial

from benchmarks.harness import Bench
from threatres.sources.registry import built_in


def _posts(count: int) -> list[dict[str, str]]:
    return [
        {
            "post_title": f"Norvale Freight {n}, Inc.",
            "group_name": f"group{n % 200}",
            "discovered": f"{2020 + n % 5}-{1 + n % 12:02}-{1 + n % 28:02} {n % 24:02}:{n % 59:02}:{n % 53:02}.{n:06}",
        }
        for n in range(count)
    ]


def _as_csv(rows: list[dict[str, str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue().encode()


def _bare_csv(data: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(data.decode())))


def measure(bench: Bench) -> None:
    parse = built_in()["ransomwatch"].parse
    for size in bench.sizes:
        posts = _posts(size)
        forms = {"JSON": (json.dumps(posts).encode(), json.loads), "CSV": (_as_csv(posts), _bare_csv)}
        for form, (data, bare_reader) in forms.items():
            baseline = (f"reading the {form} alone", bench.call(partial(bare_reader, data), 3))
            bench.record(f"Parse {size:,} rows of {form} into records", bench.call(partial(parse, data), 3), baseline)
        for command in ("status", "scorecard"):
            bench.record(
                f"`{command}`, {size:,} records", bench.cli(bench.resolved(size), command, repeat=3, check=False)
            )

    oversized = bench.scratch / "oversized.csv.gz"
    oversized.write_bytes(gzip.compress(bytes(2**24)) * 256)
    refusal = bench.cli(bench.workspace("refusals"), "import", "ransomwatch", oversized, repeat=3, check=False)
    bench.record("`import` refuses a gzip file that unpacks to 4 GB", refusal)
