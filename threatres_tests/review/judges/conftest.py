import pytest

from threatres_tests.builders import load, resolve
from threatres_tests.review.judges.helpers import look_alikes


@pytest.fixture
def panel(workspace, configure, loopback):
    """Declare judges as name=where, each served at /NAME on loopback."""

    def declare(extra="", **judges):
        tables = (
            f'[judges.{name}]\nurl = "{loopback.url}/{name}/v1"\nmodel = "{name}-1"\nruns = "{runs}"\n{extra}\n'
            for name, runs in judges.items()
        )
        return configure("".join(tables))

    return declare


@pytest.fixture
def queue(workspace):
    load(workspace, "index", [row for name in ("Harrowgate Mills", "Quillon Clinic") for row in look_alikes(name)])
    resolve(workspace)
