"""The Dagster runs that `library add` starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import dagster as dg

from threatres.library.service.adding import with_countries
from threatres.model.groups import LIBRARY
from threatres.orchestration.pipeline import import_files
from threatres.orchestration.runner import RunOutcome, materialize
from threatres.workspace import Workspace


def add_to_library(workspace: Workspace, files: Mapping[str, Sequence[Path]]) -> RunOutcome:
    """Load the files, and resolve only the library. A file that fails does not stop the others."""
    with workspace.connect() as db:
        files = with_countries(db, files)
    return import_files(workspace, files) | materialize(workspace, "resolve_library", dg.AssetSelection.groups(LIBRARY))
