"""The tables that an edition freezes, and the views that show them as they were.

The views have the tables' own names. So with their schema first in the search path, any query reads the edition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from threatres.model.entities import EVENT
from threatres.model.groups import ACTORS, INCIDENTS


@dataclass(frozen=True)
class FrozenTable:
    # The table's columns by which queries find a row, under the indexed column of `edition_rows` that holds each.
    keys: Mapping[str, str] = field(default_factory=dict)
    # Which rows `t` are frozen.
    rows: str = "true"
    # Columns that an edition shows as they are today, as expressions over the frozen row `t`.
    live: Mapping[str, str] = field(default_factory=dict)


# Threat entities are frozen too, since a group is found by their aliases.
_FROZEN_TYPES = f"in (select type from entity_types where scope in ('{INCIDENTS}', '{ACTORS}'))"
_EVENTS = FrozenTable({"id": "id", "other_id": "victim_id"})
FROZEN_TABLES = {
    "events": _EVENTS,
    "lower_events": _EVENTS,
    "entities": FrozenTable({"id": "id"}, f"t.type {_FROZEN_TYPES}"),
    "lower_entities": FrozenTable({"id": "id"}),
    "members": FrozenTable(
        {"id": "entity_id", "other_id": "record_id", "seq": "observation"}, f"t.entity_type {_FROZEN_TYPES}"
    ),
    "normalized": FrozenTable(
        {"other_id": "record_id", "seq": "seq"},
        f"t.seq in (select observation from members where entity_type = '{EVENT}')",
    ),
    "vendor_members": FrozenTable({"id": "event_id", "other_id": "record_id"}),
    "threat_names": FrozenTable({"id": "entity_id"}),
    # What may be shown or shared must follow the source's present terms.
    "sources": FrozenTable(
        live={
            name: f"(select {name} from threatres.sources where name = t.name)" for name in ("tlp", "redistributable")
        }
    ),
}
# No count or export reads these, and they change when the answer does not.
UNFROZEN_COLUMNS = ("fingerprint", "scope", "rules_version", "issued_at", "changed_at", "evidence", "leads")
# Decisions only grow, so those of an edition need no copy.
EDITION_DECISIONS = """select * from threatres.decisions
    where id <= (select last_decision from threatres.editions where id = reader_edition())"""


def edition_view(table: str, columns: Sequence[str]) -> str:
    """A query for the table's rows in the edition that the connection reads."""
    frozen = FROZEN_TABLES[table]
    shown = {name: f't."{name}"' for name in columns}
    shown |= {name: f"r.{key}" for key, name in frozen.keys.items()} | dict(frozen.live)
    select_list = ", ".join(f'{expression} as "{name}"' for name, expression in shown.items())
    return f"""select {select_list}
        from threatres.edition_rows r, jsonb_populate_record(null::threatres.{table}, r.content) t
        where r.table_name = '{table}' and r.first_edition <= reader_edition()
            and (r.last_edition is null or r.last_edition >= reader_edition())"""
