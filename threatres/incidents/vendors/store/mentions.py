"""The table of mentions, and what grouping needs to know of the incidents around them."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Cue, DatedEvent, NamedEvent, PlacedMention, VendorMention
from threatres.store.database import Database, array, column, copy_rows, fetch_all, value
from threatres.store.visibility import own_marking

# Over `events e`.
BREACH_DAY = "case when e.date_meaning = 'breach' and e.date_precision in ('day', 'second') then e.date end"
# An incident that is dated only to a year cannot be placed in any period.
_KNOWN_DAY = "case when e.date_precision <> 'year' then e.date end"
MARKING_RANK = "array_position(enum_range(null::tlp), {}) - 1"
_EVENT_COLUMNS = f"e.id, e.victim_id, e.sources, {BREACH_DAY}"


class MentionRow(NamedTuple):
    """A row of `vendor_mentions`."""

    event_id: str
    record_id: str
    rank: int
    source: str
    reported: date | None
    name: str
    cue: Cue
    evidence: str
    is_own: bool
    customer: str | None
    other_names: list[str]
    maker: str | None
    leads: list[str]

    @property
    def mention(self) -> VendorMention:
        return VendorMention._make(getattr(self, name) for name in VendorMention._fields)


def changed_events(db: Database) -> set[str]:
    """The incidents that this transaction has added, changed or retired."""
    query = """select id from entities where type = 'event' and changed_at = (select publication_time())
        union all select id from retired_ids where type = 'event' and retired_at = (select publication_time())"""
    return set(column(db, query))


def take_mentions(db: Database, events: Collection[str] | None) -> list[MentionRow]:
    """Delete and return the mentions of these incidents, or with None, all."""
    condition = "true" if events is None else "event_id = any(%(events)s::uuid[])"
    query = f"delete from vendor_mentions where {condition} returning {', '.join(MentionRow._fields)}"
    return fetch_all(db, MentionRow, query, {"events": array(events or ())})


def add_mentions(db: Database, rows: Iterable[MentionRow]) -> None:
    copy_rows(db, "vendor_mentions", MentionRow._fields, rows)


def linked_leads(db: Database, leads: Collection[str]) -> set[str]:
    """The leads of every mention that has one of these, and so on until no more are found."""
    found, new = set[str](), set(leads)
    while new:
        query = """select distinct unnest(m.leads) from unnest(%s::text[]) lead
            join vendor_mentions m on m.leads @> array[lead]"""
        new = set(column(db, query, [list(new)])) - found
        found |= new
    return found


def mentions_with(db: Database, leads: Collection[str]) -> list[PlacedMention]:
    query = f"""select {", ".join(f"m.{name}" for name in MentionRow._fields)},
            own.tlp, {MARKING_RANK.format("greatest(s.tlp, own.tlp)")},
            {_EVENT_COLUMNS}, coalesce(m.reported, {_KNOWN_DAY})
        from vendor_mentions m join events e on e.id = m.event_id join sources s on s.name = m.source,
            lateral (select {own_marking("o")} as tlp from members join observations o on o.seq = observation
                where members.record_id = m.record_id and entity_type = 'event' offset 0) own
        where m.leads && %s::text[] order by m.record_id, m.rank"""
    placed, width = [], len(MentionRow._fields)
    for values in db.execute(query, [list(leads)]):
        row, (tlp, marking, *event) = MentionRow._make(values[:width]), values[width:]
        mention = row.mention._replace(cue=Cue(row.cue))
        placed.append(PlacedMention(mention, row.record_id, row.rank, row.source, marking, DatedEvent(*event), tlp))
    return placed


def events_named(db: Database, leads: Collection[str]) -> list[NamedEvent]:
    """The incidents that have a record whose name starts with one of these leads, or whose alias is one."""
    # `offset 0` keeps each step to one index look-up per row, whatever the planner guesses of the range.
    query = f"""select distinct n.name, n.record_id, {_EVENT_COLUMNS}, {_KNOWN_DAY}, (
            select {MARKING_RANK.format(f"greatest(s.tlp, {own_marking('o')})")}
            from observations o join sources s on s.name = o.source where o.seq = m.observation)
        from (
                select n.* from unnest(%(leads)s::text[]) lead, lateral (select name, record_id from normalized
                    where name_key collate "C" between lead and lead || chr(1114111) and not masked offset 0) n
                union select name, record_id from normalized where alias_keys && %(leads)s::text[]
            ) n,
            lateral (select * from members where record_id = n.record_id and entity_type = 'event' offset 0) m,
            lateral (select * from events where id = m.entity_id offset 0) e"""
    found = db.execute(query, {"leads": list(leads)})
    return [NamedEvent(name, record_id, DatedEvent(*event), marking) for name, record_id, *event, marking in found]


def products_used(db: Database) -> str | None:
    used: str | None = value(db, "select products from vendor_inputs")
    return used


def set_products_used(db: Database, products: str) -> None:
    db.execute("delete from vendor_inputs")
    db.execute("insert into vendor_inputs values (%s)", [products])


def forget(db: Database, names: Collection[str], mark: str) -> None:
    """Drop all that was read from the record that has just been redacted. The next resolve reads what is left of it."""
    redacted = "(select record_id from redactions order by id desc limit 1)"
    db.execute(f"delete from vendor_mentions where record_id = {redacted}")
    db.execute(f"delete from vendor_members where record_id = {redacted}")
    db.execute("delete from vendor_inputs")
