import pytest

from threatres.features import FEATURES
from threatres.orchestration import graph


@pytest.fixture
def incident_assets_only(monkeypatch):
    """Leave the other resolvers out of Dagster's runs. Logging their empty steps is half the time of a small run."""
    kept = [feature for feature in FEATURES if feature.name not in ("library", "infrastructure", "threats")]
    monkeypatch.setattr(graph, "FEATURES", kept)
