import pytest

from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import serving


@pytest.fixture
def client(workspace):
    with serving(workspace) as client:
        yield client


@pytest.fixture
def incidents(workspace):
    """Five incidents at four organisations."""
    load(
        workspace,
        "leakindex",
        [
            claim("Norvale Freight", domain="norvalefreight.com", country="DE", sector="Transportation"),
            claim("Norvale Freight", "2025-06-01", "coldfinch", domain="norvalefreight.com"),
            claim("Quillon Dental", "2024-05-10", description="Passwords: hunter2. Taken through Norvale Freight."),
            claim("Ostrava Looms d/b/a Tessellate Fabrics", "2023-07", "coldfinch", country="CZ"),
        ],
    )
    load(
        workspace,
        "registry",
        [
            claim("Norvale Freight GmbH", "2024-03-04", domain="norvalefreight.com", occurred="2024-02-28"),
            {"name": "Brindle Water Board", "occurred": "2022", "country": "US"},
        ],
        kind="notice",
    )
    resolve(workspace)
