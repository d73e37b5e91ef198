"""A run that resolves only what changed gives exactly what a whole run would."""

import os

import pytest

from threatres.incidents.rules import bulk_loads, confidence, statistics
from threatres.incidents.service import parts
from threatres.model.groups import INCIDENTS
from threatres.normalize import key_index
from threatres.resolution.service.resolve import audit_recomputation, resolve_group
from threatres_tests.builders import resolve
from threatres_tests.incidents.incremental.histories import History

HISTORIES, STEPS = int(os.environ.get("RANDOM_HISTORIES", 2)), 15
# The history in which an id moves to another record, and nothing changes for a lower clearance.
WITHDRAWN_ANCHOR = 37
# Each query's rows must be the same after a rebuild. Only the times of changes may differ.
PUBLISHED = (
    *(f"select to_jsonb(t) - 'changed_at' from {table} t" for table in ("entities", "lower_entities", "skips")),
    *(
        f"select to_jsonb(t) from {table} t"
        for table in ("members", "events", "lower_events", "links", "retired_ids", "vendor_members")
    ),
)


@pytest.fixture
def low_thresholds(monkeypatch):
    """So that statistics cross their thresholds in a small corpus, and its keys are made in several batches."""
    monkeypatch.setattr(statistics, "_CROWDED_DAY_NAMES", 9)
    monkeypatch.setattr(bulk_loads, "_BULK_NAMES_OF_GROUP", 3)
    monkeypatch.setattr(bulk_loads, "_BULK_TIMES_THE_MEAN", 2)
    monkeypatch.setattr(bulk_loads, "_BATCH_NAMES", 2)
    monkeypatch.setattr(confidence, "_COPIES_SEEN", 3)
    monkeypatch.setattr(key_index, "_MOST_KEYS_WITH_HALF", 3)
    monkeypatch.setattr(key_index, "_FEW_KEYS", 2)
    monkeypatch.setattr(parts, "_NEIGHBOURHOODS_AT_ONCE", 3)


def published(db):
    return [sorted(map(repr, db.execute(query))) for query in PUBLISHED]


@pytest.mark.parametrize("seed", sorted({*range(HISTORIES), WITHDRAWN_ANCHOR}))
def test_any_history_of_records_and_decisions(workspace, db, low_thresholds, seed):
    history, partial_runs = History(workspace, db, seed), 0
    history.start(records_per_source=6 + seed % 3 * 6)
    resolve(workspace)
    for step in range(STEPS):
        history.step()
        figures = resolve(workspace, accept=True).figures
        resolved = figures["observations_processed"] + figures["neighbours_processed"]
        partial_runs += 0 < resolved < figures["observations_total"]
        assert not audit_recomputation(workspace, INCIDENTS).differences, f"step {step}"
    assert partial_runs > STEPS / 2

    before = published(db)
    resolve_group(workspace, INCIDENTS, rebuild=True)
    assert published(db) == before
