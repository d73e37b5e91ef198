"""Which of two files counts when they state a record differently."""

from datetime import UTC, datetime

import pytest

from threatres.store.database import column

HEADER = "Id,Name,DateSubmitted\n"


@pytest.fixture
def notices(import_file, db):
    """Import a file in which record 1 has this name, and other records have these dates. Returns its name now."""

    def run(name, *days, as_of=None):
        others = "".join(f"{number},Firm {number},{day}\n" for number, day in enumerate(days, 2))
        run.loaded = import_file("wa_ag", f"{HEADER}1,{name},2023-01-05\n{others}", as_of)
        (current,) = column(db, "select fields ->> 'name' from current_observations where fields ->> 'source_id' = '1'")
        return current

    return run


@pytest.mark.parametrize(
    ("first", "corrected"),
    [
        (["2024-03-10"], ["2024-03-09"]),
        (["2024-03-01", "2024-03-10"], ["2024-03-01"]),
        (["2024-03-01", "2025-03-10"], ["2024-03-01", "2024-03-10"]),
    ],
    ids=["a day back", "newest row withdrawn", "a mistyped year"],
)
def test_a_corrected_file_wins_although_its_newest_date_moved_back(notices, first, corrected):
    notices("N*****e", *first)
    assert (notices("Norvale", *corrected), notices.loaded.warnings) == ("Norvale", [])


@pytest.mark.parametrize(
    ("newest_row", "counts"),
    [("Quillon,1/10/2024,9\n", 50), ("Quillon,3/14/2023,9\n", 50), ("", 5)],
    ids=["two months back", "a mistyped year", "an older file"],
)
def test_a_corrected_date_is_noticed_where_it_is_part_of_the_key(import_file, db, newest_row, counts):
    rows = "Business Name,Date Reported,Montanans Affected\nQuillon,3/14/2021,{}\n{}"
    import_file("mt_doj", rows.format(5, "Quillon,3/14/2024,9\n"))
    import_file("mt_doj", rows.format(50, newest_row))
    query = "select fields -> 'residents' from current_observations where fields ->> 'reported' = '2021-03-14'"
    assert column(db, query) == [counts]


def test_a_value_can_return_to_an_earlier_one(notices):
    assert [notices(name, "2024-03-10") for name in ("A Ltd", "B Ltd", "A Ltd")] == ["A Ltd", "B Ltd", "A Ltd"]


def test_a_clearly_older_file_is_set_aside_and_says_so(notices):
    notices("Norvale", "2023-06-01", "2024-03-10")
    assert notices("N*****e", "2023-06-01") == "Norvale"
    assert notices.loaded.set_aside == 1
    assert "1 of its rows are set aside as older" in notices.loaded.warnings[0]
    assert notices("N*****e", "2023-06-01", as_of=datetime.now(UTC)) == "N*****e"


def test_the_command_warns_within_the_step_of_the_older_file(workspace, cli, tmp_path):
    (newer := tmp_path / "a.csv").write_text(f"{HEADER}1,Norvale,2023-01-05\n2,Quillon,2024-03-10\n")
    (older := tmp_path / "b.csv").write_text(f"{HEADER}1,N*****e,2023-01-05\n")
    printed = cli("import", "wa_ag", str(newer), str(older)).err
    assert "[2/2] wa_ag b.csv: 1 records, 1 new\n  1 of its rows are set aside as older" in printed


def test_small_steps_back_do_not_add_up_to_an_old_file_winning(notices):
    days = ["2024-03-01", "2024-03-15", "2024-03-15", "2024-03-30", "2024-03-30"]
    assert [notices(f"Firm {count} Ltd", *days[:count]) for count in (5, 3, 1)][-1] == "Firm 3 Ltd"


def test_stated_times_are_taken_at_their_word(notices):
    notices("Norvale", as_of=datetime(2024, 5, 2, tzinfo=UTC))
    assert notices("N*****e", as_of=datetime(2024, 5, 1, tzinfo=UTC)) == "Norvale"


def test_a_later_edit_time_dates_a_file(import_file, db):
    for title, edited in (("Norvale", "2024-09-01"), ("N*****e", "2024-02-01")):
        import_file("hibp", f"Name,Title,AddedDate,ModifiedDate\nn,{title},2024-01-01,{edited}")
    assert column(db, "select fields ->> 'name' from current_observations") == ["Norvale"]
