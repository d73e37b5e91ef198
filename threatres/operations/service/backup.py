"""One file with the whole store, its payloads and its settings."""

import os
import tomllib
import zlib
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import orjson

from threatres.collect.archive import REPLACE_LOCK, WRITE_LOCK, DamagedPayload
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.operations.model import BackupSummary, RestoreSummary
from threatres.operations.store import dump
from threatres.progress import say, steps
from threatres.store.database import exclusive, snapshot
from threatres.store.migrations import applied_migrations, refuse_newer
from threatres.tables.streams import draft_of
from threatres.workspace import Workspace

_MANIFEST, _SETTINGS = "manifest.json", "threatres.toml"


def backup(workspace: Workspace, path: Path) -> BackupSummary:
    """Write a consistent copy, even while the pipeline runs. A damaged payload is reported and left out."""
    if path.exists():
        raise Refusal(f"{path} exists; a backup never overwrites")
    damaged = []
    with draft_of(path) as draft:
        draft.touch(mode=0o600)
        with (
            workspace.connect() as db,
            exclusive(db, REPLACE_LOCK),
            snapshot(db),
            ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as bundle,
        ):
            tables, payloads = dump.own_tables(db), fetches.all_payloads(db)
            with steps("Backing up", 2) as done:
                for table in tables:
                    with bundle.open(f"tables/{table}", "w", force_zip64=True) as file:
                        dump.dump_table(db, table, file)
                done(f"{len(tables)} tables")
                for payload in payloads:
                    try:
                        bundle.writestr(f"payloads/{payload}", workspace.archive.packed(payload), ZIP_STORED)
                    except DamagedPayload as error:
                        damaged.append(str(error))
                done(f"{len(payloads) - len(damaged):,} payloads")
            if workspace.settings.file.exists():
                bundle.writestr(_SETTINGS, workspace.settings.file.read_bytes())
            migrations = sorted(applied_migrations(db))
            manifest = {"made_at": datetime.now(UTC), "migrations": migrations, "demo": workspace.is_demo}
            bundle.writestr(_MANIFEST, orjson.dumps(manifest))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
    return BackupSummary(file=str(path), tables=len(tables), payloads=len(payloads) - len(damaged), errors=damaged)


def restore(workspace: Workspace, path: Path, replace: bool = False) -> RestoreSummary:
    try:
        with ZipFile(path) as bundle, workspace.connect() as db, exclusive(db, "migrations"), exclusive(db, WRITE_LOCK):
            manifest = orjson.loads(bundle.read(_MANIFEST))
            refuse_newer(manifest["migrations"], str(path))
            if workspace.is_demo and not manifest["demo"]:
                raise Refusal("this is the demo's store, which the next demo erases; set another THREATRES_HOME")
            if not replace and (filled := dump.filled_tables(db)):
                raise Refusal(f"this store is not empty (it has {filled[0]}); use a new one, or --replace to erase it")
            if damaged := bundle.testzip():
                raise BadZipFile(f"{damaged} is damaged")
            payloads = [name.removeprefix("payloads/") for name in bundle.namelist() if name.startswith("payloads/")]
            old_payloads = set(fetches.all_payloads(db))
            # The archive cannot roll back, so it is written only once the tables have loaded.
            with steps("Restoring", 2) as done, db.transaction():
                dump.load_tables(db, manifest["migrations"], lambda table: bundle.open(f"tables/{table}"))
                done("tables")
                workspace.archive.restore(payloads, lambda payload: bundle.read(f"payloads/{payload}"))
                done(f"{len(payloads):,} payloads")
            # Delete the payloads of the erased store, since no later redaction could find them.
            workspace.archive.remove(old_payloads.difference(fetches.all_payloads(db)))
            if _SETTINGS in bundle.namelist():
                _restore_settings(workspace, bundle.read(_SETTINGS))
    except (BadZipFile, KeyError, EOFError, zlib.error, orjson.JSONDecodeError) as error:
        raise Refusal(f"{path} is not a whole threatres backup, so nothing was changed: {error}") from None
    return RestoreSummary(made_at=manifest["made_at"], payloads=len(payloads))


def _restore_settings(workspace: Workspace, saved: bytes) -> None:
    file = workspace.settings.file
    if file.exists() and file.read_bytes() == saved:
        return
    # The saved [storage] table describes the old machine, and would point this store at the old archive.
    if file.exists() or "storage" in tomllib.loads(saved.decode("utf-8-sig")):
        file = file.with_suffix(".restored.toml")
        say(f"The backup's settings are in {file}; copy what you need into threatres.toml")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.write_bytes(saved)
