"""A slice of the real catalogues, through the validators. The OASIS validator is too slow for all of them."""

import json
from datetime import date

from pymisp import MISPEvent

from threatres_tests.builders import resolve
from threatres_tests.exports.exported import assert_valid_stix, exported


def test_real_records_validate(shared, workspace, cli):
    for source in ("ransomlook", "ransomware_live", "hibp"):
        assert cli("import", source, *(shared / "data" / "catalogues" / source).iterdir()).code == 0
    resolve(workspace)
    options, wanted = {"include_restricted": True}, {"since": date(2023, 1, 1), "until": date(2023, 1, 31)}
    bundle = exported(workspace, "stix", options, **wanted)
    assert_valid_stix(bundle)
    assert b".onion" not in exported(workspace, "json")
    files = exported(workspace, "misp", options, **wanted)
    listed = json.loads(files["manifest.json"])
    assert len(listed) == bundle.count(b'"type":"incident"') > 50
    for uuid in listed:
        event = MISPEvent()
        event.load(files[f"{uuid}.json"].decode())
        assert event.uuid == uuid
