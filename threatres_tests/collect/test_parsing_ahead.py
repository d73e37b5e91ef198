"""Files that another process parses give what they give when parsed in turn."""

import os
from datetime import datetime

from threatres.collect.service import files
from threatres.demo.catalogues import invent
from threatres.demo.service import write_files
from threatres.store.database import column

STORED = "select record_id::text || fields::text from observations order by seq"


def test_an_import_with_a_bad_file_among_good_ones(tmp_path, cli, db, monkeypatch):
    written = write_files(invent(300, datetime(2025, 1, 1)), folder := tmp_path / "files")
    (folder / "hibp/page.json").write_text("<html>Not found</html>")
    parsed_here, parse_file = [], files.parse_file
    with monkeypatch.context() as patched:
        patched.setattr(files, "LEAST_BYTES_AHEAD", 1)
        patched.setattr(files, "parse_file", lambda file: parsed_here.append(file) or parse_file(file))
        ahead = cli("import", folder)
    stored = column(db, STORED)
    assert len(written) > len(parsed_here) == 1 and len(stored) > 290

    in_turn = cli("import", folder)
    assert column(db, STORED) == stored
    assert ahead.code == in_turn.code == 1
    assert "page.json" in ahead.err and ahead.err.splitlines()[-1] == in_turn.err.splitlines()[-1]


def test_an_import_goes_on_when_the_other_process_has_died(tmp_path, cli, db, monkeypatch):
    write_files(invent(100, datetime(2025, 1, 1)), folder := tmp_path / "files")
    (process := files.helper_process()).submit(os._exit, 1)
    monkeypatch.setattr(files, "LEAST_BYTES_AHEAD", 1)
    monkeypatch.setattr(files, "helper_process", lambda: process)
    assert cli("import", folder).code == 0
    assert len(column(db, STORED)) > 90
