"""The publishers' own files, when they are beside the checkout."""

import pytest

from threatres.collect.service.load import Loader
from threatres.model.groups import INCIDENTS
from threatres.model.records import RECORD_FIELDS
from threatres.sources.registry import built_in
from threatres.store.database import value

# The rows of each source's files, in the order of their names.
ROWS = {
    **{"breachdirectory": [4437], "leak_lookup": [4766], "leakcheck": [1371], "vigilante": [6413], "hibp": [834, 871]},
    **{"ca_ag": [2643], "de_ag": [151, 3], "or_doj": [666], "mt_doj": [3338], "me_ag": [1723, 981], "nd_ag": [255]},
    **{"in_ag": [6548], "ma_ocabr": [617], "wa_ag": [1109, 1533, 1618], "sec_8k": [2, 40]},
    **{"hhs_ocr": [5356, 2785, 5371, 580, 880, 908, 857, 790, 742, 702], "hackmageddon": [4962, 1832]},
    **{"comparitech": [2], "cyberwatch": [1215], "vcdb": [9427], "ransomfeed": [9734, 2], "ransomlook": [8]},
    **{"ransomware_live": [6574], "ransomwatch": [10306, 17532]},
}


def test_every_catalogue_is_built_in():
    assert {name for name, source in built_in().items() if source.group == INCIDENTS} >= ROWS.keys()


@pytest.mark.parametrize("name", ROWS)
def test_every_row_is_a_record_or_in_quarantine(shared, name):
    parsed = [
        built_in()[name].parse(path.read_bytes()) for path in sorted((shared / "data/catalogues" / name).iterdir())
    ]
    assert [len(file.records) + len(file.rejected) for file in parsed] == ROWS[name]
    assert all(len(file.rejected) < len(file.records) / 20 and not file.unknown_fields for file in parsed)
    assert {name for file in parsed for record in file.records for name in record.fields} <= RECORD_FIELDS.keys()


@pytest.mark.parametrize(
    ("source", "file", "cause"),
    [
        ("ransomware_live", "504_gateway_timeout.html", "504 Gateway Time-out"),
        ("hibp", "empty_reply.json", "an empty list"),
        ("wa_ag", "socrata_infotypes_2025.csv", "the wrong table"),
    ],
)
def test_a_bad_reply_is_refused_and_changes_nothing(shared, workspace, db, source, file, cause):
    loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
    loader.import_files([shared / "data/bad_replies" / file])
    assert cause in loader.loaded.errors[0]
    assert (value(db, "select count(*) from payloads"), workspace.archive.stored()) == (0, set())


OTHER_TABLES = """
[sources.wikipedia]
columns = { name = "Entity", occurred = "Year", affected = "Records", sector = "Organization type", cause = "Method" }
[sources.iib]
skip_rows = 1
columns = { source_id = "ID", name = "organisation", alias = "alternative name", reported = "date" }
[sources.icsstrive.columns]
source_id = "data_source_link_url"
name = "victims.title"
actor = "threat_source.title"
occurred = "date"
"""


@pytest.mark.parametrize(("name", "rows"), [("wikipedia", 352), ("iib", 416), ("icsstrive", 1106)])
def test_other_tables_need_only_settings(shared, configure, name, rows):
    (path,) = (shared / "data/other_tables").glob(f"{name}*")
    parsed = configure(OTHER_TABLES).registry.get(name).parse(path.read_bytes())
    dated = [record for record in parsed.records if record.fields.keys() & {"occurred", "reported"}]
    assert len(dated) > 0.95 * rows
    assert not [record for record in parsed.records if record.fields["name"].startswith(("[", "visualisation"))]
