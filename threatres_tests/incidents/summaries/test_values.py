"""Each value is chosen once, by reliability and by agreement, so that one stray record cannot move it."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threatres.incidents.rules.confidence import BANDS, MirrorCounts
from threatres.incidents.summaries.victims import Lookups, summarise_victim
from threatres.incidents.summaries.votes import WEIGHTS, RatedRecord, by_trust
from threatres.model.records import Report
from threatres.normalize.markup import without_markup
from threatres.normalize.reports import normalize
from threatres.normalize.totals import described_total

# A source is named by its kind and grade, with anything after them, as in `press B 2`.
LOOKUPS = Lookups(MirrorCounts().mirrors({"claim C copy": ["claim C"]}), {}, {}, date(2025, 1, 1).toordinal())


def record(source, name="Norvale Freight", bulk=False, **fields):
    kind, grade = source.split()[:2]
    report = Report("", source, kind, name, **fields)
    return RatedRecord(report, normalize(report), WEIGHTS[grade], 0, bulk)


def victim(*events):
    placed = [[each._replace(position=place) for place, each in enumerate(records)] for records in events]
    return summarise_victim(list(map(by_trust, placed)), LOOKUPS)


def incident(*records):
    return victim(records).events[0].row


def filing(state, occurred="", reported="2024-06-01", **fields):
    return record(f"notice A {state}", occurred=occurred, reported=reported, **fields)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        # One filing swaps day and month, one mistypes the year, and one is dated after its own report.
        ([filing(1, "2024-04-05"), filing(2, "2024-05-04"), filing(3, "2024-05-04")], ("2024-05-04", "breach")),
        ([filing(1, "2021-03-24"), filing(2, "2024-03-24")], ("2024-03-24", "breach")),
        ([filing(1, "2024-01-01"), filing(2, "2024-03-24")], ("2024-03-24", "breach")),
        ([filing(1, "2024-01-01"), filing(2, "2024-01-01"), filing(3, "2024-03-24")], ("2024-01-01", "breach")),
        ([filing(1, "2037-05-01")], ("2024-06-01", "notice")),
        ([filing(1, "2001-01-01")], ("2024-06-01", "notice")),
        ([record("press B", occurred="2037-05-01")], (None, None)),
        ([record("directory D", occurred="2024-03"), filing(1, "2024-04-29")], ("2024-04-29", "breach")),
        ([record("press B", occurred="2024-04"), record("press C", occurred="2024-04-29")], ("2024-04-29", "breach")),
        ([record("press B", occurred="2024"), filing(1)], ("2024-06-01", "notice")),
        ([record("press F", occurred="2024-01-02"), filing(1, "2024-02-03")], ("2024-02-03", "breach")),
        ([record("press F", occurred="2021-01-02"), filing(1)], ("2024-06-01", "notice")),
        (
            [record("claim F", reported="2024-01-02"), record("claim C", reported="2024-01-09")],
            ("2024-01-09", "posting"),
        ),
        ([record("claim C", reported="2024-01-09"), filing(1, "2024-03-01")], ("2024-01-09", "posting")),
        ([record("claim C", reported="2024-01-09", bulk=True)], ("2024-01-09", "upper_bound")),
        ([record("claim C", reported="2024-01-09", occurred="2023-05-06", bulk=True)], ("2023-05-06", "posting")),
        ([record("directory D", reported="2024-01-09")], ("2024-01-09", "upper_bound")),
    ],
)
def test_date(records, expected):
    chosen = incident(*records)
    assert (chosen.stated_date, chosen.date_meaning) == expected


def test_a_crawl_time_is_not_an_occurrence():
    crawled = record("claim B", occurred="2024-01-09T10:11:12", reported="2024-01-09T10:11:12")
    assert list(victim([crawled]).events[0].entity.stated_by) == ["reported"]


def test_reliability_and_agreement_choose_the_country():
    def country(*stated):
        return incident(*(record(source, country=code) for source, code in stated)).country

    assert country(("press F", "FR"), ("press F 2", "FR"), ("notice A", "US")) == "US"
    assert country(("press C", "FR"), ("press C 2", "DE"), ("press C 3", "DE")) == "DE"
    assert country(("press C", "FR"), ("claim C", "DE"), ("claim C copy", "DE")) == "FR"


def test_an_incident_takes_what_it_lacks_from_its_victim_and_says_so():
    stated, bare = victim([filing(1, sector="Health Care")], [record("claim C", domain="norvale.co.uk")]).events
    assert (stated.row.sector, stated.row.country, stated.row.inferred) == ("Healthcare", "GB", ["country"])
    assert (bare.row.sector, bare.row.inferred) == ("Healthcare", ["country", "sector"])
    assert incident(record("claim C", domain="norvale.io")).country is None


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([filing(1, affected=1000), filing(1, reported="2024-07-01", affected=700)], "700 people"),
        ([filing(1, affected=90_000), filing(2, reported="2024-07-01", affected=700)], "90,000 people"),
        ([filing(1, affected=700), filing(2, name="Norvale on behalf of Quillon", affected=900)], "700 people"),
        ([filing(1, affected=12_000), record("press B", affected=500_000)], "12,000 people (disputed)"),
        ([filing(1, affected=12_000), record("press B", affected=5_000_000)], "5,000,000"),
        ([filing(1, affected=2 * 10**9, residents=900)], "2,000,000,000 people (disputed)"),
        ([filing(1, affected=900), record("press B", affected=50_000), record("press C", affected=51_000)], "50,000"),
        ([filing(1, affected=900), record("directory B", affected=50_000, affected_unit="users")], "50,000 accounts"),
        ([filing(1, residents=30), filing(1, residents=50), filing(2, residents=7)], "at least 57 people"),
        ([filing(1, residents=3000), filing(2, affected=65)], "at least 3,000 people"),
        ([filing(1, affected=501)], "at least 501 people"),
        (
            [filing(1, residents=30), record("press C", description="It affects 2.2 million users.")],
            "2,200,000 accounts",
        ),
        ([record("directory D", affected=10**9), record("directory B", affected=40_000)], "40,000 rows"),
        ([record("claim C", description="We stole the data of 2 million customers.")], ""),
    ],
)
def test_affected(records, expected):
    assert incident(*records).affected_in_words == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Norvale notifies nearly 209,000 current and former students.", (209_000, "people")),
        ("A thief leaks 1.5M user records.", (1_500_000, "accounts")),
        ("Norvale, which serves over 3 million customers, discloses a breach.", None),
        ("Norvale has been breached. The firm counts on 5,000 employees.", None),
        ("The breach affects 900 patients and 4,000 employees.", None),
        ("The 2019 customer breach cost $5 million.", None),
        ("A broker sells 34 million user records stolen from seventeen companies.", None),
    ],
)
def test_a_total_is_read_from_prose_only_when_it_is_unmistakable(text, expected):
    assert described_total(text) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Norvlae Grill, Inc.", "Norvale Grill, Inc.", "NORVALE GRILL", "Norvale Grill"], "Norvale Grill"),
        (["https://www.norvale.com/", "Nor*****", "Norvale refuses to answer our letters"], "norvale.com"),
        (["Norvale Freight https://norvale.example/a"], "Norvale Freight"),
        (["https://www.norvale.com/, https://quillon.com"], "norvale.com"),
        (["Norvale Group, Inc.", "Norvale Group"], "Norvale Group"),
        (["Ville de Norvale", "City of Norvale"], "City of Norvale"),
        (["Norvale (Quillon Dental)", "norvale.com", "norvale"], "Norvale"),
        (["NorvaleFreightHoldingsInc"], "Norvale Freight Holdings Inc"),
        (["Norvale &amp; Sons"], "Norvale & Sons"),
        (["Norvale Health System, Norvale North Hospital, Norvale South Hospital, Quillon"], "Norvale Health System"),
    ],
)
def test_title(names, expected):
    for ordered in (names, names[::-1]):
        assert victim([filing(state, name=name) for state, name in enumerate(ordered)]).entity.title == expected


def test_type():
    claimed, hacked = record("claim C"), filing(1, cause="Hacking/IT Incident")
    assert incident(hacked, claimed).incident_type == "ransomware"
    assert incident(hacked, record("claim F")).incident_type == "hacking"
    assert (
        incident(claimed, record("press C", description="They hacked it, and did not encrypt.")).incident_type
        == "hacking"
    )
    assert incident(filing(1, cause="Theft"), record("press C", cause="Malware")).incident_type == "lost_or_stolen"
    dump = incident(record("directory D"))
    assert (dump.incident_type, dump.inferred) == ("hacking", ["incident_type"])


def test_an_actor_has_one_key_and_a_readable_name():
    def actor(text):
        chosen = incident(record("claim C", actor=text))
        return chosen.actor, chosen.actor_name

    assert actor("lockbit3") == actor("LockBit 2.0") == ("lockbit", "LockBit")
    assert actor("Grey Moth (a.k.a. Dusk)") == ("greymoth", "Grey Moth")
    assert actor("nightjar") == ("nightjar", "Nightjar")


RECORDS = st.builds(
    record,
    st.sampled_from(
        ["claim C", "claim C copy", "claim B", "notice A", "notice A 2", "press B", "press F", "directory D"]
    ),
    st.sampled_from(["Norvale Freight", "Nor**** F******"]),
    reported=st.sampled_from(["", "2024-03-01", "2024-03-01T10:11:12", "2024-03-02T09:00:00"]),
    description=st.sampled_from(["", "A text that is long enough to be a copy.", "Another text that is long enough."]),
)


@given(st.lists(RECORDS, min_size=1, max_size=6), RECORDS)
def test_adding_a_record_never_lowers_confidence(records, added):
    before, after = incident(*records), incident(*records, added)
    assert BANDS.index(after.confidence) >= BANDS.index(before.confidence)
    assert after.independent_sources >= before.independent_sources
    assert "notice" not in after.kinds or after.confidence != "low"


def test_mirrors_are_found_from_exact_counts():
    counts = MirrorCounts()
    pair = [record(source, reported="2024-03-01T10:11:12").report for source in ("claim C 1", "claim C 2")]
    for _ in range(19):
        counts.add(pair)
    assert counts.mirrors({}) == {}
    counts.add(pair)
    assert counts.mirrors({}) == {"claim C 1": {"claim C 2"}, "claim C 2": {"claim C 1"}}


def test_markup_is_shown_as_text():
    described = 'In May, <a href="https://example.com" target="_blank">Norvale &amp; Co</a> <www.norvale.com> was hit.'
    assert without_markup(described) == "In May, Norvale & Co <www.norvale.com> was hit."


@pytest.mark.parametrize(
    ("claimed", "filed", "expected"),
    [
        (["2024-03-05", "2024-03-01T23:00:00"], ["2024-03-20", "2024-03-11"], 10),
        (["2024-03-01"], ["2024-03-01"], 0),
        (["2024-03-04"], ["2024-03-01"], -3),
        (["2024-02", "2024-03-01"], ["2024-03", "2024-03-11"], 10),
        (["2024-03"], ["2024-03-11"], None),
        (["2024-03-01"], [], None),
    ],
)
def test_the_days_to_a_filing_are_between_the_first_exact_days(claimed, filed, expected):
    claims = [record("claim C", reported=day) for day in claimed]
    assert incident(*claims, *(filing(1, reported=day) for day in filed)).days_to_filing == expected


def test_a_claim_that_may_be_older_than_its_date_has_no_days_to_a_filing():
    assert incident(record("claim C", reported="2024-03-01", bulk=True), filing(1)).days_to_filing is None
