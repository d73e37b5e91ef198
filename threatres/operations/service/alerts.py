"""Tells the operations channel when something starts to fail and when it recovers, and sends the heartbeat."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus

from threatres.channels.model import Message
from threatres.channels.service.channels import channel_names, find_channel
from threatres.channels.store import outbox
from threatres.collect.boundary import host_of
from threatres.collect.client import FetchFailed, SourceClient
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp, strictest
from threatres.operations.model import OperationStatus
from threatres.operations.settings import OperationsSettings
from threatres.operations.store.statuses import save_status
from threatres.operations.withheld import reveal
from threatres.sources.declaration import Endpoint
from threatres.store.clearance import reading_as, sources_with_hidden_records
from threatres.store.database import exclusive
from threatres.workspace import Workspace

DEFAULT_CHANNEL = "operations"


def operations_channel(workspace: Workspace) -> str | None:
    default = DEFAULT_CHANNEL if DEFAULT_CHANNEL in channel_names(workspace.settings) else None
    return workspace.settings.section(OperationsSettings).channel or default


def announce_changes(
    workspace: Workspace, channel: str, run_id: str | None, ended: datetime, statuses: Iterable[OperationStatus]
) -> bool:
    """Queue one message with the new failures and recoveries. Returns whether a message was queued."""
    settings = find_channel(workspace.settings, channel)
    with workspace.connect() as db, exclusive(db, "operation statuses"), db.transaction():
        changes = [status for status in statuses if save_status(db, status, ended)]
        if not changes:
            return False
        markings = {name: source.tlp for name, source in fetches.stored_sources(db).items()}
        with reading_as(db, owner_at(settings.clearance)):
            hidden = sources_with_hidden_records(db)
        lines, shown = [], [Tlp.CLEAR]
        for status in changes:
            # A source's failure has only its name and cause, with the rest withheld for those who are cleared.
            if status.source in hidden:
                lines.append(_line(status, is_anonymous="clearance" in settings.model_fields_set))
            elif (
                status.source
                and status.failure
                and (whole := reveal(workspace.settings, status.failure)) != status.failure
            ):
                lines.append(_line(replace(status, failure=whole)))
                shown.append(settings.clearance)
            else:
                lines.append(_line(status))
                shown.append(markings.get(status.source or "", Tlp.CLEAR))
        message = Message(_title(changes), [*lines, f"Run {run_id}"] if run_id else lines, tlp=strictest(shown))
        return outbox.enqueue(db, channel, f"operations {run_id or ended.isoformat()}", message)


def _title(changes: Sequence[OperationStatus]) -> str:
    failed = sum(status.failing for status in changes)
    counts = {"failed": failed, "recovered": len(changes) - failed}
    return "threatres: " + ", ".join(f"{count} {what}" for what, count in counts.items() if count)


def _line(status: OperationStatus, is_anonymous: bool = False) -> str:
    if is_anonymous:
        return f"{'Failed' if status.failing else 'Recovered'}: a source above this channel's clearance"
    return f"Failed: {status.subject}: {status.failure}" if status.failing else f"Recovered: {status.subject}"


def send_heartbeat(workspace: Workspace, variable: str) -> None:
    """Uses the collecting client, which refuses leak sites and keeps the address out of error messages."""
    if not (url := os.environ.get(variable, "").strip()):
        raise Refusal(f"the environment variable {variable} is not set")
    # A scheduler that has lost its store does no work, so it must not look alive.
    with workspace.connect() as db:
        leak_hosts = fetches.leak_hosts(db)
    quick = CollectSettings(timeout_seconds=10, deadline_seconds=15, attempts=2, max_wait_seconds=5, max_megabytes=1)
    try:
        SourceClient(Endpoint(url, (host_of(url),)), quick, leak_hosts).get(url)
    except FetchFailed as error:
        # The client accepts only 200, but heartbeat services also answer 202 or 204.
        if not (error.status and error.status < HTTPStatus.MULTIPLE_CHOICES):
            raise
