"""Runs threatres as a user does: as a command in its own process, with its own home and embedded server.

The guards use only released interfaces, so that they need no change when the code is reorganised.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

CHECKOUT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 300


class Installation:
    """One home, opened with the package in the folder `code`. Leaving the `with` block stops its PostgreSQL."""

    def __init__(self, home, code=CHECKOUT, variables=None):
        self.home = home
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("THREATRES_", "DAGSTER_")) and not name.lower().endswith("_proxy")
        }
        self._environment = inherited | {"THREATRES_HOME": str(home), "PYTHONPATH": str(code)} | (variables or {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("db", "stop")

    def write_settings(self, text):
        self.home.mkdir(mode=0o700, exist_ok=True)
        (self.home / "threatres.toml").write_text(text, "utf-8")

    def python(self, *arguments, stdin="", check=True):
        # -P keeps the working folder, which may hold another version of the package, off the import path.
        done = subprocess.run(
            [sys.executable, "-P", *map(str, arguments)],
            env=self._environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        assert done.returncode == 0 or not check, f"{done.args[2:]} failed:\n{done.stderr}"
        return done

    def run(self, *arguments, stdin="", check=True):
        return self.python("-m", "threatres", *arguments, stdin=stdin, check=check)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def sql(self, query, *parameters):
        """The rows of a query, as tuples. An earlier command must have started the server."""
        data = self.home / "postgres" / "data"
        # PostgreSQL writes the folder of its socket on the fifth line of this file.
        socket_folder = (data / (data / "postmaster.pid").read_text().splitlines()[4]).resolve()
        with psycopg.connect(host=str(socket_folder), user="postgres", options="-csearch_path=threatres,public") as db:
            return db.execute(query, parameters or None).fetchall()

    @contextmanager
    def serving(self):
        """Run `threatres serve` on a free loopback port, and give its address."""
        command = [sys.executable, "-P", "-m", "threatres", "serve", "--port", "0"]
        log = self.home.with_name(f"{self.home.name}-serve.log")
        with log.open("w") as output:
            server = subprocess.Popen(command, env=self._environment, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not (address := re.search(r"(http://127\.0\.0\.1:\d+)\D", log.read_text("utf-8"))):
                assert server.poll() is None and time.monotonic() < deadline, f"serve failed:\n{log.read_text('utf-8')}"
                time.sleep(0.05)
            yield address[1]
        finally:
            server.kill()
            server.wait()
