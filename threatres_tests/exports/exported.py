"""Helpers that run an export and parse what it wrote."""

import csv
import io
import json
import tarfile

import stix2
from stix2validator import ValidationOptions, validate_string

from threatres.exports.model import ExportFormat, ExportOptions
from threatres.exports.service import export_events
from threatres.incidents.model.filters import EventFilter
from threatres.model.access import User
from threatres.model.markings import Tlp


def exported(workspace, form, options=None, clearance=Tlp.RED, **wanted):
    """The bytes; for a MISP feed, file name to bytes."""
    reader = User("reader", clearance=clearance)
    export = export_events(workspace, reader, ExportFormat(form), EventFilter(**wanted), ExportOptions(**options or {}))
    data = b"".join(export.chunks)
    if form != "misp":
        return data
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {member.name.partition("/")[2]: archive.extractfile(member).read() for member in archive}


def all_text(workspace, form, options=None, **wanted):
    data = exported(workspace, form, options, **wanted)
    return (b"".join(data.values()) if form == "misp" else data).decode()


def csv_rows(workspace, **wanted):
    return list(csv.DictReader(io.StringIO(exported(workspace, "csv", **wanted).decode("utf-8-sig"))))


def stix_objects(workspace, kind=None, options=None, **wanted):
    objects = json.loads(exported(workspace, "stix", options, **wanted))["objects"]
    return [
        stix_object for stix_object in objects if kind in (None, stix_object["type"], stix_object.get("identity_class"))
    ]


def misp_events(workspace, options=None, **wanted):
    files = exported(workspace, "misp", options, **wanted)
    return [json.loads(files[f"{uuid}.json"])["Event"] for uuid in json.loads(files["manifest.json"])]


def assert_valid_stix(data):
    """Validate strictly, except for two recommendations: random ids, and no relationship from an Incident."""
    bundle = stix2.parse(data.decode(), allow_custom=False)
    result = validate_string(data.decode(), ValidationOptions(version="2.1", strict=True, disabled=["103", "202"]))
    assert result.is_valid, [str(error) for error in result.errors]
    ids = [stix_object.id for stix_object in bundle.objects]
    assert len(ids) == len(set(ids))
    for stix_object in bundle.objects:
        if not stix_object.get("revoked"):
            ends = (stix_object.get(name) for name in ("source_ref", "target_ref", "created_by_ref"))
            assert {*filter(None, ends), *stix_object.get("object_marking_refs", ())} <= set(ids)
