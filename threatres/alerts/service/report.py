"""Makes the supplier report, and queues it each month for the channels that get it."""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.report import SupplierReport, board_summary
from threatres.alerts.rules.standings import start_of_last_month
from threatres.alerts.service.standings import watchlist_standing
from threatres.alerts.store import dismissals, watchlists
from threatres.alerts.wording.report import monthly_message
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings, EmailChannel
from threatres.channels.store import outbox
from threatres.collect.store.fetches import stored_sources
from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import strictest
from threatres.model.memory import gc_paused
from threatres.resolution.store.resolves import held_results
from threatres.store.database import Database
from threatres.workspace import Workspace


class _DueReport(NamedTuple):
    watchlist: StoredWatchlist
    channel: str
    since: date
    dedup_key: str


@gc_paused()
def supplier_report(workspace: Workspace, name: str, since: date | None = None) -> SupplierReport:
    """As the workspace's reader sees the watchlist."""
    now = datetime.now(UTC)
    if since and (since - now.date()).days > 1:
        raise Refusal(f"--since {since} is in the future")
    since, base_url = since or start_of_last_month(now.date()), workspace.settings.section(AlertSettings).base_url
    with workspace.connect() as db:
        standing = watchlist_standing(workspace, db, name)
        markings = [found.incident.tlp for supplier in standing.suppliers for found in supplier.incidents]
        markings += [victim.tlp for supplier in standing.suppliers for victim in supplier.dismissed]
        return SupplierReport(
            standing=standing,
            summary=board_summary(standing.suppliers, since, standing.today),
            since=since,
            made_at=now,
            marking=strictest([standing.coverage.marking, *markings]),
            sources=stored_sources(db),
            dismissals=len(dismissals.dismissals(db, name)),
            is_held=any(result.group == INCIDENTS for result in held_results(db)),
            base_url=base_url and base_url.rstrip("/"),
        )


def has_due_reports(workspace: Workspace) -> bool:
    with workspace.connect() as db:
        return any(_due_reports(db))


def queue_monthly_reports(workspace: Workspace, as_html: Callable[[SupplierReport], str]) -> list[str]:
    """Queue this month's report wherever it has not been, at each channel's clearance.

    Returns a line for each channel whose settings are missing or faulty. It gets its report once they are mended.
    """
    errors = []
    with workspace.connect() as db:
        for watchlist, name, since, dedup_key in list(_due_reports(db)):
            try:
                channel = find_channel(workspace.settings, name)
                report = supplier_report(workspace.for_reader(owner_at(channel.clearance)), watchlist.name, since)
            except Refusal as refusal:
                errors.append(f"the report of the watchlist {watchlist.name}: {refusal}")
                continue
            message = monthly_message(report, as_html(report) if isinstance(channel, EmailChannel) else None)
            outbox.enqueue(db, name, dedup_key, message, watchlist.owning_group)
    return errors


def _due_reports(db: Database) -> Iterator[_DueReport]:
    """After a month in which nothing ran, a report goes back to the day of the one before it."""
    this_month = datetime.now(UTC).date().replace(day=1)
    usual_start = start_of_last_month(this_month)
    for name in watchlists.names(db):
        watchlist, prefix = watchlists.find(db, name), f"report {name}/"
        for channel in watchlist.report_channels:
            last_day = outbox.last_queued_on(db, channel, prefix) or usual_start
            if last_day < this_month:
                yield _DueReport(watchlist, channel, min(last_day, usual_start), f"{prefix}{this_month:%Y-%m}")
