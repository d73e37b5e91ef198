"""Most of a quick command's time is imports, so each must load only what it uses."""

import subprocess
import sys

import pytest

from threatres.features import FEATURES
from threatres.store.database import column
from threatres_tests.builders import claim, load, resolve

LARGE_LIBRARIES = {
    *("dagster", "fastapi", "httpx", "jinja2", "rich", "pandas", "numpy", "pyarrow", "xlsxwriter", "pdfplumber"),
    *("fsspec", "upath", "dateutil", "pydantic_settings", "urllib.request", "multiprocessing"),
}
COMMAND_MODULES = {module for feature in FEATURES for module in feature.commands}
PROGRAM = """
import atexit, sys
from threatres.cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""


def modules_loaded_by(*arguments):
    ran = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True, text=True, check=True)
    return set(ran.stdout.splitlines()[-1].split())


@pytest.fixture
def victims(workspace, db):
    load(workspace, "open", [claim("Harrowgate Mills"), claim("Brindle Weavers")])
    resolve(workspace)
    return column(db, "select victim_id from events")


def test_help_loads_no_large_library():
    loaded = modules_loaded_by("--help")
    assert loaded >= COMMAND_MODULES
    assert not loaded & {*LARGE_LIBRARIES, "psycopg", "pydantic"}


def test_screen_loads_no_large_library_or_other_command(victims, tmp_path):
    (tmp_path / "suppliers.csv").write_text("Name\nHarrowgate Mills\nMüller Werke\n", "utf-8")
    loaded = modules_loaded_by("screen", tmp_path / "suppliers.csv")
    assert loaded & (LARGE_LIBRARIES | COMMAND_MODULES) == {"threatres.screening.cli.screen"}


def test_merge_loads_no_large_library_or_other_command(victims):
    assert modules_loaded_by("merge", *victims) & (LARGE_LIBRARIES | COMMAND_MODULES) == {"threatres.review.cli.decide"}


def test_a_misspelt_command_is_suggested_from_all(cli):
    assert "Did you mean 'screen'" in cli("scren").err


@pytest.mark.parametrize(
    ("group", "summary"),
    [
        ((), "Check each row of a supplier sheet: hit, possible, clear or unchecked."),
        (("db",), "Take personal data out of one record and its payloads, for good, and resolve again."),
    ],
)
def test_help_gives_each_summary_whole(cli, group, summary):
    commands = cli(*group, "--help").out.partition("Commands:")[2]
    assert summary in " ".join(commands.split()) and "..." not in commands
