import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple

import pytest

from threatres.cli.output import print_table, report


class Share(NamedTuple):
    source: str
    share_percent: int


@dataclass(frozen=True)
class Listing:
    full_name: str
    records: int
    credits: list[Share]


TYPED = Listing("Norvale\x1b[2J Freight", 1200, [Share("index", 40)])
PLAIN = {"full_name": TYPED.full_name, "records": 1200, "credits": [{"source": "index", "share_percent": 40}]}


@pytest.mark.parametrize(
    "show",
    [
        lambda row: report(row, as_json=False),
        lambda row: report([row], as_json=True),
        lambda row: print_table([row], ("full_name", "records", "credits")),
    ],
)
def test_a_typed_row_prints_as_its_dict_does(show, capsys):
    show(PLAIN)
    expected = capsys.readouterr().out
    show(TYPED)
    assert capsys.readouterr().out == expected
    assert "Norvale" in expected and "\x1b" not in expected


def test_json_gives_named_tuples_their_field_names(capsys):
    report(TYPED, as_json=True)
    assert json.loads(capsys.readouterr().out) == PLAIN


def test_version_is_that_of_the_installed_package(cli):
    assert cli("--version") == (0, f"threatres {version('threatres')}\n", "")
