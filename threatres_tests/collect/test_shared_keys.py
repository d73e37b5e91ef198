from itertools import permutations

import pytest

from threatres.store.database import column
from threatres_tests.builders import load

THEFT, HACK, LOSS = (
    {"key": "Norvale|WA", "name": "Norvale", "cause": cause, "affected": affected}
    for cause, affected in (("theft", 900), ("hack", 52_000), ("loss", 7_000))
)


def counts(db):
    return column(db, "select (fields ->> 'affected')::int from current_observations order by 1")


@pytest.mark.parametrize("files", list(permutations([[THEFT, HACK, LOSS], [THEFT], [THEFT, LOSS]])))
def test_a_file_with_some_of_the_rows_of_a_key_hides_none(workspace, db, files):
    assert sum(load(workspace, "portal", rows).added for rows in files) == 3
    assert counts(db) == [900, 7_000, 52_000]


def test_a_changed_row_revises_the_one_most_like_it(workspace, db):
    load(workspace, "portal", [THEFT, HACK, LOSS])
    load(workspace, "portal", [THEFT | {"affected": 950}])
    assert counts(db) == [950, 7_000, 52_000]


def test_two_versions_become_two_records_once_a_file_holds_both(workspace, db):
    for rows in ([THEFT], [HACK], [HACK, THEFT], [THEFT], [HACK]):
        load(workspace, "portal", rows)
    assert counts(db) == [900, 52_000]
