"""The list of features is complete, so that no command, page or asset is left out without notice."""

import pkgutil
from importlib import import_module

import pytest
from typer.main import get_group

import threatres
from threatres.cli import build_app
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


def test_every_command_is_listed_with_its_module():
    listed = {module: list(names) for feature in FEATURES for module, names in feature.commands.items()}
    assert {module: list(get_group(build_app(names[0])).commands) for module, names in listed.items()} == listed
