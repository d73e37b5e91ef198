import io
import json
import tarfile

import psycopg
import pytest
import xlsxwriter

from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import payloads_of
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.operations.service.redaction import redact
from threatres.operations.store.dump import tables
from threatres.operations.withheld import reveal, withhold
from threatres.resolution.service.audit import audit_lineage
from threatres.review.service import decide
from threatres.store.database import column, value
from threatres.tables.unpack import archive_members, unpack
from threatres_tests.builders import resolve
from threatres_tests.orchestration.jobs import run_job
from threatres_tests.web.client import serving

ADMIN = Decider("admin", "asked")
SECRET = 'Zéphyrine "Quibble" Vandersnoot,\n passport X/123'
HHS_HEADER = ["Name of Covered Entity", "State", "Breach Submission Date", "Web Description"]


def posts(*extra):
    rows = [("Norvale Freight", SECRET), ("Quibble Vandersnoot", "A sole trader"), ("Belmora Steel", "Plain"), *extra]
    post = {"group_name": "nightjar", "discovered": "2024-03-01 10:00:00"}
    return json.dumps([post | {"post_title": name, "description": text} for name, text in rows]).encode()


@pytest.fixture
def import_file(workspace, db, tmp_path):
    def import_bytes(data, source="ransomlook"):
        loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
        (tmp_path / "file").write_bytes(data)
        loader.import_files([tmp_path / "file"])
        loader.replay(payloads_of(db, source))
        assert not loader.loaded.errors
        resolve(workspace)
        return loader.loaded.added

    return import_bytes


def record(db, name):
    return value(db, "select record_id from observations where fields ->> 'name' = %s", [name])


def everything(workspace, db):
    stored = [text for table in tables(db) for text in column(db, f"select t::text from {table} t")]
    return " ".join(
        [*stored, *(str(unpack(workspace.archive.get(payload))) for payload in workspace.archive.stored())]
    ).lower()


def test_redaction_reaches_quarantined_rows_and_the_reasons_of_decisions(workspace, db, import_file, cli):
    def with_bad_row(data):
        return json.dumps([*json.loads(data), {"note": "ask QUIBBLE-Vandersnoot"}]).encode()

    import_file(posts())
    other_source = [{"post_title": "Halvira Foods", "group_name": "nightjar", "discovered": "2024-03-01 10:00:00"}]
    import_file(with_bad_row(json.dumps(other_source)), "ransomwatch")
    assert "Vandersnoot" in cli("status", "ransomwatch").out
    person, firm, steel = (record(db, name) for name in ("Quibble Vandersnoot", "Norvale Freight", "Belmora Steel"))
    decide.merge(db, [firm, steel], Decider("ada", "quibble vandersnoot owns both"), "victim")
    decide.alias(db, steel, "Quibble Vandersnoot & Co", ADMIN)
    resolve(workspace)
    assert cli("db", "redact", firm, "--field", "description", "--reason", "asked").code == 0
    assert cli("db", "redact", person, "--field", "name", "--reason", "Quibble Vandersnoot asked").code == 0
    assert "vandersnoot" not in everything(workspace, db)
    assert f"[redacted {person}] owns both" in column(db, "select reason from decisions")
    assert audit_lineage(workspace).violations == 0
    with pytest.raises(psycopg.Error, match="append-only"):
        db.execute("update decisions set reason = 'another reason'")

    import_file(with_bad_row(json.dumps(other_source * 2)), "ransomwatch")
    assert "vandersnoot" not in cli("status", "ransomwatch").out.lower()


def test_redaction_reaches_payloads_and_holds_when_the_record_comes_again(workspace, db, import_file, cli):
    import_file(posts())
    kept = record(db, "Norvale Freight")
    event = value(db, "select entity_id from members where record_id = %s and entity_type = 'event'", [kept])
    assert "vandersnoot" in everything(workspace, db)
    assert cli("db", "redact", record(db, "Norvale Freight"), "--field", "description", "--reason", "asked").code == 0
    assert cli("db", "redact", record(db, "Quibble Vandersnoot"), "--field", "name", "--reason", "asked").code == 0
    assert "vandersnoot" not in everything(workspace, db)

    assert import_file(posts()) == 0
    assert import_file(posts(("Halvira Foods", "New"))) == 1
    assert "vandersnoot" not in everything(workspace, db)
    assert "a sole trader" in everything(workspace, db)
    assert value(db, "select count(*) from current_observations") == 4
    assert value(db, "select entity_id from members where record_id = %s and entity_type = 'event'", [kept]) == event
    assert audit_lineage(workspace, rehash=True).violations == 0


def test_another_row_with_the_same_text_is_left_alone(workspace, db, import_file):
    rows = [
        ",".join(HHS_HEADER),
        *(f'{name},WA,03/01/2024,"Said ""so""  here"' for name in ("Alder Care", "Birch Care")),
    ]
    import_file("\n".join(rows).encode(), "hhs_ocr")
    target = record(db, "Birch Care")
    assert redact(workspace, target, ["description"], ADMIN).changes.payloads_edited == 1
    [payload] = workspace.archive.stored()
    assert workspace.archive.get(payload).decode().splitlines()[1:] == [
        rows[1],
        f'Birch Care,WA,03/01/2024,"[redacted {target}]"',
    ]


def test_a_payload_that_cannot_be_edited_is_discarded_only_on_request(workspace, db, import_file):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        # A workbook stores a text once for all the cells that have it.
        rows = [[name, "WA", "03/01/2024", SECRET] for name in ("Alder Care", "Birch Care")]
        for at, row in enumerate([HHS_HEADER, *rows]):
            sheet.write_row(at, 0, row)
    import_file(file.getvalue(), "hhs_ocr")
    arguments = (workspace, record(db, "Alder Care"), ["description"], ADMIN)
    with pytest.raises(Refusal, match="nothing was changed"):
        redact(*arguments)
    assert value(db, "select count(*) from redactions") == 0
    changes = redact(*arguments, discard=True).changes
    assert (changes.payloads_discarded, changes.still_quoted_by) == (1, [record(db, "Birch Care")])
    redact(workspace, record(db, "Birch Care"), ["description"], ADMIN)
    assert import_file(file.getvalue(), "hhs_ocr") == 0
    assert [workspace.archive.get(payload) for payload in workspace.archive.stored()] == [b""]
    assert "vandersnoot" not in everything(workspace, db)
    assert audit_lineage(workspace, rehash=True).violations == 0


def test_the_audit_and_the_database_accept_no_change_without_a_tombstone(workspace, db, import_file):
    import_file(posts())
    redact(workspace, record(db, "Norvale Freight"), ["description"], ADMIN)
    with pytest.raises(psycopg.errors.RestrictViolation):
        db.execute(
            """update observations set fields = fields || '{"actor": "x"}' where fields ->> 'name' like 'Nor%'"""
        )
    workspace.archive.replace(*workspace.archive.stored(), b"[]")
    assert audit_lineage(workspace, rehash=True).violations == 1


def incidents_archive(*names):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name in names:
            incident = {
                "incident_id": str(len(name)),
                "victim": {"victim_id": name, "notes": f"Not read:\n{name.upper()}"},
                "summary": f"{name.removesuffix(' MD')}'s laptop was stolen",
                "reference": f"https://news.example/{name.lower().replace(' ', '-')}",
                "timeline": {"incident": {"year": 2021}},
            }
            member = tarfile.TarInfo(f"{len(name)}.json")
            member.size = len(content := json.dumps(incident).encode())
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def test_a_name_leaves_an_archive_and_every_part_of_the_record_that_quotes_it(workspace, db, import_file):
    import_file(incidents_archive("Quibble Vandersnoot MD", "Belmora Steel"), "vcdb")
    changes = redact(workspace, record(db, "Quibble Vandersnoot MD"), ["name"], ADMIN).changes
    assert (changes.fields, changes.payloads_edited) == (["description", "name", "reference"], 1)
    # Before any resolve, since that resolve could be held.
    assert "vandersnoot" not in everything(workspace, db)
    assert audit_lineage(workspace, rehash=True).violations == 0

    assert import_file(incidents_archive("Quibble Vandersnoot MD", "Belmora Steel", "Halvira"), "vcdb") == 1
    assert "vandersnoot" not in everything(workspace, db)
    assert sorted(len(archive_members(workspace.archive.get(payload))) for payload in workspace.archive.stored()) == [
        2,
        3,
    ]


def test_redacted_aliases_stay_a_list_and_match_nothing(workspace, db, cli, tmp_path):
    for source, name in (("one", "Grey Moth"), ("other", "Nightjar")):
        actor = {"type": "threat-actor", "id": f"threat-actor--{source}", "name": name}
        (tmp_path / source).write_text(json.dumps([actor | {"aliases": [f"Vandersnoot {source}"]}]))
        assert cli("entities", "import", tmp_path / source, "--source", source).code == 0
        assert cli("db", "redact", record(db, name), "--field", "aliases", "--reason", "asked").code == 0
    assert column(db, "select title from entities order by 1") == ["Grey Moth", "Nightjar"]
    assert column(db, "select distinct jsonb_array_length(fields -> 'aliases') from observations") == [1]
    assert "vandersnoot" not in everything(workspace, db)


def test_only_an_admin_who_can_see_the_record_redacts_it_through_the_api(workspace, db, import_file, configure):
    import_file(posts())
    secret = configure('[sources.ransomlook]\ntlp = "red"')
    resolve(secret)
    path = f"/api/v1/records/{record(db, 'Norvale Freight')}/redact?wait=60"
    with serving(secret) as client:
        for role, clearance, status in (("analyst", "red", 403), ("admin", "green", 404), ("admin", "red", 201)):
            assert "passport" in everything(workspace, db)
            name = client.become(role, clearance)
            reply = client.post(path, json={"fields": ["description"], "reason": "asked"})
            assert reply.status_code == status
    assert reply.json()["applied"] and value(db, "select author from redactions") == name
    assert "passport" not in everything(workspace, db)


def test_a_name_leaves_the_previews_that_dagster_keeps(workspace, db, import_file):
    import_file(posts(("Quibble Vandersnoot Ltd", "The same trader")))
    quoting = "select count(*) from public.event_logs where event ilike '%%vandersnoot%%'"
    run_job(workspace, "preview_resolve")
    assert value(db, quoting) == 1
    reference = withhold(workspace.settings, "no room for Quibble Vandersnoot")
    redact(workspace, record(db, "Quibble Vandersnoot"), ["name"], ADMIN)
    assert value(db, quoting) == 0
    assert reveal(workspace.settings, reference) == reference
