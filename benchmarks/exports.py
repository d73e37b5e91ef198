"""Full exports in each format. Peak memory should not grow with the store."""

from datetime import date, timedelta

from benchmarks.harness import Bench
from threatres.workspace import Workspace

OUTPUTS = {"csv": "all.csv", "xlsx": "all.xlsx", "json": "all.json", "stix": "all.stix.json", "misp": "all.tar.gz"}


def measure(bench: Bench) -> None:
    recently = date.today() - timedelta(days=3)
    for records in bench.sizes:
        workspace = bench.resolved(records)
        dump = ("a bare COPY of the records", bench.call(lambda workspace=workspace: _copy_out(workspace)))
        for form, name in OUTPUTS.items():
            timing = bench.cli(workspace, "export", "-o", bench.scratch / name, "--json")
            bench.record(f"`export` as {form}, {timing.json['events']:,} incidents", timing, dump, "constant memory")
        timing = bench.cli(workspace, "export", "-o", bench.scratch / OUTPUTS["stix"])
        bench.record(f"`export` as stix again, {records:,} records", timing, dump)
        for form in ("csv", "stix"):
            few = bench.cli(workspace, "export", "--since", recently, "-o", bench.scratch / OUTPUTS[form], "--json")
            bench.record(f"`export` as {form}, {few.json['events']:,} incidents out of {records:,} records", few)


def _copy_out(workspace: Workspace) -> None:
    with workspace.connect() as db, db.cursor().copy("copy observations to stdout") as copy:
        for _ in copy:
            pass
