import pytest

from threatres.incidents.columns import choose_columns
from threatres.model.errors import BadPayload

NAMES = ["Norvale Freight", "Quillon Press Ltd", "Orlop Marine", "Tarn Foods"]
DAYS = ["2024-01-15", "2024-02-20", "2024-03-25", "2024-04-30"]
LATER = ["2025-01-15", "2025-02-20", "2025-03-25", "2025-04-30"]
SPARSE = ["", "", "", "2024-05-01"]


def chosen(columns):
    header, cells = list(columns), list(columns.values())
    return {field: header[position] for field, position in choose_columns(header, cells.__getitem__, {}).items()}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"reported_date": SPARSE, "event_date": DAYS}, {"reported": "reported_date", "occurred": "event_date"}),
        ({"reported_date": SPARSE, "date": DAYS}, {"reported": "date"}),
        ({"date_added": LATER, "filed": DAYS}, {"reported": "filed"}),
        ({"scraped_at": LATER, "Date": DAYS}, {"reported": "Date"}),
        ({"published": ["yes"] * 4, "Breach notification date": DAYS}, {"reported": "Breach notification date"}),
        ({"reported": ["2025-06-01"] * 4, "Date of Disclosure": DAYS}, {"reported": "Date of Disclosure"}),
        ({"Attack": ["Phishing"] * 4, "End of breach": DAYS}, {}),
    ],
)
def test_a_date_column_is_judged_by_its_values(columns, expected):
    assert chosen({"name": NAMES, **columns}) == {"name": "name", **expected}


@pytest.mark.parametrize(
    "columns",
    [
        {"Name": ["Pat Doe", "Kim Roe", "Lee Poe", "Sam Loe"], "Organisation": NAMES},
        {"Victim": ["V-101", "V-102", "V-103", "V-104"], "Name": NAMES},
        {"Reporting Organization Name": NAMES, "Reporting Organization Type": ["Bank"] * 4},
        {"Name of Company or Organization": NAMES},
    ],
)
def test_the_column_of_names_is_judged_by_its_values(columns):
    assert columns[chosen(columns)["name"]] == NAMES


@pytest.mark.parametrize(
    "columns", [{"Name": NAMES, "Company": NAMES[::-1]}, {"Name": NAMES, "Filed": DAYS, "Disclosed on": LATER}]
)
def test_it_asks_when_two_columns_remain(columns):
    with pytest.raises(BadPayload, match=r"both .* say which with --column"):
        chosen(columns)
