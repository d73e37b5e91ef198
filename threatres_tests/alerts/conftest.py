import pytest

from threatres.incidents.service import resolver
from threatres_tests.alerts.scenario import AlertScenario


@pytest.fixture
def scenario(workspace, db):
    return AlertScenario(workspace, db)


@pytest.fixture
def holding(monkeypatch):
    """Call it with True to have the gate hold every result, and with False to let them through."""
    return lambda is_held: monkeypatch.setattr(resolver, "suspicion", lambda *_: "a jump" if is_held else None)
