"""Appends observations, and reads those that count."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import chain
from sys import intern
from typing import NamedTuple

from threatres.collect.rules.record_dates import date_span
from threatres.collect.store.partial_payloads import with_known_values
from threatres.collect.store.precedence import choose_current_versions
from threatres.collect.store.redactions import tombstones
from threatres.collect.store.versions import RecordVersion, canonical, redacted, storable, versions_of
from threatres.model.records import Observation, Parsed, Rejected
from threatres.store.database import (
    Database,
    analyze,
    array,
    copy_rows,
    digest,
    exclusive,
    insert_row,
    is_bulk_write,
    json_text,
    value,
)

_BATCH_ROWS = 10_000


class _NewObservation(NamedTuple):
    seq: int
    record_id: str
    digest: int
    revises: bool
    source: str
    type: str
    payload: str
    fields: str


class Changes(NamedTuple):
    # New observations.
    added: int = 0
    # Observations that have started or stopped counting.
    reordered: int = 0


def is_parsed(db: Database, source: str, payload: str) -> bool:
    query = "select true from parses where source = %s and payload = %s and error is null"
    return bool(value(db, query, [source, payload]))


def record_parse_failure(db: Database, source: str, payload: str, error: str) -> None:
    """Keep an earlier successful parse, so that a broken parser cannot withdraw records."""
    db.execute(
        """insert into parses (source, payload, error) values (%s, %s, %s)
        on conflict (source, payload) do update set error = excluded.error where parses.error is not null""",
        [source, payload, storable(error)],
    )


def append(db: Database, source: str, payload: str, parsed: Parsed, is_replay: bool = False) -> Changes:
    """Store one parse of a payload, in one transaction."""
    with exclusive(db, "observations"), db.transaction():
        redactions = tombstones(db, source)
        stated = list(versions_of(db, source, parsed.records, redactions))
        completed = with_known_values(db, source, stated, parsed.absent_fields, payload if is_replay else None)
        versions = [redacted(version, redactions) for version in completed]
        query = "select record_id, digest, seq from observations where record_id = any(%s::uuid[])"
        found = db.execute(query, [array(version.record_id for version in versions)], prepare=False).fetchall()
        stored = {(record, content): seq for record, content, seq in found}
        known = {record for record, _, _ in found}
        last = last_observation(db)
        held, new = [], list[_NewObservation]()
        for version in versions:
            record, content = version.record_id, digest(version.fields)
            seq = stored.get((record, content))
            if seq is None:
                seq = last + len(new) + 1
                fields = version.fields.decode()
                new.append(
                    _NewObservation(seq, record, content, record in known, source, version.type, payload, fields)
                )
            held.append(seq)
        _add_observations(db, source, new)
        replaced = db.execute("delete from parses where source = %s and payload = %s", [source, payload]).rowcount
        _add_parse(db, source, payload, parsed, stated, held, len(new))
        reordered = choose_current_versions(db, source, after_reparse=bool(replaced))
    if is_bulk_write(len(new), last):
        analyze(db, "observations")
    return Changes(len(new), reordered)


def last_observation(db: Database) -> int:
    return int(value(db, "select coalesce(max(seq), 0) from observations"))


def count_current(db: Database, record_type: str) -> int:
    """Of those that the reader may see. A source's stored count is not shown if any of its records is hidden."""
    query = """select (select coalesce(sum(observations), 0) from observation_counts where type = %(type)s)
        + (select count(*) from observations where source = any(partly_hidden_sources()) and type = %(type)s)
        - (select count(*) from superseded join observations o using (seq) where o.type = %(type)s)"""
    return int(value(db, query, {"type": record_type}))


def state_of(db: Database, sources: Collection[str]) -> str:
    """Text that changes whenever the current observations of these sources do."""
    query = """select concat_ws(':',
        (select max(upper(holds)) from parses where source = any(%(sources)s)),
        (select md5(string_agg(seq::text, ',' order by seq)) from superseded where source = any(%(sources)s)),
        (select max(id) from redactions where source = any(%(sources)s)))"""
    return str(value(db, query, {"sources": list(sources)}))


def current_observations(db: Database, types: Collection[str], where: str = "true") -> list[Observation]:
    query = f"select seq, record_id, source, type, fields from current_observations o where type = any(%s) and {where}"
    # In batches, and with one copy of each repeated name, since millions of these are held at once.
    found = db.cursor().stream(query, [list(types)], size=_BATCH_ROWS)
    return [
        Observation(seq, record, intern(source), intern(kind), fields) for seq, record, source, kind, fields in found
    ]


def _add_observations(db: Database, source: str, new: list[_NewObservation]) -> None:
    copy_rows(db, "observations", _NewObservation._fields, new)
    query = """insert into observation_counts as old values (%s, %s, %s)
        on conflict (source, type) do update set observations = old.observations + excluded.observations"""
    for record_type, added in Counter(observation.type for observation in new).items():
        db.execute(query, [source, record_type, added])


def _add_parse(
    db: Database, source: str, payload: str, parsed: Parsed, stated: list[RecordVersion], held: list[int], added: int
) -> None:
    span = date_span(parsed.records, datetime.now(UTC))
    newest_fields = canonical(span.newest_record.fields) if span.newest_record else None
    filled = Counter(chain.from_iterable(record.fields for record in parsed.records))
    insert_row(
        db,
        "parses",
        source=source,
        payload=payload,
        holds=_ranges(held),
        records=len(held),
        added=added,
        rejected=len(parsed.rejected),
        newest=parsed.as_of or span.newest,
        oldest=span.oldest,
        newest_record=next((version.record_id for version in stated if version.fields == newest_fields), None),
        newest_of_others=span.newest_of_others,
        absent_fields=sorted(parsed.absent_fields),
        notes=storable(parsed.notes),
        unknown_fields=storable(sorted(parsed.unknown_fields)),
        filled=json_text(storable(filled)),
    )
    copy_rows(
        db,
        "quarantine",
        ("source", "payload", *Rejected._fields),
        ((source, payload, *storable(row)) for row in parsed.rejected),
    )


def _ranges(numbers: list[int]) -> str:
    """As a multirange literal: 1, 2, 3, 7 gives `{[1,3],[7,7]}`."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return array(f"[{first},{last}]" for first, last in runs)
