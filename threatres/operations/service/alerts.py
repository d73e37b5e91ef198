"""Tells the operations channel when something starts to fail and when it recovers, and shows a sign of life."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from threatres.channels import store as outbox
from threatres.channels.model import Message
from threatres.channels.service.channels import channel_names, find_channel
from threatres.collect.boundary import host_of
from threatres.collect.client import Client, FetchFailed
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp, strictest
from threatres.operations.settings import OperationsSettings
from threatres.operations.store.statuses import record_verdict
from threatres.sources.declaration import Endpoint
from threatres.store.clearance import hidden_sources
from threatres.store.database import exclusive
from threatres.workspace import Workspace

DEFAULT_CHANNEL = "operations"


class Verdict(NamedTuple):
    subject: str
    # Empty when all is well.
    failure: str = ""
    # The source that it is about, whose marking it takes.
    source: str = ""


def operations_channel(workspace: Workspace) -> str | None:
    default = DEFAULT_CHANNEL if DEFAULT_CHANNEL in channel_names(workspace.settings) else None
    return workspace.settings.section(OperationsSettings).channel or default


def announce(workspace: Workspace, channel: str, run_id: str, ended: datetime, verdicts: Iterable[Verdict]) -> bool:
    """Queue one message with all that a run has changed. Returns whether there was any."""
    clearance = find_channel(workspace.settings, channel).clearance
    with workspace.connect() as db, exclusive(db, "verdicts"), db.transaction():
        news = [one for one in verdicts if record_verdict(db, one.subject, bool(one.failure), ended)]
        if not news:
            return False
        hidden = hidden_sources(db, clearance)
        markings = {name: Tlp(source["tlp"]) for name, source in fetches.stored_sources(db).items()}
        shown = [markings.get(one.source, Tlp.CLEAR) for one in news if one.source not in hidden]
        lines = [*(_line(one, one.source in hidden) for one in news), f"Run {run_id}"]
        message = Message(_title(news), lines, tlp=strictest([Tlp.CLEAR, *shown]))
        return outbox.enqueue(db, channel, f"operations {run_id}", message)


def _title(news: Sequence[Verdict]) -> str:
    failed = sum(bool(one.failure) for one in news)
    counts = {"failed": failed, "recovered": len(news) - failed}
    return "threatres: " + ", ".join(f"{count} {what}" for what, count in counts.items() if count)


def _line(verdict: Verdict, restricted: bool) -> str:
    if restricted:
        return f"{'Failed' if verdict.failure else 'Recovered'}: a source above this channel's clearance"
    return f"Failed: {verdict.subject}: {verdict.failure}" if verdict.failure else f"Recovered: {verdict.subject}"


def send_heartbeat(workspace: Workspace, variable: str) -> None:
    """Through the collecting client, so that the boundary holds here too and no error quotes the address."""
    if not (url := os.environ.get(variable, "").strip()):
        raise Refusal(f"the environment variable {variable} is not set")
    # A scheduler that has lost its store does no work, so it must not look alive.
    with workspace.connect() as db:
        leak_hosts = fetches.leak_hosts(db)
    quick = CollectSettings(timeout_seconds=10, deadline_seconds=15, attempts=2, max_wait_seconds=5, max_megabytes=1)
    try:
        Client(Endpoint(url, (host_of(url),)), quick, leak_hosts).get(url)
    except FetchFailed as error:
        # Such services also answer 202 or 204.
        if not (error.status and error.status < 300):
            raise
