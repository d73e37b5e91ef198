"""The matches that people have dismissed."""

from collections.abc import Iterable, Mapping, Sequence

from threatres.alerts.model import Dismissal, NewDismissal
from threatres.alerts.rules.dismissals import DismissedMatch, strength_of
from threatres.alerts.store.watchlists import find
from threatres.model.errors import NotFound
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding
from threatres.store.database import Database, column, fetch_all, fetch_one


def add(
    db: Database, name: str, key: str, supplier: Supplier, findings: Sequence[Finding], author: str, reason: str
) -> NewDismissal:
    """`findings` are the supplier's at one victim, closest first."""
    query = """insert into dismissals
        (watchlist, supplier, supplier_keys, victim, records, contents, strength, tlp, author, reason)
        values (%s, %s, %s, %s, %s::uuid[], %s, %s, %s, %s, %s) returning id, supplier, victim"""
    closest = findings[0]
    # The record that is quoted comes first, since the dismissal is hidden when that one is.
    records = [closest.matched, *(record for finding in findings for record in finding.records)]
    listed = {record.record_id: record.content for record in records}
    # A domain that it shares would pass the dismissal to another supplier once this one is removed.
    shared = set(column(db, "select unnest(domains) from suppliers where watchlist = %s and key <> %s", [name, key]))
    whose = name, supplier.label, list(dict.fromkeys([key, *(own for own in supplier.keys if own not in shared)]))
    what = closest.matched.name, list(listed), sorted(set(listed.values()))
    strength = strength_of(closest).value
    return fetch_one(db, NewDismissal, query, [*whose, *what, strength, closest.matched.tlp, author, reason])


def drop(db: Database, name: str, dismissal_id: int) -> None:
    query = "delete from dismissals where watchlist = %s and id = %s"
    if not db.execute(query, [name, dismissal_id]).rowcount:
        raise NotFound(f"the watchlist {name} has no dismissal {dismissal_id}")


def dismissals(db: Database, name: str, supplier_key: str | None = None) -> list[Dismissal]:
    query = """select id, supplier, victim, author, reason, dismissed_at from dismissals
        where watchlist = %s and coalesce(%s = any(supplier_keys), true) order by id desc"""
    return fetch_all(db, Dismissal, query, [find(db, name).name, supplier_key])


def by_supplier_key(db: Database, name: str) -> dict[str, list[DismissedMatch]]:
    """Each dismissal is listed under every name key and domain that its supplier has had.

    While its supplier is on the list, it is listed under that key alone, since others may share one of its domains.
    """
    query = """select unnest(coalesce((
                select array[key] from suppliers s where s.watchlist = d.watchlist and key = any(supplier_keys)
                order by array_position(supplier_keys, key) limit 1), supplier_keys)),
            victim, records::text[], contents, strength
        from dismissals d where watchlist = %s"""
    found: dict[str, list[DismissedMatch]] = {}
    for key, victim, records, contents, strength in db.execute(query, [name]):
        found.setdefault(key, []).append(DismissedMatch(victim, frozenset(records), frozenset(contents), strength))
    return found


def all_keys(db: Database, name: str) -> set[str]:
    """The name keys and domains of every supplier that has a dismissal."""
    return set(column(db, "select unnest(supplier_keys) from dismissals where watchlist = %s", [name]))


def unlisted_suppliers(db: Database, name: str, listed_keys: Iterable[str]) -> dict[str, Supplier]:
    """The suppliers that have a dismissal and none of these keys, by their first key."""
    query = "select supplier_keys[1], supplier from dismissals where watchlist = %s and not supplier_keys && %s::text[]"
    return {key: Supplier((label,)) for key, label in db.execute(query, [name, list(listed_keys)])}


def extend_to(db: Database, name: str, new_keys: Mapping[str, str]) -> None:
    """Make the dismissals of each old supplier key hold for the new one too."""
    query = """update dismissals set supplier_keys = supplier_keys || new_key
        from unnest(%s::text[], %s::text[]) keys (old_key, new_key)
        where watchlist = %s and old_key = any(supplier_keys) and new_key <> all(supplier_keys)"""
    db.execute(query, [list(new_keys), list(new_keys.values()), name])


def records_of_victim(db: Database, entity_or_record: str) -> set[str]:
    """The records of a victim, given its id or the id of one of its events or records."""
    query = """select record_id from members where entity_id in (
            select %(id)s::uuid union all select victim_id from events where id = %(id)s
            union all select entity_id from members where record_id = %(id)s and entity_type = 'victim')"""
    return {entity_or_record, *column(db, query, {"id": entity_or_record})}
