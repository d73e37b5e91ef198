from zoneinfo import ZoneInfo

import pytest

from threatres.model.errors import BadPayload
from threatres.normalize.dates import last_date, parse_date, read_dates
from threatres.sources.cells import count


@pytest.mark.parametrize(
    ("iso", "spellings"),
    [
        ("2021-03-04", ["3/4/21", "03/04/2021 12:00:00 AM", "2021 Mar 04", "4-Mar-21", "March 4th, 2021\xa0"]),
        ("2021-03-04", ["2021/03/04", "20210304", "44259", "2021-03-04T00:00:00.000", "3/4/2021 - 5/6/2021"]),
        ("2021-03-04", ["Between 03/04/2021 and 05/06/2021", "2021-03-04, 2021-05-06", "Thursday, 4 March 2021"]),
        ("2021-03-04T13:05:06", ["3/4/2021 1:05:06 PM", "Thu, 04 Mar 2021 14:05:06 CET", "1614863106"]),
        ("2021-03-04T13:05:06", ["2021-03-04 13:05:06.123456", "2021-03-04T08:05:06-05:00"]),
        ("2021-03", ["2021-03", "Mar 2021", "Mar-21", "03/2021", "During March 2021"]),
        ("2021", ["2021", "2,021", "2021.0", "2021-2022", "Between March and May 2021"]),
        ("", ["n/a", "04/18", "3/29/20181", "02/30/2021", "prior to May 2021", "138", "9" * 400, "0001-01-01"]),
    ],
)
def test_dates_keep_their_precision(iso, spellings):
    assert {text: parse_date(text) for text in spellings} == dict.fromkeys(spellings, iso)


def test_local_time_becomes_utc():
    assert parse_date("2021-07-01 01:30:00", zone=ZoneInfo("Europe/Rome")) == "2021-06-30T23:30:00"


def test_a_range_has_a_last_date():
    assert [last_date(text) for text in ("1/2/2021, 3/4/2021, 2/2/2021", "1/2/2021")] == ["2021-03-04", ""]


@pytest.mark.parametrize(
    ("others", "declared", "iso"),
    [
        (["13/02/2024"], None, "2024-02-01"),
        (["02/13/2024"], None, "2024-01-02"),
        (["13/02/2024"], False, "2024-02-01"),
        (["2024-05-13"], True, "2024-02-01"),
        (["13/02/2024", *(f"02/{day}/2024" for day in range(13, 29))], None, "2024-01-02"),
    ],
)
def test_the_column_decides_the_order_and_then_the_declaration(others, declared, iso):
    assert read_dates(["01/02/2024", *others], "Seen", declared)["01/02/2024"] == iso


def test_dots_mean_day_first_and_equal_parts_need_no_order():
    assert read_dates(["01.02.2024"], "Seen") == {"01.02.2024": "2024-02-01"}
    assert read_dates(["02/02/2024"], "Seen") == {"02/02/2024": "2024-02-02"}


@pytest.mark.parametrize(
    ("others", "cause"), [([], "'Seen' has ambiguous dates: 01/02/2024"), (["13/02/2024", "02/13/2024"], "mixes")]
)
def test_an_order_that_cannot_be_told_is_refused(others, cause):
    with pytest.raises(BadPayload, match=cause):
        read_dates(["01/02/2024", *others], "Seen")


def test_counts():
    same = ("1200000", "1,200,000", "1.200.000", "1 200 000", "1’200’000", "12,00,000", "1200000.0", "1.2E+06", "1.2m")
    assert set(map(count, same)) == {1_200_000}
    assert set(map(count, ("unknown", "6/5/20", "70,60", "1.5", "-3", "1e99"))) == {""}
