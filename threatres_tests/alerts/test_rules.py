"""What counts as a repeat and as a respelling, with no store."""

import pytest

from threatres.alerts.rules.repeats import RecordFacts, repeats
from threatres.alerts.rules.respellings import respellings
from threatres.screening.model import read_supplier


def record(kind, reported="", breach="", actor="", source="a", seen="2025-01-10"):
    return RecordFacts(kind, source, "norvale", False, actor, breach or reported, bool(breach), reported, seen)


def post(reported, actor="nightjar", **facts):
    return record("claim", reported, actor=actor, **facts)


@pytest.mark.parametrize(
    ("told", "new", "is_repeat"),
    [
        (post("2024-03-01"), post("2024-03-30"), True),
        (post("2024-03-01"), post("2024-04-05"), False),
        (post("2024-03-01"), post("2024-03-01", "shrike"), False),
        (post("2024-03-01", ""), post("2024-03-01"), False),
        (post("2024-03-01"), post("2024-03-02", ""), True),
        (post("2024-03-01"), post("2024-03-20", ""), False),
        (post(""), post("2025-01-10"), False),
        (post("2025-01-08"), post(""), True),
        (post("2024-03-01"), post(""), False),
        (post("", seen="2024-01-01"), post(""), False),
        (post("2024"), post("2024-01-02"), False),
        (record("notice", "2024-03-01", "2024-03-01"), post("2024-03-01"), False),
        (record("press", "2024-03-01", actor="nightjar"), post("2024-03-01"), False),
        (post("2024-03-01"), record("notice", "2024-03-01"), False),
        (post("2024-03-01"), record("press", "2024-03-10"), True),
        (post("2024-03-01"), record("press", "2024-09-10"), False),
        (post("2025-01-08"), record("directory"), False),
        (record("notice", "2024-03-01", "2024-01-05"), record("notice", "2024-08-01", "2024-01-06"), True),
        (record("notice", "2024-03-01", "2024-01-05"), record("notice", "2024-03-01", "2023-06-01", source="b"), False),
        (record("notice", "2024-03-01", "2024-01-05"), record("notice", "2024-03-20", source="b"), True),
        (record("notice", "2024-03-01"), record("notice", "2024-03-20"), False),
        (record("press", breach="2024"), record("press", breach="2024", source="b"), False),
    ],
)
def test_what_plainly_repeats(told, new, is_repeat):
    assert repeats(new, told) is is_repeat


def test_a_repeat_does_not_keep_the_next_months_claim_quiet():
    assert not repeats(post("2024-04-20"), post("2024-03-25"), told_is_repeat=True)


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("Norvale Frieght", "Norvale Freight", True),
        ("Norvale Freight", "Norvale Freight Lines", True),
        ("Norvale Freight Services", "Norvale Freight", True),
        ("Norvale Freight Services", "Norvale Freight Lines", True),
        ("Norvale Freight", "Norvale Bakery", False),
        ("First National Bank of Orlop", "First National Bank of Tessaro", False),
    ],
)
def test_what_is_a_respelling(before, after, is_same):
    found = respellings({"old": read_supplier([before])}, {"new": read_supplier([after])})
    assert found == ({"old": "new"} if is_same else {})
