from datetime import UTC, datetime

import psycopg
import pytest

from threatres.store.database import column, value
from threatres_tests.builders import claim, load


def day(number):
    return datetime(2024, 5, number, tzinfo=UTC)


def counts(db):
    return column(db, "select (fields ->> 'affected')::int from current_observations order by 1")


def test_the_same_bytes_twice_are_only_seen_again(workspace, db):
    assert load(workspace, "index", [claim("Norvale Freight")], as_of=day(1)).added == 1
    assert load(workspace, "index", [claim("Norvale Freight")], as_of=day(2)).added == 0
    assert db.execute("select first_seen, last_seen, times_seen from sightings").fetchall() == [(day(1), day(2), 2)]
    assert len(workspace.archive.stored()) == 1


def test_the_latest_statement_counts_whatever_the_order_of_arrival(workspace, db):
    def state(affected, when):
        load(workspace, "index", [claim("Norvale Freight", key="1", affected=affected)], as_of=day(when))
        return counts(db)

    assert state(500, 2) == [500]
    assert state(9000, 4) == [9000]
    assert state(100, 1) == [9000]
    assert state(500, 3) == [9000]
    assert state(500, 5) == [500]
    assert value(db, "select count(*) from observations") == 3


def test_different_rows_under_one_key_are_all_kept(workspace, db):
    load(workspace, "index", [claim("Norvale Freight", key="1", affected=n) for n in (2, 1, 2)])
    assert counts(db) == [1, 2]


def test_nul_and_lone_surrogates_do_not_stop_a_load(workspace, db):
    load(workspace, "index", [claim("Nor\x00vale"), claim("Quill\ud800 Press")])
    assert sorted(column(db, "select fields ->> 'name' from observations")) == ["Nor\ufffdvale", "Quill\ufffd Press"]


@pytest.mark.parametrize(
    "statement", ["update observations set fields = '{}'", "delete from observations", "truncate observations"]
)
def test_the_database_refuses_to_change_an_observation(workspace, db, statement):
    load(workspace, "index", [claim("Norvale Freight")])
    with pytest.raises(psycopg.errors.RestrictViolation, match="append-only"):
        db.execute(statement)
