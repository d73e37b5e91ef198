import gzip
import io
import json
import struct
import tracemalloc
import zipfile

import pytest

from threatres.model.errors import BadPayload
from threatres.tables.reader import read_table
from threatres.tables.unpack import archive_members, read_xml
from threatres_tests.tables.files import as_tar, as_xlsx, as_zip

ZEROS = bytes(40 * 2**20)


def edited_workbook(**parts):
    book = zipfile.ZipFile(io.BytesIO(as_xlsx(List=[["name"], ["Norvale"]])))
    members = {name: book.read(name) for name in book.namelist()}
    paths = {"sheet": "xl/worksheets/sheet1.xml", "strings": "xl/sharedStrings.xml"}
    return as_zip(members | {paths[part]: members[paths[part]].replace(*edit) for part, edit in parts.items()})


def understated(data):
    """A zip whose one member claims to hold ten bytes."""
    return data.replace(struct.pack("<I", len(ZEROS)), struct.pack("<I", 10))


REPEATS = b"".join(b'<row r="%d"><c r="A%d" t="s"><v>1</v></c></row>' % (n, n) for n in range(3, 6000))
PAST_A_LIMIT = {
    "gzip": (lambda: gzip.compress(ZEROS, 1), "100 times its size"),
    "tar": (lambda: as_tar({"a.csv": ZEROS}), "100 times its size"),
    "zip": (lambda: as_zip({"a.csv": ZEROS}), "100 times its size"),
    "zip that lies": (lambda: understated(as_zip({"a.csv": ZEROS})), "100 times its size"),
    "zip with bzip2": (lambda: as_zip({"a.csv": b"a"}, zipfile.ZIP_BZIP2), "other than deflate"),
    "far cell": (lambda: edited_workbook(sheet=(b'<c r="A2"', b'<c r="XFD1048576"')), "20,000,000 cells"),
    "repeated string": (
        lambda: edited_workbook(sheet=(b"</sheetData>", REPEATS + b"</sheetData>"), strings=(b"Norvale", b"N" * 10**5)),
        "text is larger",
    ),
    "nested JSON": (lambda: b"[" * 100_000, "nested deeper"),
    "sparse JSON": (lambda: json.dumps([{f"k{n}": 1} for n in range(5000)]).encode(), "2,000 columns"),
    "rows": (lambda: b"a\n" * 5_000_001, "5,000,000 rows"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_before_it_takes_memory(case):
    make, limit = PAST_A_LIMIT[case]
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(BadPayload, match=limit):
            read_table(data)
        assert tracemalloc.get_traced_memory()[1] < 24 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "bbbb">]><a>&b;</a>', "entities"),
        ("<a>" * 101 + "</a>" * 101, "100 levels"),
        ("<a>" + "<b/>" * 2_000_001 + "</a>", "2,000,000 elements"),
        ("<a><b>", "truncated"),
    ],
    ids=["entities", "depth", "elements", "truncated"],
)
def test_xml_has_limits_too(text, cause):
    with pytest.raises(BadPayload, match=cause):
        read_xml(text)


def test_only_the_wanted_regular_members_of_an_archive_are_read():
    members = {"a/one.json": b"1", "README": b"text", "a/link.json": "one.json"}
    assert archive_members(as_tar(members), lambda path: path.endswith(".json")) == {"a/one.json": b"1"}
    assert archive_members(b"name\nNorvale") is None
    with pytest.raises(BadPayload, match="limit of 1 MB"):
        archive_members(as_zip({"a": bytes(2**20), "b": b"1"}), limit=2**20)


def test_a_tar_cut_between_members_is_refused():
    with pytest.raises(BadPayload, match="truncated"):
        archive_members(as_tar({"a": b"1", "b": b"2"}, "w")[:1024])
