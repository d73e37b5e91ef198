"""Keeps redacted values out of payloads, also when a source sends them again."""

from collections.abc import Callable

from threatres.collect.archive import REPLACE_LOCK, WRITE_LOCK, Archive
from threatres.collect.service.payload_edits import edited, unredacted_values
from threatres.collect.store import fetches, redactions
from threatres.collect.store.versions import RecordVersion, versions_of
from threatres.model.records import Parsed
from threatres.sources.declaration import Source
from threatres.store.database import Database, exclusive


def reapply_redactions(archive: Archive, db: Database, source: Source, payload: str, parsed: Parsed) -> None:
    """Take redacted values out of a payload that has brought them in again."""
    tombstones = redactions.tombstones(db, source.name)
    if tombstones and unredacted_values(versions_of(db, source.name, parsed.records, tombstones), tombstones):
        data = archive.get(payload)
        if data and (after := edited(data, payload_reader(db, source, payload, tombstones), tombstones)) != data:
            replace_payload(archive, db, payload, after)


def payload_reader(
    db: Database, source: Source, payload: str, tombstones: dict[str, list[str]]
) -> Callable[[bytes], list[RecordVersion]]:
    location = fetches.first_location(db, source.name, payload)
    return lambda data: list(versions_of(db, source.name, source.read(data, location).records, tombstones))


def replace_payload(archive: Archive, db: Database, payload: str, after: bytes | None) -> None:
    with exclusive(db, REPLACE_LOCK), exclusive(db, WRITE_LOCK), db.transaction():
        redactions.log_replacement(db, payload, archive.replace(payload, after))
