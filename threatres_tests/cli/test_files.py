"""What commands say about a user's file that they cannot read or write, and what they leave behind."""

import errno
import os
import re
import signal
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest

from threatres.tables.streams import write_file, write_folder
from threatres_tests.builders import claim, load, resolve

FILE_READERS = [
    "screen",
    "watchlist import mine",
    "dedupe -o out.csv",
    "decisions import",
    "db restore",
    "entities rule",
]
FOLDER_READERS = ["import ransomwatch", "library add", "entities import --source own"]
WRITERS = [
    *("screen list.csv -o", "dedupe list.csv -o", "report mine -o", "count -o", "export -o"),
    *("decisions export -o", "db backup"),
]
KILLED_WHILE_WRITING = """
import os, re, signal, sys
from pathlib import Path
from threatres.tables.streams import write_file, write_folder
def killed():
    yield os.kill(os.getpid(), signal.SIGKILL)
path = Path(sys.argv[1])
write_file(path, killed()) if path.suffix else write_folder(path, killed(), re.compile(".*"), "README")
"""
KILLED_BETWEEN_RENAMES = """
import os, re, signal
from pathlib import Path
from threatres.tables.streams import write_folder
Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
write_folder(Path("feed"), [], re.compile(".*"), "README")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "files").mkdir()
    monkeypatch.chdir(folder)
    return folder


def errors(cli, commands, path):
    """The exit code and the last line of each command."""
    ran = {command: cli(*command.split(), path) for command in commands}
    return {command: (code, err.splitlines()[-1]) for command, (code, _, err) in ran.items()}


def test_every_command_says_the_same_of_a_file_that_it_cannot_read(workspace, cli, folder):
    commands = FILE_READERS + FOLDER_READERS
    assert errors(cli, commands, "gone.csv") == dict.fromkeys(commands, (1, "threatres: gone.csv: no such file"))
    (folder / "lists").mkdir()
    expected = (1, "threatres: lists: it is a folder; name a file")
    assert errors(cli, FILE_READERS, "lists") == dict.fromkeys(FILE_READERS, expected)


def test_a_forbidden_file_in_an_imported_folder_is_named(workspace, cli, folder, monkeypatch):
    (folder / "posts.json").write_text("[]")
    open_path = Path.open

    def forbidding(path, *arguments, **options):
        if path.name == "posts.json":
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", forbidding)
    assert "posts.json: permission denied" in cli("import", "ransomwatch", folder).err


def test_every_command_says_the_same_of_a_file_that_it_cannot_write(workspace, cli, folder, monkeypatch):
    load(workspace, "index", [claim("Norvale Freight")])
    resolve(workspace)
    (folder / "list.csv").write_text("name\nNorvale Freight\n")
    assert cli("watchlist", "import", "mine", "list.csv").code == 0
    assert "cannot write gone/feed: there is no folder" in cli("export", "--format", "misp", "-o", "gone/feed").err
    expected = (1, "threatres: cannot write gone/out.csv: there is no folder gone")
    assert errors(cli, WRITERS, "gone/out.csv") == dict.fromkeys(WRITERS, expected)

    # The tests may run as root, whom no mode forbids anything.
    (folder / "locked").mkdir()
    make_folder = os.mkdir

    def forbidding(path, *arguments):
        if Path(path).parent.name == "locked":
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
        make_folder(path, *arguments)

    monkeypatch.setattr(os, "mkdir", forbidding)
    expected = (1, "threatres: cannot write locked/out.csv: permission denied")
    assert errors(cli, WRITERS, "locked/out.csv") == dict.fromkeys(WRITERS, expected)


@pytest.mark.parametrize("name", ["monday.csv", "feed"])
def test_the_next_write_removes_what_a_killed_one_left(folder, name):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, name], check=False)
    assert killed.returncode == -signal.SIGKILL and len(list(folder.glob("*.part"))) == 1
    (folder / ".download.part").write_text("another program's")
    write_file(folder / "tuesday.csv", [b"whole"])
    assert sorted(path.name for path in folder.iterdir()) == [".download.part", "tuesday.csv"]


def test_the_next_write_puts_back_a_folder_that_a_killed_one_moved_aside(folder):
    write_folder(folder / "feed", [("README", BytesIO(b"earlier"))], re.compile(".*"), "README")
    killed = subprocess.run([sys.executable, "-c", KILLED_BETWEEN_RENAMES], check=False)
    assert killed.returncode == -signal.SIGKILL and not (folder / "feed").exists()
    write_file(folder / "tuesday.csv", [b"whole"])
    assert sorted(path.name for path in folder.iterdir()) == ["feed", "tuesday.csv"]
    assert (folder / "feed" / "README").read_text() == "earlier"


def test_a_write_that_is_still_running_keeps_its_draft(folder):
    def chunks():
        yield b"first "
        write_folder(folder / "feed", [("README", BytesIO(b"other"))], re.compile(".*"), "README")
        yield b"second"

    write_file(folder / "slow.csv", chunks())
    assert sorted(path.name for path in folder.iterdir()) == ["feed", "slow.csv"]
    assert (folder / "slow.csv").read_text() == "first second"


@pytest.mark.parametrize("command", ["screen", "dedupe -o out.csv"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("above", "row"),
    [
        ([], "Tarn, Inc.,DE,2020"),
        (["", "", "Our suppliers", ""], "Tarn, Inc.,DE,2020"),
        (["sep=,"], "Tarn, Inc.,DE,2020"),
        ([], "Tarn" * 60_000),
    ],
    ids=["plain", "title", "hint", "long cell"],
)
def test_a_faulty_row_is_named_by_its_line_in_the_file(cli, folder, command, line_end, above, row):
    header = "name,country,date"
    lines = [*above, header, '"Norvale', 'Freight",DE,2020', "", header, "Quill,FR,2021", row, "Orlop,FR,2021", ""]
    (folder / "list.csv").write_bytes(line_end.join(lines).encode())
    assert f"line {lines.index(row) + 1} (" in cli(*command.split(), "list.csv").err
