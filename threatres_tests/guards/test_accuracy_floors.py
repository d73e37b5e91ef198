"""Accuracy may not fall below these limits. When a change improves a figure, move its limit to just short of it."""

import json
import re
import subprocess
import sys
from datetime import datetime

import pytest

from threatres.demo.catalogues import invent, truth_key
from threatres.demo.scoring import pair_accuracy
from threatres_tests.guards.installation import CHECKOUT, TIMEOUT_SECONDS, Installation

# The names are those that the benchmark's scripts print. A floor of 0 is for a field that is not yet exported.
FLOORS = {
    "invented victims": {"precision": 0.999, "recall": 0.976},
    "invented events": {"precision": 0.999, "recall": 0.977},
    "victim pairs": {"precision": 0.994, "recall": 0.951},
    "event pairs": {"precision": 0.998, "recall": 0.944},
    "landmarks": {
        "incidents": 69,
        "right": 0.85,
        "whole": 0.91,
        "clean": 0.99,
        "dated": 0.95,
        "titled": 0.95,
        "counted": 0.93,
        "typed": 0.9,
    },
    "suppliers": {
        "same_flagged": 0.99,
        "same_hit": 0.7,
        "same_incidents_shown": 0.98,
        "knowledge_incidents_shown": 0.17,
    },
    "vendors": {"precision": 0.97, "recall": 0.93},
}
# The shares of suppliers that have no record and are flagged all the same. Here lower is better.
CEILINGS = {"suppliers": {"absent_hit": 0.01, "absent_possible": 0.15}}

SHARED = CHECKOUT.parent / "shared"
BENCH = SHARED / "bench"
OFFLINE = "[collect]\noffline = true\n"

needs_benchmark = pytest.mark.skipif(not BENCH.is_dir(), reason="the benchmark is not beside the checkout")

# Each of the three scripts starts by joining the benchmark's records to the export, which is nearly all of its time.
# This runs them in one process, so that they can share that join.
RUN_SCRIPTS = """
import functools, json, runpy, sys
import exported
exported.stored_by_record = functools.cache(exported.stored_by_record)
for sys.argv in json.loads(sys.argv[1]):
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


def benchmark_figures(*arguments):
    """Run Python in the benchmark's folder. Returns the `name=value` figures of each line that it prints."""
    done = subprocess.run(
        [sys.executable, "-B", *arguments], cwd=BENCH, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.returncode == 0, done.stderr
    return [
        {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", line)} for line in done.stdout.splitlines()
    ]


def assert_within_limits(measured):
    """Compare each group of figures with its limits, and name every one that is missed. `pytest -rP` shows them all."""
    missed = []
    for group, figures in measured.items():
        print(group, figures)
        for name, floor in FLOORS[group].items():
            if figures[name] < floor:
                missed.append(f"{group}: {name} is {figures[name]}, below {floor}")
        for name, ceiling in CEILINGS.get(group, {}).items():
            if figures[name] > ceiling:
                missed.append(f"{group}: {name} is {figures[name]}, above {ceiling}")
    assert not missed, "\n".join(missed)


def test_invented_catalogues(tmp_path):
    catalogues = invent(5000, datetime(2025, 6, 1), seed=7)
    for source, name, data in catalogues.files():
        (tmp_path / "files" / source).mkdir(parents=True, exist_ok=True)
        (tmp_path / "files" / source / name).write_bytes(data)
    with Installation(tmp_path / "home") as threatres:
        threatres.write_settings(OFFLINE)
        threatres.json("import", tmp_path / "files")
        threatres.json("resolve")
        stored = threatres.sql(
            """select o.source, o.fields ->> 'name', o.fields ->> 'reported', victim.entity_id, event.entity_id
            from current_observations o
            join members victim on (victim.record_id, victim.entity_type) = (o.record_id, 'victim')
            join members event on (event.record_id, event.entity_type) = (o.record_id, 'event')"""
        )

    placed = {truth_key(source, name, reported): ids for source, name, reported, *ids in stored}
    victims, events = [], []
    for entry, incident in catalogues.entries:
        key = truth_key(entry.source, entry.name, entry.reported.isoformat())
        # A record that was dropped or skipped stands alone, so it lowers recall.
        victim_id, event_id = placed.get(key, (key, key))
        victims.append((incident.victim, victim_id))
        events.append((incident.number, event_id))
    assert_within_limits(
        {"invented victims": vars(pair_accuracy(victims)), "invented events": vars(pair_accuracy(events))}
    )


@needs_benchmark
def test_labelled_pairs(tmp_path):
    resolved = tmp_path / "resolved.csv"
    Installation(tmp_path / "home").json("dedupe", BENCH / "records.csv.gz", "-o", resolved)
    victims, events = benchmark_figures("score.py", resolved)
    assert_within_limits({"victim pairs": victims, "event pairs": events})


@needs_benchmark
def test_landmarks_suppliers_and_vendors(tmp_path):
    """One test for the three keys, because separate tests could go to separate workers and each build the store."""
    export, screened = str(tmp_path / "all.json"), str(tmp_path / "screened.csv")
    with Installation(tmp_path / "home") as threatres:
        threatres.write_settings(OFFLINE)
        threatres.json("import", SHARED / "data/catalogues")
        threatres.json("import", SHARED / "data/organisations")
        threatres.json("resolve")
        threatres.json("export", "-o", export)
        threatres.json("screen", BENCH / "supplier_sheet.csv", "--as-of", "2026-08-22", "-o", screened)

    scripts = [["landmarks.py", export], ["suppliers.py", screened, export], ["vendors.py", export]]
    landmarks, suppliers, vendors = benchmark_figures("-c", RUN_SCRIPTS, json.dumps(scripts))
    assert_within_limits({"landmarks": landmarks, "suppliers": suppliers, "vendors": vendors})
