import gzip
import io
import json
import tarfile

import pytest

from threatres.model.errors import BadPayload
from threatres.resolution.service.audit import audit_lineage
from threatres.sources.registry import built_in
from threatres.store.database import column
from threatres.threats.sources.own import own_source
from threatres_tests.threats.helpers import CLEAR, RED, bundle, entity_of, stix

read = own_source("mine").parse
GALAXY = {"type": "threat-actor", "values": [{"value": "Moth", "uuid": "1", "meta": {"synonyms": ["Owl"]}}]}
MAPPING = [{"Threat actor name": "Moth", "Origin/Threat": "Nowhere", "Other names": "Owl, Kite,"}]


def test_the_built_in_feeds_are_clear_and_load_groups_as_one_type():
    group = bundle(stix("Moth", "Moth", "Owl", type="intrusion-set"))
    payloads = {
        "mitre_attack": group,
        "misp_galaxy": json.dumps(GALAXY).encode(),
        "microsoft_actors": json.dumps(MAPPING).encode(),
    }
    for name, payload in payloads.items():
        (record,) = built_in()[name].parse(payload).records
        assert (record.type, built_in()[name].tlp) == ("threat-actor", "clear")
        assert "Owl" in record.fields["aliases"]
        assert read(payload).records[0].fields == record.fields


def test_a_copy_of_attack_loads_its_groups_as_actors_under_any_name():
    group = stix("Moth", type="intrusion-set", x_mitre_version="1.0")
    assert [record.type for record in read(bundle(group)).records] == ["threat-actor"]
    citing = read(bundle(group, stix("Owl", type="intrusion-set")))
    assert [record.type for record in citing.records] == ["intrusion-set"] * 2


def test_a_bundle_keeps_its_own_types_unless_another_feature_uses_them():
    types = ["intrusion-set", "threat-actor", "campaign", "report", "victim"]
    found = read(bundle(*(stix("Moth", type=type) for type in types))).records
    assert sorted(record.type for record in found) == [
        "campaign",
        "intrusion-set",
        "stix-object",
        "threat-actor",
        "threat-report",
    ]


def test_packing_and_encoding_do_not_matter():
    plain = bundle(stix("Möth"), stix("Wren", type="malware", x_mitre_aliases=["Owl"]))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, data in {"LICENSE": b"terms", "a/one.json": plain, "b/again.json": plain}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    bare = json.dumps(json.loads(plain)["objects"]).encode()
    for variant in (gzip.compress(plain), plain.decode().encode("utf-16"), packed.getvalue(), bare):
        assert read(variant).records == read(plain).records


def test_the_latest_version_in_a_bundle_counts():
    versions = [
        stix(name, key="one", modified=f"{year}-01-01T01:00:00Z") for name, year in [("New", 2024), ("Old", 2020)]
    ]
    assert [record.fields["name"] for record in read(bundle(*versions)).records] == ["New"]


@pytest.mark.parametrize(
    ("markings", "tlp"),
    [
        ({}, None),
        ({"object_marking_refs": [CLEAR]}, "clear"),
        ({"object_marking_refs": [CLEAR, "marking-definition--own"]}, "green"),
        ({"object_marking_refs": [CLEAR], "granular_markings": [{"marking_ref": RED}]}, "red"),
        ({"granular_markings": [{"marking_ref": CLEAR}]}, None),
    ],
)
def test_the_most_restrictive_marking_counts(markings, tlp):
    own = {"type": "marking-definition", "id": "marking-definition--own", "definition": {"tlp": "GREEN"}}
    records = read(bundle(own, stix("Moth", **markings))).records
    assert [record.fields.get("tlp") for record in records if record.type == "threat-actor"] == [tlp]


def test_a_bad_object_is_quarantined_and_a_bad_value_is_dropped_from_its_record():
    odd = stix("Moth", confidence="high", first_seen="never", labels="one") | {"aliases": [None, {}, "Owl"]}
    parsed = read(
        bundle(odd, 7, {"name": "no type"}, {"type": "tool"}, stix("x" * 501), stix("Wren") | {"type": "threat actor"})
    )
    assert [record.fields for record in parsed.records] == [
        {"source_id": odd["id"], "name": "Moth", "aliases": ["Owl"], "tags": ["one"]}
    ]
    assert len(parsed.rejected) == 5


def test_a_type_or_a_flag_in_another_spelling_means_the_same():
    (record,) = read(bundle(stix("Moth", type="malware", is_family="False") | {"type": "Malware"})).records
    assert (record.type, record.fields["is_family"]) == ("malware", False)


@pytest.mark.parametrize("data", [b"", b"<html>", b'{"objects": [', b'{"a": 1}', b'{"type": "rat", "values": []}'])
def test_what_is_not_a_feed_is_refused(data):
    with pytest.raises(BadPayload):
        read(data)


def test_a_galaxys_leak_sites_feed_the_boundary_and_stay_out_of_records():
    galaxy = {
        "type": "ransomware",
        "values": [{"value": "Moth", "uuid": "1", "meta": {"links": ["http://moth.example/"]}}],
    }
    parsed = read(json.dumps(galaxy).encode())
    assert parsed.leak_addresses == {"http://moth.example/"}
    assert "moth.example" not in str(parsed.records)


def test_the_feeds_are_collected_as_assets(workspace, configure, loopback, cli, db):
    loopback.route("/misp_galaxy/", GALAXY)
    loopback.route("/microsoft_actors/", MAPPING)
    loopback.route("/mitre_attack/", json.loads(bundle(stix("Moth", type="intrusion-set"))))
    names = ["misp_galaxy", "microsoft_actors", "mitre_attack"]
    configure("".join(f'[sources.{n}]\nmirror = "{loopback.url}/{n}"\nseconds_between_requests = 0\n' for n in names))
    assert cli("collect", *names).code == 0
    assert cli("resolve", "--json").json["assets"]["unified_entities"]["contributors"] == 3
    assert column(db, "select tlp from entities") == ["clear"]


def test_the_real_files_unify_without_fusing_groups(workspace, shared, cli, db):
    files = {
        "misp_galaxy": "misp-galaxy",
        "mitre_attack": "mitre-attack-objects.tar.gz",
        "microsoft_actors": "MicrosoftMapping.json",
        "examples": "stix21-examples",
    }
    for source, file in files.items():
        assert cli("entities", "import", shared / "data/actors" / file, "--source", source).code == 0
    groups = column(
        db,
        """select m.entity_id from members m join observations o on o.seq = m.observation
        where o.source = 'mitre_attack' and o.type = 'threat-actor'""",
    )
    assert len(groups) == len(set(groups)) == 176
    for name in ("APT28", "APT29", "Sandworm", "Mustang Panda"):
        best = cli("entities", "show", name, "--type", "threat-actor", "--json").json["matches"][0]
        assert sorted(contributor["source"] for contributor in best["contributors"]) == sorted(list(files)[:3])
    malware = entity_of(db, "malware")
    assert malware["NotPetya"] not in (malware["Petya"], malware["PetrWrap Ransomware"])
    assert audit_lineage(workspace).violations == 0
