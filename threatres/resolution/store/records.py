"""Opens up one record: its versions, where each came from, and the entities that hold it."""

from threatres.model.access import OWNER, User
from threatres.model.ids import parse_id
from threatres.store.clearance import VISIBLE_ENTITY, VISIBLE_OBSERVATION, reader
from threatres.store.database import Database, Row, rows, value

RECORD = "record"
OBSERVATIONS = """select o.seq, o.record_id, o.source, s.title as source_title, s.kind, s.licence, s.credit,
        s.reliability, o.fields, o.collected_at, o.payload, seen.first_seen, seen.last_seen, seen.times_seen,
        (select location from threatres.fetches f where (f.source, f.payload) = (o.source, o.payload)
            order by id limit 1)
    from observations o join sources s on s.name = o.source join sightings seen on seen.seq = o.seq"""


def current_id(db: Database, text: str) -> str:
    """The id itself, or the one that it redirects to."""
    wanted = parse_id(text)
    return str(value(db, "select redirect from retired_ids where id = %s", [wanted]) or wanted)


def record(db: Database, record_id: str, user: User = OWNER) -> Row | None:
    """Every version of one record, with the one that counts first."""
    parameters = reader(db, user) | {"id": record_id}
    order = "order by exists (select from superseded x where x.seq = o.seq), o.seq desc"
    versions = rows(db, f"{OBSERVATIONS} where o.record_id = %(id)s and {VISIBLE_OBSERVATION} {order}", parameters)
    if not versions:
        return None
    placed = f"""select e.type, e.id from members m join entities e on e.id = m.entity_id
        where m.record_id = %(id)s and {VISIBLE_ENTITY} order by 1"""
    fields = versions[0]["fields"]
    return {
        "id": record_id,
        "type": RECORD,
        "title": str(fields.get("name") or fields.get("title") or record_id),
        "entities": dict(db.execute(placed, parameters).fetchall()),
        "skipped": value(db, "select reason from skips where id = %(id)s", parameters),
        "observations": versions,
    }
