"""Dagster's UI has no accounts, so it gets no supplier's name and nothing above TLP:CLEAR. Commands still say all."""

import dagster as dg

from threatres.alerts.service.watchlists import import_watchlist
from threatres.incidents import assets
from threatres.orchestration import pipeline
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.graph import build_definitions
from threatres_tests.builders import claim, load, resolve
from threatres_tests.loopback import Reply
from threatres_tests.orchestration.jobs import everything_in_dagster, run_job, tick

SETTINGS = """
[collect]
attempts = 1
[channels.desk]
type = "slack"
url_env = "DESK_URL"
[sources.partner]
title = "Zebrafinch Intelligence"
credit = "Zebrafinch Ltd"
url = "{url}/zebrafinch/feed"
columns = {{ name = "Victim", actor = "Group", reported = "Date" }}
"""
ROWS = "Victim,Group,Date\nZebrafinch Mills,zebrafinchers,2024-03-01\n"


def test_a_marked_word_reaches_nothing_in_dagster(workspace, db, configure, loopback, monkeypatch, tmp_path):
    monkeypatch.setenv("DESK_URL", f"{loopback.url}/desk")
    loopback.route("/desk", Reply(b"no room for Zebrafinch Freight", 400))
    loopback.route("/zebrafinch", b"Zebrafinch,Other\na,b\n")
    workspace = configure(SETTINGS.format(url=loopback.url))
    import_watchlist(workspace, "zebrafinch-list", b"Name\nZebrafinch Freight\n", channels=["desk"])
    for source in ("a", "b"):
        load(workspace, source, [claim("Zebrafinch Freight"), claim("Ulmora Foods")])
    inbox = workspace.settings.folder("inbox")
    for folder in ("partner", "zebrafinch"):
        (inbox / folder).mkdir()
        (inbox / folder / "zebrafinch-dropped.csv").write_text(ROWS.replace("03-01", "03-02"))
    (good := tmp_path / "zebrafinch.csv").write_text(ROWS)
    (bad := tmp_path / "zebrafinch-bad.csv").write_text("Zebrafinch,Other\na,b\n")

    looked = tick(workspace, "inbox", tick(workspace, "inbox").cursor)
    assert run_job(workspace, "import_inbox", looked.run_requests[0].run_config).success
    outcome = pipeline.collect(workspace, ["partner"]) | pipeline.import_files(workspace, {"partner": [good, bad]})
    outcome |= pipeline.resolve(workspace, alert=True)
    assert run_job(workspace, "preview_resolve").success

    assert "zebrafinch-bad.csv" in outcome.errors[1] and "Zebrafinch" in outcome.errors[0]
    assert "zebrafinch-bad.csv" in outcome.checks["partner health"].description
    assert not outcome.checks["delivered"].passed
    specs = build_definitions(workspace).resolve_all_asset_specs()
    kept_logs = [path.read_text() for path in workspace.settings.folder("dagster").rglob("*") if path.is_file()]
    shown = f"{everything_in_dagster(db)} {specs} {looked} {kept_logs}"
    assert "Ulmora Foods" in shown and "nightjar" in shown
    assert "zebrafinch" not in shown.lower()


def test_an_unexpected_error_shows_its_place_and_not_its_message(workspace, db, monkeypatch):
    load(workspace, "a", [claim("Zebrafinch Freight")])
    resolve(workspace)
    monkeypatch.setattr(
        assets, "normalize_observations", lambda _: {}[db.execute("select name from normalized").fetchone()]
    )
    (error,) = pipeline.resolve(workspace).errors
    assert error.startswith("KeyError") and "Zebrafinch Freight" in error
    shown = everything_in_dagster(db)
    assert "normalized_observations" in shown and "KeyError: see " in shown and "zebrafinch" not in shown.lower()


def test_outside_text_in_a_check_is_no_markdown():
    finding = CheckFinding("", ["unknown fields: ` ![x](https://example.org/a.png)\n# big"], "Look.")
    shown = finding.result(dg.AssetCheckKey(dg.AssetKey("asset"), "check")).description
    assert shown.split("\n\n")[1] == "- `unknown fields: ' ![x](https://example.org # big`"
