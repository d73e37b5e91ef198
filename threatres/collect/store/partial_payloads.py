"""Payloads that lack some of their source's columns. An absent column says nothing, so what is known stays known."""

from collections.abc import Collection, Sequence

import orjson

from threatres.collect.rules.same_records import same_records
from threatres.collect.store.versions import RecordVersion, Tombstones, canonical, versions_of
from threatres.model.records import Fields, Parsed
from threatres.store.database import Database, array, column, value


def add_aliases(db: Database, source: str, parsed: Parsed, tombstones: Tombstones) -> None:
    """Note which stored records the payload's rows state under another key. `versions_of` then gives their ids."""
    ever_absent = column(db, "select distinct unnest(absent_fields) from parses where source = %s", [source])
    absent = {*ever_absent, *parsed.absent_fields}.intersection(parsed.identity)
    if not absent and not parsed.keys_vary:
        return
    query = "select record_id, fields from current_observations where source = %s order by seq"
    stored: dict[str, Fields] = dict(db.execute(query, [source]).fetchall())
    versions = {version.record_id: version for version in versions_of(db, source, parsed.records, tombstones)}
    new = {record: orjson.loads(version.fields) for record, version in versions.items() if record not in stored}
    others = {record: fields for record, fields in stored.items() if record not in versions}
    aliases = same_records(new, others, parsed.identity, absent)
    db.execute(
        """insert into record_aliases (alias, record_id, source)
        select unnest(%s::uuid[]), unnest(%s::uuid[]), %s on conflict do nothing""",
        [array(aliases), array(aliases.values()), source],
    )


def with_known_values(
    db: Database, source: str, versions: Sequence[RecordVersion], absent: Collection[str], replayed: str | None
) -> list[RecordVersion]:
    """Each version with the values that its record has now for the absent fields.

    A replay of the payload `replayed` keeps the values that it took the first time, whatever has arrived since.
    """
    if not absent:
        return list(versions)
    query = """select record_id, fields from observations o
        where record_id = any(%(records)s::uuid[]) and fields ?| %(absent)s and coalesce(
            (select holds + '{}' from parses where (source, payload) = (%(source)s, %(replayed)s) and error is null)
                @> seq,
            not exists (select from superseded s where s.seq = o.seq))"""
    records = array(version.record_id for version in versions)
    given = {"records": records, "absent": list(absent), "source": source, "replayed": replayed}
    known: dict[str, Fields] = dict(db.execute(query, given, prepare=False).fetchall())

    def completed(version: RecordVersion) -> RecordVersion:
        kept = {name: stated for name, stated in known[version.record_id].items() if name in absent}
        return version._replace(fields=canonical(kept | orjson.loads(version.fields)))

    return [completed(version) if version.record_id in known else version for version in versions]


def may_hide_known_values(db: Database, source: str, payload: str) -> bool:
    """Whether a parsed payload lacks columns, and others have revised its records since. It is then parsed again."""
    query = """select true from parses p join superseded s using (source)
        where source = %s and payload = %s and absent_fields <> '{}' and p.holds @> s.seq limit 1"""
    return bool(value(db, query, [source, payload]))
