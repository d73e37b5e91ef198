"""Brings vendor incidents up to date with the incidents that a resolve has just changed, in the same transaction."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from threatres.collect.store import observations
from threatres.incidents.vendors.model.mentions import MemberRow, Role
from threatres.incidents.vendors.rules.grouping import vendor_members
from threatres.incidents.vendors.rules.inference import MIN_LIFT, agreed_days, comparable_days, lift
from threatres.incidents.vendors.rules.naming import leads_of, mention_leads, name_leads, own_names, with_maker
from threatres.incidents.vendors.rules.reading import read_vendors
from threatres.incidents.vendors.store import members, mentions
from threatres.incidents.vendors.store.mentions import MentionRow
from threatres.model.records import Report
from threatres.normalize.reports import Normalized
from threatres.organisations.sources import kev
from threatres.organisations.store.products import product_makers
from threatres.resolution.store.entities import mark_changed
from threatres.store.database import Database, analyze


class EventRecord(NamedTuple):
    event_id: str
    report: Report
    normalized: Normalized


def products_state(db: Database) -> str:
    """Text that changes whenever the list of products does."""
    return observations.state_of(db, [kev.SOURCE.name])


def update_vendors(db: Database, records_of: Callable[[set[str]], Iterable[EventRecord]]) -> None:
    """Call it once events are written. `records_of` gives the records of the events that have these ids.

    It reads only the records of changed events, and regroups only the vendors that those name or are named like.
    """
    changed, products = mentions.changed_events(db), products_state(db)
    everything = products != mentions.products_used(db)
    if not changed and not everything:
        return
    makers = product_makers(db)
    before = mentions.take_mentions(db, None if everything else changed)
    rows = [row for row in before if row.event_id not in changed] + list(_read(records_of(changed)))
    rows = [row._replace(leads=sorted(mention_leads(with_maker(row.mention, makers)))) for row in rows]
    mentions.add_mentions(db, rows)
    leads = {lead for row in (*before, *rows) for lead in row.leads}
    if everything:
        mentions.set_products_used(db, products)
        analyze(db, "vendor_mentions")
    else:
        leads |= members.leads_of_members(db, changed)
        of_victims = {lead for record in records_of(changed) for lead in name_leads(record.normalized.name)}
        leads |= mentions.linked_leads(db, leads | of_victims)
    placed = [found._replace(mention=with_maker(found.mention, makers)) for found in mentions.mentions_with(db, leads)]
    own_leads = leads_of({name for found in placed for name in own_names(found.mention)})
    named = vendor_members(placed, mentions.events_named(db, own_leads))
    affected = members.replace_named(db, None if everything else leads, named)
    if everything:
        analyze(db, "vendor_members")
    affected |= members.replace_inferred(db, list(_inferred(db)))
    mark_changed(db, affected - changed)


def _read(records: Iterable[EventRecord]) -> Iterator[MentionRow]:
    for event_id, report, normalized in records:
        for rank, mention in enumerate(read_vendors(report, normalized.name)):
            is_dated = normalized.reported and normalized.reported.precision != "year"
            yield MentionRow(
                **mention._replace(other_names=list(mention.other_names))._asdict(),
                event_id=event_id,
                record_id=report.id,
                rank=rank,
                source=report.source,
                reported=date.fromordinal(normalized.reported.first) if normalized.reported and is_dated else None,
                leads=[],
            )


def _inferred(db: Database) -> Iterator[MemberRow]:
    agreed = agreed_days(members.named_on_days(db), members.upstream_incidents(db))
    days = {day for candidate in agreed for day in (candidate.day, *comparable_days(candidate.day))}
    filings = members.count_unnamed_filings(db, days)
    for tell_tale in (candidate for candidate in agreed if lift(candidate.day, filings) >= MIN_LIFT):
        day, named = tell_tale.day, members.least_marked_member(db, tell_tale)
        for filing in members.unnamed_filings(db, tell_tale, named):
            yield MemberRow(
                incident_id=named.incident_id,
                vendor=named.vendor,
                product=named.product,
                event_id=filing.event_id,
                role=Role.INFERRED,
                record_id=None,
                evidence=f"No record names a vendor. The breach began on {day}, as it did at this vendor's customers.",
                sources=sorted({*filing.sources, *named.sources}),
                names=[],
                leads=[],
                breach_day=day,
                tlp=named.tlp,
            )
