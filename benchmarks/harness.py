"""What the benchmarks share. Every other module has `measure(bench)`, and reports through `bench.record`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from threatres.demo.service import invent_until_today, write_files
from threatres.settings import Settings
from threatres.workspace import Workspace

SMALL, LARGE = 5_000, 340_920
THREATRES = str(Path(sys.executable).with_name("threatres"))
# The system counts CPU time in hundredths of a second, so less than this is not shown.
_LEAST_CPU_SECONDS = 0.3
# In /proc/PID/stat: user and system time, of the process and of its children that have ended.
_CPU_FIELDS = slice(13, 17)
# A child's peak memory starts at its parent's, so commands are started from a small process.
_LAUNCHER = """import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - started, usage.ru_maxrss, status, usage.ru_utime + usage.ru_stime, file=sys.stderr)"""


class Timing(NamedTuple):
    seconds: float
    peak_mb: float | None = None
    stdout: str = ""
    # The CPU time of the command and of the embedded servers. Other work on the machine changes it far less.
    cpu_seconds: float | None = None

    @property
    def json(self):
        return json.loads(self.stdout)


class Bench:
    """Makes stores and invented catalogues in a scratch folder, times work, and prints the table of results."""

    def __init__(self, scratch: Path, data: Path | None, sizes: tuple[int, ...] = (SMALL, LARGE)) -> None:
        self.scratch = scratch
        # The folder with `data` and `bench`, the real files; None when it is not there.
        self.data = data
        self.sizes = sizes
        self._workspaces: dict[str, Workspace] = {}

    def workspace(self, name: str) -> Workspace:
        """A store of this name, empty at first. Its server is stopped at the end."""
        if name not in self._workspaces:
            self._workspaces[name] = Workspace(Settings(home=self.scratch / name, database_url=None))
        return self._workspaces[name]

    def catalogues(self, records: int, seed: int = 1) -> Path:
        """A folder of invented catalogues, for `threatres import`."""
        folder = self.scratch / f"catalogues-{records}-{seed}"
        if not folder.exists():
            # In a child process, so that the memory is freed afterwards.
            self.process(sys.executable, "-m", "benchmarks.harness", folder, records, seed)
        return folder

    def news(self, records: int) -> Path:
        """A folder of 1,000 further rows for the store of this size."""
        folder = self.scratch / f"news-{records}"
        if not folder.exists():
            self.process(sys.executable, "-m", "benchmarks.news", folder, records)
        return folder

    def resolved(self, records: int) -> Workspace:
        """A resolved store with this many invented records, shared by the benchmarks."""
        workspace = self.workspace(f"invented-{records}")
        if not (workspace.settings.home / "archive").exists():
            self.cli(workspace, "import", self.catalogues(records))
            self.cli(workspace, "resolve")
        return workspace

    def cli(self, workspace: Workspace | None, *arguments: object, repeat: int = 1, check: bool = True) -> Timing:
        """Time a whole `threatres` process, as the median of `repeat` runs."""
        home = (workspace or self.workspace("unused")).settings.home
        environment = {"THREATRES_HOME": str(home), "THREATRES_DATABASE_URL": ""}
        runs = sorted(self.process(THREATRES, *arguments, environment=environment, check=check) for _ in range(repeat))
        return runs[len(runs) // 2]

    def process(self, *command: object, environment: dict[str, str] | None = None, check: bool = True) -> Timing:
        launched = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        server_cpu = self._server_cpu()
        ran = subprocess.run(launched, capture_output=True, text=True, env=os.environ | (environment or {}))
        seconds, peak_kb, status, cpu = map(float, ran.stderr.split()[-4:])
        if check and status:
            raise RuntimeError(f"{command} failed: {ran.stderr[-2000:]}")
        return Timing(seconds, peak_kb / 1024, ran.stdout, cpu + self._server_cpu() - server_cpu)

    def call(self, function: Callable[[], object], repeat: int = 1, p95: bool = False) -> Timing:
        """Time a Python call or an HTTP request: the median of `repeat` runs, or their 95th percentile."""
        times, cpu = [], time.process_time() + self._server_cpu()
        for _ in range(repeat):
            started = time.perf_counter()
            function()
            times.append(time.perf_counter() - started)
        cpu = (time.process_time() + self._server_cpu() - cpu) / repeat
        return Timing(quantiles(times, n=20, method="inclusive")[-1] if p95 else median(times), cpu_seconds=cpu)

    def record(self, work: str, timing: Timing, baseline: tuple[str, Timing] | None = None, target: str = "") -> None:
        """Print one row of the table. `work` names the feature, the interface and the size."""
        seconds = f"{timing.seconds:.2f} s" if timing.seconds >= 0.5 else f"{timing.seconds * 1000:.0f} ms"
        shows_cpu = timing.cpu_seconds and timing.cpu_seconds >= _LEAST_CPU_SECONDS
        seconds += f" (CPU {timing.cpu_seconds:.2f} s)" if shows_cpu else ""
        memory = f"{timing.peak_mb:,.0f} MB" if timing.peak_mb else ""
        ratio = ""
        if baseline:
            baseline_name, baseline_timing = baseline
            ratio = f"{timing.seconds / baseline_timing.seconds:.2f} × {baseline_name}"
            if shows_cpu and baseline_timing.cpu_seconds:
                ratio += f" (CPU {timing.cpu_seconds / baseline_timing.cpu_seconds:.2f} ×)"
        self.note(work, seconds, memory, ratio, target)

    def note(self, work: str, figure: str, memory: str = "", ratio: str = "", target: str = "") -> None:
        """Print a row whose figure is not a time."""
        print(f"| {work} | {figure} | {memory} | {ratio} | {target} |", flush=True)

    def _server_cpu(self) -> float:
        """The CPU time that the running servers have used so far. Only Linux tells it."""
        ticks = 0
        for workspace in self._workspaces.values():
            with suppress(OSError):
                pid = (workspace.settings.home / "postgres/data/postmaster.pid").read_text().split()[0]
                for process in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
                    with suppress(OSError):
                        ticks += sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[_CPU_FIELDS]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def close(self) -> None:
        for workspace in self._workspaces.values():
            workspace.server.stop()


if __name__ == "__main__":
    folder, records, seed = sys.argv[1:]
    write_files(invent_until_today(int(records), int(seed)), Path(folder))
