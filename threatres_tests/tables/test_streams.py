"""Replacing a folder of exported files."""

import re
from io import BytesIO
from pathlib import Path

import pytest

from threatres.model.errors import Refusal
from threatres.tables.streams import write_folder


def test_the_old_folder_stays_if_the_new_one_cannot_take_its_place(tmp_path, monkeypatch):
    def write(content):
        write_folder(tmp_path / "feed", [("manifest.json", BytesIO(content))], re.compile(r".*"), "manifest.json")

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    write(b"first")
    write(b"second")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(Refusal, match="permission denied"):
        write(b"third")
    assert [path.name for path in tmp_path.iterdir()] == ["feed"]
    assert (tmp_path / "feed/manifest.json").read_bytes() == b"second"
