"""Seeded fuzzing of every parser and the normaliser. Set FUZZ_EXAMPLES for a longer, unseeded run."""

import json
import os
from contextlib import suppress
from datetime import datetime
from typing import get_args

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from threatres.collect.store.versions import canonical
from threatres.demo.catalogues import invent
from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.errors import BadPayload
from threatres.model.records import IncidentKind, Report
from threatres.model.rules import Rules
from threatres.normalize.dates import parse_date
from threatres.normalize.intervals import interval
from threatres.sources.registry import built_in
from threatres.tables.reader import read_table

_LONG = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzz = settings(
    max_examples=_LONG or 100,
    derandomize=not _LONG,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
SAMPLES = {source: data for source, _, data in invent(120, datetime(2025, 1, 1)).files()}
PIECES = [
    *(
        "Norvale",
        "Inc",
        "The",
        "d/b/a",
        "on behalf of",
        "www.",
        ".com",
        "http://",
        "&amp;",
        "&#0;",
        "Ã¼",
        "東京",
        "Part",
    ),
    *("2021", "02", "31", "Feb", "T00:00", "99", "1e999", "²", "٣", "nan", "\x00", "\ud800", "\n", "\u00a0"),
    *' *?()[]<>\\/-:,.;"|%$+',
]
text = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
    max_leaves=3,
)


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, len(data)))
    insert = draw(st.binary(max_size=6) | text.map(lambda piece: piece.encode(errors="surrogatepass")))
    return data[:start] + insert + data[start + draw(st.sampled_from([0, 1, 9, len(data)])) :]


def parse_and_key(source, data):
    """Anything but BadPayload, or records that cannot be stored, is a fault."""
    records = built_in()[source].parse(data).records
    assert all(b"\\u0000" not in canonical(record.fields).replace(b"\\\\", b"") for record in records)
    return records


@pytest.mark.parametrize("source", SAMPLES)
@fuzz
@given(st.data())
def test_damaged_bytes_are_read_or_refused(source, drawn):
    with suppress(BadPayload):
        parse_and_key(source, drawn.draw(damaged(SAMPLES[source])))


@pytest.mark.parametrize("source", ["ransomware_live", "ransomfeed", "cyberwatch", "hibp"])
@fuzz
@given(st.data())
def test_one_strange_value_costs_no_other_row(source, drawn):
    rows = json.loads(SAMPLES[source])[:5]
    rows[2][drawn.draw(st.sampled_from(sorted(rows[2])))] = drawn.draw(values)
    assert len(parse_and_key(source, json.dumps(rows).encode())) >= len(rows) - 1


@fuzz
@given(st.binary(max_size=60) | text.map(lambda piece: piece.encode(errors="surrogatepass")))
def test_the_table_reader_reads_or_refuses(data):
    with suppress(BadPayload):
        table = read_table(data)
        assert all(len(row) >= len(table.header) for row in table.rows)


@fuzz
@given(text)
def test_a_date_is_possible_or_empty(stated):
    iso = parse_date(stated)
    assert bool(interval(iso)) == bool(iso)


COMPARED_TEXTS = ("name", "domain", "actor", "country", "region", "sector", "occurred", "discovered", "reported")
kinds = st.sampled_from(get_args(IncidentKind))


@fuzz
@given(st.lists(st.fixed_dictionaries({"kind": kinds} | dict.fromkeys(COMPARED_TEXTS, text)), max_size=4))
def test_any_text_is_placed_or_skipped(rows):
    reports = [Report(str(number), "invented", **row) for number, row in enumerate(rows + rows)]
    resolution = resolve_reports(reports, Rules())
    placed = [node for members in resolution.events.clusters for node in members]
    assert sorted([*placed, *resolution.skipped]) == list(range(len(reports)))
