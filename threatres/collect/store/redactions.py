"""Redactions, which are the only change that the database allows to an observation.

A tombstone is the lasting note that some fields of a record were redacted. It applies to later versions too.
"""

from collections.abc import Sequence

from threatres.collect.store.versions import RecordVersion, canonical, mark, redacted, storable
from threatres.model.decisions import Decider
from threatres.store.database import Database, column, digest


def tombstones(db: Database, source: str) -> dict[str, list[str]]:
    query = "select record_id, array_agg(field) from redactions, unnest(fields) field where source = %s group by 1"
    return dict(db.execute(query, [source]).fetchall())


def redact_observations(db: Database, record: str, source: str, fields: Sequence[str], decider: Decider) -> int:
    """Redact every version of a record, and drop what was derived from it. Returns how many versions changed."""
    db.execute(
        "insert into redactions (record_id, source, fields, author, reason) values (%s, %s, %s, %s, %s)",
        storable([record, source, fields, decider.author, decider.reason]),
    )
    query = "select seq, type, fields from observations where record_id = %s and fields ?| %s"
    stored = db.execute(query, [record, list(fields)]).fetchall()
    for seq, kind, stated in stored:
        kept = redacted(RecordVersion(record, kind, canonical(stated)), {record: fields}).fields
        db.execute(
            "update observations set fields = %s, digest = %s where seq = %s", [kept.decode(), digest(kept), seq]
        )
    db.execute("delete from normalized where record_id = %s", [record])
    # The next resolve describes these entities again. It may be held, so remove the values now.
    holders = "select entity_id from members where record_id = %(record)s"
    given = {"record": record, "fields": list(fields), "title": mark(record) if "name" in fields else None}
    for table in ("entities", "lower_entities"):
        db.execute(
            f"""update {table} set fingerprint = 0, title = coalesce(%(title)s, title),
                golden = golden - %(fields)s::text[], provenance = provenance - %(fields)s::text[]
            where id in ({holders})""",
            given,
        )
    db.execute(f"delete from threat_names where entity_id in ({holders})", given)
    return len(stored)


def payloads_holding(db: Database, record: str) -> list[str]:
    """The payloads that hold a record, that an earlier parser found it in, or that its source could not parse."""
    query = """select distinct p.payload from observations o join parses p on p.source = o.source
        and (p.holds @> o.seq or p.payload = o.payload or p.error is not null) where o.record_id = %s"""
    return column(db, query, [record])


def forget_previews(db: Database) -> None:
    """Delete the output of the preview job, which is the one place where Dagster's log names records."""
    # With `options=` in the URL, it can be in any schema.
    query = """select c.oid::regclass::text from pg_class c join pg_attribute a on a.attrelid = c.oid
        where (relname, attname) = ('event_logs', 'dagster_event_type') and pg_has_role(relowner, 'usage')"""
    for table in column(db, query):
        db.execute(f"delete from {table} where step_key = 'preview' and dagster_event_type = 'STEP_OUTPUT'")


def records_quoting(db: Database, texts: Sequence[str], limit: int = 100) -> list[str]:
    """The records with a version that has one of the texts in a field, whatever its case."""
    query = """select distinct record_id from observations, unnest(%s::text[]) quoted
        where strpos(lower(fields::text), lower(btrim(to_jsonb(quoted)::text, '"'))) > 0 order by 1 limit %s"""
    return column(db, query, [list(texts), limit])


def replacements(db: Database) -> dict[str, str | None]:
    """Each redacted payload with the SHA-256 of what stands in its place; None when it was discarded."""
    return dict(db.execute("select payload, replacement from redacted_payloads order by id").fetchall())


def log_replacement(db: Database, payload: str, replacement: str | None) -> None:
    db.execute("insert into redacted_payloads (payload, replacement) values (%s, %s)", [payload, replacement])
