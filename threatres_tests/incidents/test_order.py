"""Two fresh stores with the same input agree on every cluster and id, whatever the order of the sources."""

import random
import re
from datetime import datetime

from threatres.alerts.service.watchlists import import_watchlist
from threatres.collect.service.load import Loader
from threatres.demo.catalogues import invent
from threatres.demo.service import write_files
from threatres.model.groups import INCIDENTS
from threatres.resolution.service.audit import audit_boundary, audit_lineage
from threatres.resolution.service.resolve import audit_recomputation
from threatres.settings import Settings
from threatres.store.database import column
from threatres.workspace import Workspace
from threatres_tests.builders import resolve
from threatres_tests.incidents.incremental.histories import set_withdrawn

EIGHT = ("ransomwatch", "ransomware_live", "ransomfeed", "ransomlook", "cyberwatch", "hibp", "hhs_ocr", "wa_ag")


def new_workspace(seed, tmp_path, new_database):
    return Workspace(Settings(home=tmp_path / f"home-{seed}", database_url=new_database()))


def placements(folder, seed, workspace):
    with workspace.connect() as db:
        for name in random.Random(seed).sample(EIGHT, len(EIGHT)):
            loader = Loader(workspace, db, workspace.registry.get(name), lambda _: None)
            loader.import_files(sorted((folder / name).iterdir()))
            assert not loader.loaded.errors
        assert not resolve(workspace).held_because
        assert audit_lineage(workspace).violations == audit_boundary(workspace).violations == 0
        query = """select m.record_id, m.entity_id, m.rule, e.title, e.golden::text
            from members m join entities e on e.id = m.entity_id"""
        return set(db.execute(query))


def sheet_of(names):
    return "\n".join(["name", *(re.sub(r'[",;\t|]', " ", name) for name in names)]).encode()


def test_invented_catalogues(tmp_path, new_database):
    write_files(invent(1500, datetime(2025, 1, 1)), tmp_path / "files")
    first, second = (
        placements(tmp_path / "files", seed, new_workspace(seed, tmp_path, new_database)) for seed in (1, 2)
    )
    assert len(first) > 2500
    assert first == second


def test_real_catalogues(shared, tmp_path, new_database):
    workspaces = {seed: new_workspace(seed, tmp_path, new_database) for seed in (1, 2)}
    first, second = (placements(shared / "data/catalogues", *case) for case in workspaces.items())
    assert len(first) > 80_000
    assert first == second

    # Withdraw some records, and bring half of them back. Each run resolves a part, and the result is the whole's.
    with workspaces[1].connect() as db:
        names = column(db, "select name from normalized order by md5(record_id::text) limit 500")
        import_watchlist(workspaces[1], "suppliers", sheet_of(names))
        chosen = random.Random(1).sample(column(db, "select seq from current_observations order by seq"), 100)
        for seqs, are_withdrawn in ((chosen, True), (chosen[::2], False)):
            set_withdrawn(db, seqs, are_withdrawn)
            figures = resolve(workspaces[1]).figures
            assert 0 < figures["neighbours_processed"] < figures["observations_total"] / 4
    assert not audit_recomputation(workspaces[1], INCIDENTS).differences
