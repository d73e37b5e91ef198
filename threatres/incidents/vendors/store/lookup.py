"""Finds vendor incidents by name, and gives the SQL through which events are shown and filtered by vendor."""

from collections.abc import Collection
from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Role
from threatres.incidents.vendors.rules.naming import without_trade, words_of
from threatres.model.errors import unknown_value
from threatres.normalize.names import is_generic
from threatres.store.database import Database, column

# For each of an event's two fields of vendors, the rows `m` of `vendor_members` that it lists.
VENDOR_FIELDS = {"vendors": "m.named_as is not null", "inferred_vendors": f"m.role = '{Role.INFERRED}'"}
# The vendor as the record `o` names it.
RECORD_VENDOR = """(select named_as from vendor_members
    where record_id = o.record_id and named_as is not null order by rank limit 1)"""

_MATCHING = """with matching as (
        select m.incident_id, m.vendor, is_product from vendor_members m,
            lateral (select unnest(m.names), false union all select unnest(m.product_names), true) n (name, is_product)
        where {})
    select distinct incident_id from vendor_members
    where vendor in (select vendor from matching where not is_product)
        or incident_id in (select incident_id from matching)"""


class NamedIncidents(NamedTuple):
    ids: list[str]
    # Whether the text is a whole name, and not only the first words of one.
    is_exact: bool


def vendors_of_event(field: str) -> str:
    """An expression for that field of the event `e`."""
    members = f"from vendor_members m where m.event_id = e.id and {VENDOR_FIELDS[field]}"
    return f"array(select distinct m.vendor {members} order by 1)"


def is_in_vendor_incidents(field: str, parameter: str) -> str:
    """A condition on the event `e`. The parameter holds ids of vendor incidents."""
    return f"""e.id in (select m.event_id from vendor_members m
        where m.incident_id = any(%({parameter})s::uuid[]) and {VENDOR_FIELDS[field]})"""


def incidents_named(db: Database, text: str) -> NamedIncidents:
    """All the vendor incidents of a vendor, under any of its spellings; or those of one product."""
    words = words_of(text)
    exact = _MATCHING.format("replace(name, ' ', '') = %s")
    for spelling in dict.fromkeys((words, without_trade(words))):
        if spelling and (ids := column(db, exact, ["".join(spelling)])):
            return NamedIncidents(ids, is_exact=True)
    if is_generic(words):
        return NamedIncidents([], is_exact=False)
    return NamedIncidents(column(db, _MATCHING.format("starts_with(name, %s)"), [f"{' '.join(words)} "]), False)


def named_members(db: Database, incidents: Collection[str]) -> list[str]:
    """The ids of the events in these vendor incidents, without the inferred ones."""
    query = f"""select distinct event_id from vendor_members
        where incident_id = any(%s::uuid[]) and role <> '{Role.INFERRED}'"""
    return column(db, query, [list(incidents)]) if incidents else []


def required_incidents(db: Database, text: str) -> list[str]:
    """Raises a Refusal for an unknown vendor, since an empty result would look like good news."""
    if ids := incidents_named(db, text).ids:
        return ids
    known = column(db, "select vendor from vendor_members union select product from vendor_members order by 1")
    raise unknown_value(
        "vendor", text, list(filter(None, known)), "`threatres vendors list` has those that records name"
    )
