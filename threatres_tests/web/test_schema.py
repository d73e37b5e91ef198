"""Schemathesis against a real server on loopback: a bounded, seeded run."""

import subprocess
import sys
from pathlib import Path

from threatres.alerts.service.watchlists import import_watchlist
from threatres.store.database import value
from threatres.web.owner_secret import owner_secret
from threatres_tests.web.client import listening

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
# A request can fit the schema and still be refused, such as one that names an unknown country.
OPTIONS = "--seed 1 --max-examples 4 --phases examples,fuzzing --exclude-checks positive_data_acceptance"


def test_the_api_keeps_to_its_schema(workspace, db, incidents, tmp_path):
    # Invented ids reach nothing, so those in paths are given.
    import_watchlist(workspace, "vendors", b"Norvale Freight\n")
    event = value(db, "select id from events order by records desc")
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.name" = "vendors"\n"path.id" = "{event}"\n')
    with listening(workspace) as address:
        command = [SCHEMATHESIS, "run", f"{address}/api/v1/openapi.json", *OPTIONS.split()]
        command += ["--header", f"Authorization: Bearer {owner_secret(workspace.settings)}"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-6000:]
