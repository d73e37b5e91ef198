"""A partition is green only if its data is held, and it shows its own counts."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import dagster as dg

from threatres.collect.rules.periods import months
from threatres.collect.service.collect import collect
from threatres.operations.assets.sensors import prune_runs
from threatres.orchestration import pipeline
from threatres.orchestration.instance import open_instance
from threatres.workspace import Workspace
from threatres_tests.loopback import Reply
from threatres_tests.orchestration.jobs import backfill, partition_keys, records_by_partition, tick
from threatres_tests.orchestration.mirrors import START, TODAY, mirror_catalogues

MONTHS = [month.isoformat() for month in months(START.date(), TODAY.date())]
DAY = f"{TODAY:%F}"
POSTS = "post_title,group_name,discovered\nNorvale,nightjar,2024-03-01\n"


def path_of(month):
    return f"/ransomlook/api/posts/{month[:4]}/{month[5:7]}"


def by_month(rows):
    counts = Counter(f"{row['discovered'][:7]}-01" for row in rows)
    return {month: counts[month] for month in MONTHS}


def updated_assets(events):
    return {event.asset_key.to_user_string() for event in events}


def test_a_poll_fills_each_month_and_todays_snapshot(workspace, loopback, configure):
    offered = mirror_catalogues(loopback, configure, live=("ransomlook", "ransomware_live", "hibp"))
    loopback.route(path_of(MONTHS[1]), Reply(status=500))
    workspace = Workspace()
    assert not pipeline.collect(workspace).errors
    expected = by_month(offered["ransomlook"])
    del expected[MONTHS[1]]
    assert records_by_partition(workspace, "ransomlook") == expected
    # This source gives all its past months in one reply.
    assert records_by_partition(workspace, "ransomware_live") == by_month(offered["ransomware_live"])
    assert records_by_partition(workspace, "hibp") == {DAY: len(offered["hibp"])}
    assert not tick(workspace, "report_held_data").asset_events

    pipeline.collect(workspace)
    pipeline.collect(workspace)
    with open_instance(workspace) as instance:
        assert prune_runs(instance, datetime.now(UTC) + timedelta(days=1)) == 1
    assert records_by_partition(workspace, "ransomlook") == expected


def test_a_backfill_asks_only_for_its_missing_months_and_fails_only_those_that_fail(workspace, loopback, configure):
    expected = by_month(mirror_catalogues(loopback, configure, live=("ransomlook",))["ransomlook"])
    loopback.route(path_of(MONTHS[1]), Reply(status=500), Reply(status=500), [])
    first = backfill(workspace := Workspace(), "ransomlook", MONTHS[0], MONTHS[2])
    assert not first.success
    assert "observations/incidents" in updated_assets(first.get_asset_materialization_events())
    assert records_by_partition(workspace, "ransomlook") == {month: expected[month] for month in MONTHS[:3:2]}
    loopback.requests.clear()
    assert backfill(workspace, "ransomlook", MONTHS[0], MONTHS[2]).success
    assert loopback.paths() == [path_of(MONTHS[1])]
    assert records_by_partition(workspace, "ransomlook")[MONTHS[1]] == 0


def test_what_a_cancelled_run_stored_is_shown_and_resolved(workspace, loopback, configure):
    expected = by_month(mirror_catalogues(loopback, configure, live=("ransomlook",))["ransomlook"])
    workspace = Workspace()
    collect(workspace, workspace.registry.get("ransomlook"), START.date(), START.date(), lambda _: None)
    caught_up = tick(workspace, "report_held_data")
    assert updated_assets(caught_up.asset_events) == {"raw/ransomlook", "observations/incidents"}
    assert records_by_partition(workspace, "ransomlook") == {MONTHS[0]: expected[MONTHS[0]]}
    assert "Nothing has arrived" in tick(workspace, "report_held_data", caught_up.cursor).skip_message


def test_a_green_partition_without_data_is_cleared(workspace, loopback, configure):
    mirror_catalogues(loopback, configure, live=("ransomlook", "hibp"))
    with open_instance(workspace := Workspace()) as instance:
        instance.add_dynamic_partitions("raw_hibp", ["2020-01-01"])
        for source, key in {"ransomlook": MONTHS[0], "hibp": DAY}.items():
            false_green = dg.AssetMaterialization(["raw", source], partition=key, metadata={"records": 0})
            instance.report_runless_asset_event(false_green)
    tick(workspace, "report_held_data")
    assert records_by_partition(workspace, "ransomlook") == records_by_partition(workspace, "hibp") == {}
    assert partition_keys(workspace, "hibp") == [DAY]


def test_a_source_of_yearly_reports_has_years_and_no_snapshots(workspace, loopback, configure):
    mirror_catalogues(loopback, configure, live=("ma_ocabr",))
    tick(workspace := Workspace(), "report_held_data")
    years = [str(year) for year in range(START.year, TODAY.year + 1)]
    assert partition_keys(workspace, "ma_ocabr") == years
    # The mirror answers 404, which for this year means that nothing is reported yet.
    assert backfill(workspace, "ma_ocabr", years[-1], years[-1]).success
    assert records_by_partition(workspace, "ma_ocabr") == {years[-1]: 0}


def test_each_file_is_a_partition(workspace, tmp_path):
    files = [tmp_path / "first, [old]...csv", tmp_path / "second.csv", tmp_path / "refused.csv"]
    for path, text in zip(files, [POSTS, POSTS + "Ulmora,nightjar,2024-03-02\n", "<html>"], strict=True):
        path.write_text(text)
    assert len(pipeline.import_files(workspace, {"ransomwatch": files, "ransomlook": files[:1]}).errors) == 1
    shown = records_by_partition(workspace, "ransomwatch")
    assert {key.partition("@")[0]: records for key, records in shown.items()} == {"first_old__csv": 1, "second.csv": 2}
    # A file is not the whole of any month.
    assert records_by_partition(workspace, "ransomlook") == {None: 1}
