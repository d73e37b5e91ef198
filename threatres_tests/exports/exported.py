"""Exports, read back."""

import csv
import io
import json
import tarfile

import stix2
from stix2validator import ValidationOptions, validate_string

from threatres.exports.model import ExportFormat, ExportOptions
from threatres.exports.service import export_events
from threatres.incidents.model.filters import EventFilter


def exported(workspace, form, options=None, **wanted):
    """The bytes; for a MISP feed, file name to bytes."""
    export = export_events(workspace, ExportFormat(form), EventFilter(**wanted), ExportOptions(**options or {}))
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
    return [one for one in objects if kind in (None, one["type"], one.get("identity_class"))]


def misp_events(workspace, options=None, **wanted):
    files = exported(workspace, "misp", options, **wanted)
    return [json.loads(files[f"{uuid}.json"])["Event"] for uuid in json.loads(files["manifest.json"])]


def assert_valid_stix(data):
    """Strictly, but for two pieces of advice: use random ids, and start no relationship at an Incident."""
    bundle = stix2.parse(data.decode(), allow_custom=False)
    result = validate_string(data.decode(), ValidationOptions(version="2.1", strict=True, disabled=["103", "202"]))
    assert result.is_valid, [str(error) for error in result.errors]
    ids = [one.id for one in bundle.objects]
    assert len(ids) == len(set(ids))
    for one in bundle.objects:
        if not one.get("revoked"):
            ends = (one.get(name) for name in ("source_ref", "target_ref", "created_by_ref"))
            assert {*filter(None, ends), *one.get("object_marking_refs", ())} <= set(ids)
