"""The inbox: files dropped in `inbox/<source>/`, which are moved aside once they have been read."""

import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from stat import S_ISDIR

from threatres.workspace import Workspace

# Hidden files, an office program's locks, unfinished downloads, and readme, licence and checksum files.
_NOT_DATA = re.compile(
    r"^(\.|~\$|__MACOSX$|readme(\.|$)|thumbs\.db$|desktop\.ini$)|(^|[._-])licen[cs]e(\.txt|\.md)?$"
    r"|\.(part|partial|filepart|crdownload|download|tmp|md5|sha1|sha256)$",
    re.IGNORECASE,
)


def data_files(folder: Path) -> list[Path]:
    """The files and folders within a folder, except those that cannot be data."""
    return sorted(path for path in folder.iterdir() if not _NOT_DATA.search(path.name))


def files_under(path: Path) -> list[Path]:
    """A file itself, or the data files in a folder and below it."""
    # Unlike `is_dir`, `stat` raises an error for a path that does not exist.
    if not S_ISDIR(path.stat().st_mode):
        return [path]
    return [file for child in data_files(path) for file in files_under(child)]


def waiting_files(workspace: Workspace) -> dict[str, Path]:
    """Each file in the inbox that is not empty, by a fingerprint that changes with it and does not show its name."""
    folders = filter(Path.is_dir, data_files(workspace.settings.folder("inbox")))
    # A link could lead to any file that this user can read.
    files = [path for folder in folders for path in data_files(folder) if path.is_file() and not path.is_symlink()]
    return {
        sha256(repr((path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode()).hexdigest(): path
        for path in files
        if (stat := path.stat()).st_size
    }


def move_out_of_inbox(path: Path, errors: Sequence[str]) -> None:
    """Move a file to `done`, or to `refused` with the reason beside it. Nothing is overwritten."""
    folder = path.parent / ("refused" if errors else "done")
    folder.mkdir(exist_ok=True)
    names = (folder / (f"{number}-{path.name}" if number > 1 else path.name) for number in count(1))
    target = path.rename(next(name for name in names if not name.exists()))
    if errors:
        target.with_name(f"{target.name}.reason.txt").write_text("\n".join(errors) + "\n", "utf-8", "replace")
