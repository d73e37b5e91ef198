"""The list of features is complete, so that no command, page or asset is left out without notice."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

import threatres
from threatres.features import FEATURES
from threatres.settings import SettingsTable


@pytest.fixture(scope="module")
def modules():
    names = (module.name for module in pkgutil.walk_packages(threatres.__path__, "threatres."))
    # These two start the product when they are imported.
    return [import_module(name) for name in names if name not in ("threatres.__main__", "threatres.definitions")]


@pytest.mark.parametrize(
    ("attribute", "listed"),
    [
        ("app", lambda feature: feature.commands),
        ("router", lambda feature: feature.api + feature.protocols + feature.pages),
        ("build", lambda feature: feature.assets),
        ("RESOLVER", lambda feature: feature.resolvers.values()),
    ],
)
def test_every_part_is_listed(modules, attribute, listed):
    found = {module.__name__ for module in modules if hasattr(module, attribute) and not hasattr(module, "__path__")}
    assert found == {name for feature in FEATURES for name in listed(feature)}


def test_every_settings_table_is_listed(modules):
    listed = {name for feature in FEATURES for name in feature.settings_tables}
    assert {table.table_name for table in SettingsTable.__subclasses__()} <= listed


def test_help_loads_no_large_library():
    program = "import sys; from threatres.cli import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"dagster", "fastapi", "pandas", "psycopg", "pydantic"} & set(loaded)
