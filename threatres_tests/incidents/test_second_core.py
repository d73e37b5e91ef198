import os
import signal
import sys
from multiprocessing import get_context

import pytest

from threatres.incidents import dedupe
from threatres.incidents.rules.corpus import oldest_first
from threatres.incidents.rules.events import grouping
from threatres.incidents.rules.resolve import resolve_ordered
from threatres.incidents.second_core import map_on_two_cores
from threatres.model.rules import Rules
from threatres_tests.incidents.rules.examples import EXAMPLES
from threatres_tests.incidents.rules.helpers import claim, reports

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")


def mostly_in_the_fork(function, items):
    """This process takes the first item, and waits there until the fork has reached the middle one."""
    forking = get_context("fork")
    parent, started, reached = os.getpid(), forking.Event(), forking.Event()

    def at(position):
        if os.getpid() == parent:
            started.set()
            assert len(items) == 1 or reached.wait(30)
        elif len(items) > 1:
            assert started.wait(30)
            if position == len(items) // 2:
                reached.set()
        return function(items[position])

    return map_on_two_cores(at, range(len(items)))


@pytest.mark.parametrize("size", [0, 1, 2, 99, 100, 101, 2500])
def test_the_results_are_those_of_map(size):
    assert map_on_two_cores(str, range(size)) == list(map(str, range(size)))


def test_both_processes_do_some_of_the_work():
    first, *_, last = mostly_in_the_fork(lambda _: os.getpid(), range(10))
    assert first == os.getpid() != last


def test_an_error_in_the_forks_part_is_raised_here(capfd):
    with pytest.raises(ZeroDivisionError):
        mostly_in_the_fork(lambda number: 1 / (number - 5), range(10))
    assert capfd.readouterr().err == ""


def test_the_work_of_a_fork_that_is_killed_is_done_here():
    parent = os.getpid()

    def doubled(number):
        if number == 5 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return 2 * number

    assert mostly_in_the_fork(doubled, range(10)) == list(range(0, 20, 2))


def test_all_the_work_is_done_here_when_the_system_refuses_to_fork(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert map_on_two_cores(str, range(3)) == ["0", "1", "2"]


def test_the_rules_give_the_same_resolution_on_two_cores(monkeypatch):
    monkeypatch.setattr(grouping, "_VICTIMS_AT_ONCE", 1)
    namesakes = [claim("Quillon Brisk Ferries", domain=f"quillon.{ending}") for ending in ("com", "de")]
    rows = [*namesakes, claim("Quillon Brisk Ferries Company", on=900, actor="moorhen")]
    rows += (row for example in EXAMPLES.values() for row in example)
    ordered = sorted(reports(rows), key=oldest_first)
    assert resolve_ordered(ordered, Rules(), mapper=mostly_in_the_fork) == resolve_ordered(ordered, Rules())


def test_the_command_writes_the_same_file_on_two_cores(cli, tmp_path, monkeypatch):
    table, forked = tmp_path / "in.csv", []
    table.write_text(
        "name,reported\nNorvale Freight,2024-03-01\nTarn Mills,2024-03-02\nnorvalefreight.com,2024-03-05\n"
    )
    cli("dedupe", table, "-o", tmp_path / "one.csv", "--details")
    monkeypatch.setattr(dedupe, "_FEWEST_ROWS_FOR_TWO_CORES", 3)
    monkeypatch.setattr(dedupe, "can_fork", lambda: True)
    monkeypatch.setattr(dedupe, "map_on_two_cores", lambda *work: forked.append(work) or mostly_in_the_fork(*work))
    cli("dedupe", table, "-o", tmp_path / "two.csv", "--details")
    assert forked
    assert (tmp_path / "two.csv").read_bytes() == (tmp_path / "one.csv").read_bytes()
