"""Loads files into the library without a Dagster run, as the dashboard does."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import payloads_of
from threatres.library.service.file_routing import files_by_source
from threatres.library.sources import countries
from threatres.model.access import OWNER
from threatres.store.database import Database
from threatres.workspace import Workspace

FilesBySource = Mapping[str, Sequence[Path]]


def with_countries(db: Database, files: FilesBySource) -> FilesBySource:
    """The list of countries is loaded along with the first files, so that documents can mention places."""
    if payloads_of(db, countries.SOURCE.name):
        return files
    return {**files, countries.SOURCE.name: [countries.installed_list()]}


def load_files(workspace: Workspace, paths: Iterable[Path]) -> list[str]:
    """Returns an error for each file that was refused. The others are loaded, and appear after a resolve."""
    errors = []
    with workspace.connect(OWNER) as db:
        for source, files in with_countries(db, files_by_source(paths)).items():
            loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
            loader.import_files(files)
            errors += loader.loaded.errors
    return errors
