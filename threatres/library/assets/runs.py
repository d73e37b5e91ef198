"""The Dagster runs that `library add` starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import dagster as dg

from threatres.collect.store.fetches import payloads_of
from threatres.library.sources import countries
from threatres.model.groups import LIBRARY
from threatres.orchestration.pipeline import import_files
from threatres.orchestration.runner import RunOutcome, materialize
from threatres.workspace import Workspace


def add_to_library(workspace: Workspace, files: Mapping[str, Sequence[Path]]) -> RunOutcome:
    """Load the files, and resolve only the library. A file that fails does not stop the others."""
    with workspace.connect() as db:
        if not payloads_of(db, countries.SOURCE.name):
            files = {**files, countries.SOURCE.name: [countries.installed_list()]}
    return import_files(workspace, files) | materialize(workspace, "resolve_library", dg.AssetSelection.groups(LIBRARY))
