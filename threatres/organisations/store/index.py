"""Writes the keyed listings and ties, which are derived from single observations."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from threatres.model.records import REPORT, Observation
from threatres.organisations.model.listings import LISTING, IndexedListing
from threatres.organisations.model.ties import IndexedTie, TieEnd
from threatres.organisations.rules.wording import CUE
from threatres.store.database import (
    Database,
    analyze,
    columns_of,
    copy_rows,
    estimated_rows,
    fetch_all,
    is_bulk_write,
    value,
)

_TABLES = ("listings", "listing_keys", "ties")
_TIE_COLUMNS = (
    *("seq", "record_id", "source", "relation", "since", "until"),
    *(f"{side}_{part.removesuffix('_id')}" for side in ("left", "right") for part in TieEnd._fields),
)


class WordedRecord(NamedTuple):
    """A report whose words may state a tie."""

    seq: int
    record_id: str
    source: str
    kind: str
    name: str
    description: str


def clear(db: Database) -> None:
    for table in _TABLES:
        db.execute(f"delete from {table}")


def listings_after(db: Database, seq: int) -> list[Observation]:
    """Earlier versions are included, since one can become current again without being stored again."""
    query = f"select {columns_of(Observation)} from observations where type = %s and seq > %s"
    return fetch_all(db, Observation, query, [LISTING, seq])


def worded_records_after(db: Database, seq: int) -> list[WordedRecord]:
    query = """select * from (
            select seq, record_id, source, kind, fields ->> 'name' as name,
                coalesce(fields ->> 'description', '') as description
            from observations o join sources s on s.name = o.source where type = %(type)s and seq > %(seq)s
        ) reports where lower(name || ' ' || description) ~ %(cue)s"""
    return fetch_all(db, WordedRecord, query, {"type": REPORT, "seq": seq, "cue": CUE})


def add_listings(db: Database, listings: Sequence[tuple[Observation, IndexedListing]]) -> None:
    rows = ((stated.seq, stated.record_id, stated.source, *listing) for stated, listing in listings)
    copy_rows(db, "listings", ("seq", "record_id", "source", *IndexedListing._fields), rows)
    keys = ((key, stated.seq) for stated, listing in listings for key in (*listing.name_keys, *listing.domains))
    copy_rows(db, "listing_keys", ("key", "seq"), keys)


def add_ties(db: Database, ties: Iterable[tuple[Observation | WordedRecord, IndexedTie]]) -> None:
    rows = (
        (stated.seq, stated.record_id, stated.source, str(tie.relation), tie.since, tie.until, *tie.left, *tie.right)
        for stated, tie in ties
    )
    copy_rows(db, "ties", _TIE_COLUMNS, rows)


def analyze_after(db: Database, rows_written: int) -> None:
    if is_bulk_write(rows_written, estimated_rows(db, "listings")):
        analyze(db, *_TABLES)


def last_redaction(db: Database) -> int:
    return int(value(db, "select coalesce(max(id), 0) from redactions"))


def forget(db: Database, _names: Iterable[str], mark: str) -> None:
    """Delete what was derived from the redacted record, whose id is in `mark`. The next resolve derives it again."""
    redacted = "strpos(%(mark)s, record_id::text) > 0"
    db.execute(f"delete from listing_keys where seq in (select seq from listings where {redacted})", {"mark": mark})
    for table in ("listings", "ties"):
        db.execute(f"delete from {table} where {redacted}", {"mark": mark})
