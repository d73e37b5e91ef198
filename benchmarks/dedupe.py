"""`dedupe` against Splink, and the rules on one victim with very many records.

Splink runs when SPLINK_PYTHON names an interpreter that has it.
"""

import os
from datetime import date, timedelta

from benchmarks.harness import Bench
from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.records import Report
from threatres.model.rules import Rules


def measure(bench: Bench) -> None:
    output, small = bench.scratch / "deduped.csv", bench.scratch / "two-rows.csv"
    small.write_text("name,reported\nNorvale Freight,2024-03-01\nnorvalefreight.com,2024-03-02\n")
    bench.record("dedupe, command, 2 rows", bench.cli(None, "dedupe", small, "-o", output, repeat=3))
    if bench.data:
        records, splink = bench.data / "bench" / "records.csv.gz", None
        if python := os.environ.get("SPLINK_PYTHON"):
            command = python, "-B", records.with_name("splink_peer.py"), records, output
            timing = sorted(bench.process(*command) for _ in range(3))[1]
            bench.record("Splink, 93,759 real records", timing)
            splink = "Splink", timing
        timing = bench.cli(None, "dedupe", records, "-o", output, repeat=3)
        bench.record(
            "dedupe, command, 93,759 real records", timing, splink, "at most 0.22 × Splink, in half its memory"
        )
    for size in (5_000, 50_000):
        reports = [_one_of_many(number) for number in range(size)]
        timing = bench.call(lambda reports=reports: resolve_reports(reports, Rules()))
        bench.record(f"rules, one victim with {size:,} records", timing, target="near linear")


def _one_of_many(number: int) -> Report:
    day = date(2015, 1, 1) + timedelta(number * 7 % 3650)
    kind = ("claim", "notice", "press")[number % 3]
    fields = {"actor": f"group{number % 11}x"} if kind == "claim" else {"occurred": str(day - timedelta(number % 60))}
    return Report(str(number), f"{kind}{number % 4}", kind, "Norvale Freight", reported=str(day), **fields)
