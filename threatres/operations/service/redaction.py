"""Takes personal data out of one record and the payloads that hold it, now and whenever it is collected again."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from threatres.collect.archive import DamagedPayload
from threatres.collect.service.payload_edits import edited, occurs, texts_in
from threatres.collect.service.tombstones import payload_reader, replace_payload
from threatres.collect.store import redactions
from threatres.collect.store.versions import mark
from threatres.features import FEATURES, import_all
from threatres.model.access import OWNER, User
from threatres.model.decisions import Decider
from threatres.model.errors import BadPayload, NotFound, Refusal
from threatres.model.ids import parse_id
from threatres.model.records import DATE_FIELDS, Fields, Observation
from threatres.operations.model import RedactionChanges, RedactionSummary
from threatres.operations.store import quotations
from threatres.operations.withheld import delete_withheld
from threatres.resolution.store import records
from threatres.sources.declaration import Source
from threatres.store.clearance import reading_as
from threatres.store.database import Database, exclusive
from threatres.workspace import Workspace

# These fields are parsed as markings or times, so they cannot be replaced with the text "[redacted ...]".
_TYPED_FIELDS = {*DATE_FIELDS, "tlp", "created", "start_time", "end_time", "observed_time"}


def redact(
    workspace: Workspace,
    record_id: str,
    fields: Collection[str],
    decider: Decider,
    discard: bool = False,
    user: User = OWNER,
) -> RedactionSummary:
    """If a payload cannot be edited without changing other records, refuse; or with `discard`, delete its bytes."""
    record_id = parse_id(record_id)
    with workspace.connect() as db, exclusive(db, "observations"), exclusive(db, "normalized"):
        versions = _visible_versions(db, record_id, user)
        if not versions:
            raise NotFound(f"no record has the id {record_id}; `threatres show` lists an event's records")
        stated = _texts_by_field([version.fields for version in versions], record_id)
        if unknown := set(fields) - stated.keys():
            raise Refusal(f"the record has no text field {min(unknown)!r}; it has {', '.join(sorted(stated))}")
        names = stated["name"] if "name" in fields else set()
        fields = sorted(
            {*fields, *(field for field in stated for name in names if _quotes(field, stated[field], name))}
        )
        values = sorted({text for field in fields for text in stated[field]})
        source = workspace.registry.get(versions[0].source)
        tombstones = redactions.tombstones(db, source.name)
        tombstones[record_id] = [*tombstones.get(record_id, ()), *fields]

        edits = _quarantine_edits(workspace, db, record_id, values)
        edits |= _payload_edits(workspace, db, source, record_id, tombstones, values)
        lost = [payload for payload, after in edits.items() if after is None]
        if lost and not discard:
            raise Refusal(
                f"{len(lost)} payloads, such as {lost[0][:12]}, cannot be edited in place, so nothing was changed; "
                "--discard-payloads deletes their bytes and keeps their observations"
            )
        # Edit the payloads first. If this is interrupted, the record still has the values that a second try needs.
        for payload, after in edits.items():
            replace_payload(workspace.archive, db, payload, after)
        with db.transaction():
            changed = redactions.redact_observations(db, record_id, source.name, fields, decider)
            for redactor in import_all(feature.redactors for feature in FEATURES):
                redactor.forget(db, names, mark(record_id))
            quotations.redact_quotations(db, values, mark(record_id))
            redactions.forget_previews(db)
        # A message that was kept out of Dagster can quote any record.
        delete_withheld(workspace.settings, datetime.now(UTC))
        quoting = redactions.records_quoting(db, sorted(names) or values)
        changes = RedactionChanges(
            fields=fields,
            versions_redacted=changed,
            payloads_edited=len(edits) - len(lost),
            payloads_discarded=len(lost),
            still_quoted_by=[other for other in quoting if _visible_versions(db, other, user)],
        )
        return RedactionSummary(source.group, changes)


def _payload_edits(
    workspace: Workspace,
    db: Database,
    source: Source,
    record_id: str,
    tombstones: dict[str, list[str]],
    values: Sequence[str],
) -> dict[str, bytes | None]:
    """The new bytes of each payload that must change, or None for a payload that cannot be edited."""
    edits: dict[str, bytes | None] = {}
    for payload in redactions.payloads_holding(db, record_id):
        try:
            data = workspace.archive.get(payload)
        except DamagedPayload:
            edits[payload] = None
            continue
        try:
            after = data and edited(data, payload_reader(db, source, payload, tombstones), tombstones)
            if after != data:
                edits[payload] = after
        except BadPayload:
            # The payload cannot be parsed, so it is affected if the values occur anywhere in it.
            if occurs(data, values):
                edits[payload] = None
    return edits


def _quarantine_edits(
    workspace: Workspace, db: Database, record_id: str, values: Sequence[str]
) -> dict[str, bytes | None]:
    """The new bytes of each payload, of any source, with a quarantined row that quotes one of the values."""
    edits: dict[str, bytes | None] = {}
    quoted = [(record_id, value) for value in sorted(values, key=len, reverse=True)]
    for name, payload in quotations.quarantined_payloads(db, values):
        tombstones = redactions.tombstones(db, name)
        try:
            data = workspace.archive.get(payload)
            read = payload_reader(db, workspace.registry.get(name), payload, tombstones)
            if data and (after := edited(data, read, tombstones, quoted)) != data:
                edits[payload] = after
        except (DamagedPayload, BadPayload, NotFound):
            edits[payload] = None
    return edits


def _visible_versions(db: Database, record_id: str, user: User) -> list[Observation]:
    with reading_as(db, user):
        return records.versions_of(db, record_id)


def _texts_by_field(versions: Sequence[Fields], record_id: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for fields in versions:
        for field in fields.keys() - _TYPED_FIELDS:
            if texts := texts_in(fields[field]):
                found.setdefault(field, set()).update(set(texts) - {mark(record_id)})
    return found


def _quotes(field: str, texts: Collection[str], name: str) -> bool:
    """Whether any of a field's texts contains the name, with any or no separators between its words.

    Prose shortens names, so in a description or a reference, two neighbouring words of the name are enough.
    """
    words = re.findall(r"[^\W_]+", name)
    runs = [words, *(pairwise(words) if field in ("description", "reference") else ())]
    pattern = "|".join(r"[\W_]*".join(run) for run in runs)
    return bool(words) and any(re.search(rf"(?<![^\W_])({pattern})(?![^\W_])", text, re.IGNORECASE) for text in texts)
