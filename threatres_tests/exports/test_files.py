"""A file is written while the server still computes its rows. It must equal a download."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from threatres.exports import service, store
from threatres.exports.model import ExportFormat, ExportOptions
from threatres.incidents.model.filters import EventFilter, Sort
from threatres.model.access import OWNER, owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.exports.exported import exported

NAMES = ("Harrowgate Mills", "Brindle Weavers", "Quillon Clinic", "=Tarn Foundry", "Norvale at blog.onion/files")


@pytest.fixture
def marked(workspace, monkeypatch):
    monkeypatch.setattr(store, "_BATCH_SIZE", 2)
    load(workspace, "open", [claim(name) for name in NAMES])
    load(workspace, "closed", [claim("Brindle Weavers Ltd", domain="brindle.co.uk")], redistributable=False)
    secrets = [claim("Harrowgate Mills Ltd", country="GB"), claim("Quillon Clinic", "2021-06-01", "kestrel")]
    load(workspace, "partner", secrets, tlp=Tlp.AMBER, reliability="A")
    resolve(workspace)
    return workspace


def write(workspace, path, form="csv", reader=OWNER, **wanted):
    return service.export_to_path(workspace, reader, ExportFormat(form), EventFilter(**wanted), ExportOptions(), path)


@pytest.mark.parametrize("clearance", [Tlp.RED, Tlp.GREEN])
def test_a_file_equals_a_download(marked, tmp_path, clearance):
    for form in ("csv", "json", "parquet", "stix"):
        for sort in (Sort.RELEVANCE, Sort.VICTIM):
            write(marked, tmp_path / "out", form, owner_at(clearance), sort=sort)
            assert (tmp_path / "out").read_bytes() == exported(marked, form, clearance=clearance, sort=sort)


def test_a_file_shows_one_state_of_the_store(marked, tmp_path, monkeypatch):
    before, write_file = exported(marked, "json"), service.write_file

    def write_after_a_resolve(path, chunks):
        load(marked, "late", [claim(f"{name} Inc") for name in NAMES])
        resolve(marked)
        write_file(path, chunks)

    monkeypatch.setattr(service, "write_file", write_after_a_resolve)
    write(marked, tmp_path / "out", "json")
    assert (tmp_path / "out").read_bytes() == before


def test_a_failure_part_way_is_reported_as_itself(marked, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(service.Scrubber, "scrub_events", fail)
    with pytest.raises(Refusal, match="disk full"):
        write(marked, tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists() and gc.isenabled()


def test_a_pipe_holds_no_transaction(marked, db, tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    write_file, in_transaction = service.write_file, []

    def look_and_write(path, chunks):
        query = "select count(xact_start) from pg_stat_activity where datname = current_database()"
        in_transaction.append(value(db, f"{query} and backend_type = 'client backend' and pid <> pg_backend_pid()"))
        write_file(path, chunks)

    monkeypatch.setattr(service, "write_file", look_and_write)
    with ThreadPoolExecutor(1) as thread:
        written = thread.submit(write, marked, pipe)
        assert pipe.read_bytes() == exported(marked, "csv")
    assert (written.result().events, in_transaction) == (6, [0])
