"""Replies that are stored as differences: their bytes, backups, the audit and redaction."""

import gzip
import json
import signal
import subprocess
import sys
from hashlib import sha256
from uuid import uuid4

import pytest

from threatres.collect import archive as archive_module
from threatres.collect.archive import Archive, DamagedPayload
from threatres.model.decisions import Decider
from threatres.operations.service.backup import backup, restore
from threatres.operations.service.redaction import redact
from threatres.resolution.service.audit import audit_lineage
from threatres.settings import Settings
from threatres.store.database import value
from threatres.workspace import Workspace

PERSON = "Quibble Vandersnoot"
KILLED_WHILE_STORING = """
import os, signal, sys
from threatres.collect.archive import Archive
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
Archive(sys.argv[1]).put(sys.argv[2].encode())
"""


def listing(*added):
    """A list that is large enough to be worth a difference, with these names at its end."""
    names = [*(sha256(bytes(number)).hexdigest() for number in range(150)), *added]
    return json.dumps([{"post_title": name, "group_name": "n", "discovered": "2024-03-01"} for name in names]).encode()


def is_difference(archive, payload):
    return gzip.decompress(archive.path(payload).read_bytes()).startswith(b"threatres difference")


def put_series(archive, versions):
    payloads = [None]
    for data in versions:
        payloads.append(archive.put(data, like=payloads[-1]))
    return payloads[1:]


@pytest.fixture(params=["folder", "object store"])
def archive(request, tmp_path):
    return Archive(str(tmp_path) if request.param == "folder" else f"memory://{uuid4().hex}")


def test_differences_keep_exact_bytes_and_a_bounded_number_share_a_base(archive, monkeypatch):
    monkeypatch.setattr(archive_module, "MAX_DEPENDENTS", 3)
    versions = [listing(*"abcdefghi"[:count]) for count in range(9)]
    payloads = put_series(archive, versions)
    assert payloads == [sha256(data).hexdigest() for data in versions]
    assert (list(map(archive.get, payloads)), archive.stored()) == (versions, set(payloads))
    assert [is_difference(archive, payload) for payload in payloads] == [False, True, True, True] * 2 + [False]
    assert archive.path(payloads[1]).stat().st_size < archive.path(payloads[0]).stat().st_size / 20


def test_unlike_bytes_stay_whole_even_if_they_start_like_a_difference(archive):
    base = archive.put(listing())
    unlike = f"threatres difference from {base}\n".encode() + b"".join(sha256(b"%d" % n).digest() for n in range(300))
    assert gzip.decompress(archive.path(payload := archive.put(unlike, like=base)).read_bytes()) == unlike
    assert archive.get(payload) == unlike


def test_a_lost_base_is_named_and_the_same_bytes_mend_it(archive):
    base, dependent = put_series(archive, [listing(), listing("a")])
    archive.path(base).unlink()
    with pytest.raises(DamagedPayload, match=f"{base} is missing"):
        archive.get(dependent)
    later = archive.put(listing("a", "b"), like=dependent)
    assert archive.get(later) == listing("a", "b")
    archive.put(listing(), like=later)
    assert archive.get(dependent) == listing("a")


@pytest.mark.parametrize("edited", [listing("x"), None], ids=["edited", "discarded"])
def test_replacing_a_base_keeps_its_dependents_readable_and_small(archive, edited):
    versions = [listing(PERSON), listing("a"), listing("a", "b"), listing("a", "b", "c")]
    base, *dependents = put_series(archive, versions)
    archive.replace(base, edited)
    assert list(map(archive.get, [base, *dependents])) == [edited or b"", *versions[1:]]
    assert [is_difference(archive, payload) for payload in dependents] == [bool(edited), True, True]


def test_a_redaction_removes_the_copy_that_a_killed_write_left(tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_STORING, tmp_path, PERSON], check=False)
    assert killed.returncode == -signal.SIGKILL and any(path.is_file() for path in tmp_path.rglob("*"))
    archive = Archive(str(tmp_path))
    archive.replace(payload := archive.put(PERSON.encode()), None)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [f"{payload}.gz"]


def test_removing_a_base_keeps_its_dependents(archive):
    base, kept, removed = put_series(archive, [listing(), listing("a"), listing("b")])
    archive.remove([base, removed])
    assert (archive.stored(), archive.get(kept)) == ({kept}, listing("a"))


@pytest.mark.parametrize("first_with_name", [0, 1], ids=["in the base", "in a difference"])
def test_a_redacted_value_survives_in_no_base_or_difference(poll, loopback, workspace, db, first_with_name):
    versions = [listing(*[PERSON] * (count >= first_with_name), *"abc"[:count]) for count in range(4)]
    loopback.route("/", *versions)
    for _ in versions[:-1]:
        poll("ransomwatch")
    record = value(db, "select record_id from observations where fields ->> 'name' = %s", [PERSON])
    redact(workspace, record, ["name"], Decider("ada", "a person"))
    poll("ransomwatch")

    archive, payloads = workspace.archive, [sha256(data).hexdigest() for data in versions]
    assert [is_difference(archive, payload) for payload in payloads] == [False, True, True, True]
    for payload, data in zip(payloads, versions, strict=True):
        assert archive.get(payload) == data.replace(PERSON.encode(), f"[redacted {record}]".encode())
    files = [path for path in workspace.settings.folder("archive").rglob("*") if path.is_file()]
    stored = [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files]
    assert not any(b"Vandersnoot" in content for content in stored)
    assert audit_lineage(workspace, rehash=True).broken == []


def test_a_backup_keeps_differences_and_restores_over_a_redacted_store(
    poll, loopback, workspace, db, tmp_path, cli, new_database
):
    versions = [listing(PERSON, *"abc"[:count]) for count in range(4)]
    loopback.route("/", *versions)
    for _ in versions[:-1]:
        poll("ransomwatch")
    payloads = [sha256(data).hexdigest() for data in versions[:-1]]
    assert cli("payload", workspace.archive.path(payloads[1])).out.encode() == versions[1]
    assert backup(workspace, tmp_path / "backup").errors == []

    poll("ransomwatch")
    record = value(db, "select record_id from observations where fields ->> 'name' = %s", [PERSON])
    redact(workspace, record, ["name"], Decider("ada", "a person"))
    for target in (workspace, Workspace(Settings(home=tmp_path / "other", database_url=new_database()))):
        restore(target, tmp_path / "backup", replace=True)
        assert (target.archive.stored(), list(map(target.archive.get, payloads))) == (set(payloads), versions[:-1])
        assert [is_difference(target.archive, payload) for payload in payloads] == [False, True, True]
        # The restored base still knows its dependents.
        target.archive.replace(payloads[0], None)
        assert target.archive.get(payloads[2]) == versions[2]


def test_the_audit_reports_a_corrupt_difference(poll, loopback, workspace):
    loopback.route("/", listing(), listing("a"))
    poll("ransomwatch"), poll("ransomwatch")
    path = workspace.archive.path(payload := sha256(listing("a")).hexdigest())
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())[:-9]))
    assert [violation.examples for violation in audit_lineage(workspace, rehash=True).broken] == [[payload]]
