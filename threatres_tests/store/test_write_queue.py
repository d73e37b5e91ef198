import pytest
from psycopg.errors import DivisionByZero

from threatres.store.database import value
from threatres.store.write_queue import write_queue


def test_an_answer_follows_the_statements_before_it(db):
    with db.transaction(), write_queue(db) as queue:
        queue.execute("create temporary table numbers (number int) on commit drop")
        queue.copy("numbers", ["number"], [(1,), (2,)])
        assert queue.answer(queue.call(lambda db: value(db, "select sum(number) from numbers"))) == 3


def test_the_first_error_is_the_one_that_is_raised(db):
    with pytest.raises(DivisionByZero), db.transaction(), write_queue(db) as queue:
        queue.execute("select pg_sleep(0.1)")
        queue.execute("select 1 / 0")
        queue.answer(queue.call(lambda db: value(db, "select 1")))
