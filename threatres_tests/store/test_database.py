from dataclasses import dataclass
from typing import NamedTuple

import pytest

from threatres.model.markings import Tlp
from threatres.store.database import columns_of, fetch_all, fetch_first, fetch_one


@dataclass(frozen=True)
class Marked:
    name: str
    tlp: Tlp
    former_tlp: Tlp | None = None


class Pair(NamedTuple):
    left: int
    right: int


def test_columns_fill_fields_by_name_and_not_by_position(db):
    assert fetch_all(db, Pair, 'select 2 as "right", %s::int as "left"', [1]) == [Pair(left=1, right=2)]
    assert fetch_one(db, Pair, f'select {columns_of(Pair, "p")} from (select 2, 1) p ("right", "left")') == Pair(1, 2)


def test_a_field_declared_as_an_enum_holds_that_enum(db):
    query = "select 'a' as name, 'amber'::tlp as tlp, %s::tlp as former_tlp"
    assert fetch_one(db, Marked, query, [None]).tlp is Tlp.AMBER
    assert fetch_one(db, Marked, query, [None]).former_tlp is None
    assert fetch_one(db, Marked, query, ["red"]).former_tlp is Tlp.RED


def test_no_row_is_none_or_an_error_as_the_caller_chooses(db):
    query = "select 'a' as name, 'red' as tlp where false"
    assert fetch_first(db, Marked, query) is None
    with pytest.raises(ValueError):
        fetch_one(db, Marked, query)


def test_a_column_without_a_field_is_an_error(db):
    with pytest.raises(TypeError, match="surplus"):
        fetch_all(db, Marked, "select 'a' as name, 'red' as tlp, 1 as surplus")
