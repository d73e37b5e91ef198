"""Sends what waits in the outbox. Each channel has its own thread, and gets its messages in order, at least once."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from threatres.channels.model import Message
from threatres.channels.senders import FailureKind, Undelivered, fingerprint, send
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings
from threatres.channels.store import outbox
from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK
from threatres.store.database import Database
from threatres.workspace import Workspace

_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 30, 3600
_LONGEST_RETRY_AFTER_SECONDS = 86_400
_ATTEMPTS_PER_DRAIN = 3


class DrainResult(NamedTuple):
    sent: int
    # Messages that are still in the outbox and will be tried again.
    waiting: int
    # Messages that are still in the outbox because the service refused them.
    rejected: int
    # One line for each channel or message that failed.
    errors: list[str]


@dataclass
class _ChannelProgress:
    channel: str
    sent: int = 0
    errors: list[str] = field(default_factory=list)


def drain(workspace: Workspace) -> DrainResult:
    """Send what is due. A channel that fails is listed in the result, and raises no exception."""
    with workspace.connect() as db:
        names = outbox.waiting_channels(db)
        with ThreadPoolExecutor(len(names) or 1) as pool:
            results = list(pool.map(lambda name: _drain_channel(workspace, name), names))
        unsent = outbox.unsent_counts(db)
    return DrainResult(
        sent=sum(result.sent for result in results),
        waiting=unsent.waiting,
        rejected=unsent.rejected,
        errors=[f"channel {result.channel}: {error}" for result in results for error in result.errors],
    )


def is_due(workspace: Workspace) -> bool:
    """Whether a drain would try to send anything."""
    with workspace.connect() as db:
        for name in outbox.waiting_channels(db):
            with suppress(Refusal):
                queued = outbox.first_waiting(db, name)
                if queued and queued.is_due(fingerprint(find_channel(workspace.settings, name))):
                    return True
    return False


def send_test(workspace: Workspace, name: str) -> None:
    """Bypasses the outbox, so that the answer is immediate and a failure leaves nothing queued."""
    message = Message("Test message from threatres", [f"The channel {name} works. This is not an alert."], "test")
    try:
        send(find_channel(workspace.settings, name), message, str(uuid4()))
    except Undelivered as failure:
        raise Refusal(f"channel {name}: {failure}") from None


def _drain_channel(workspace: Workspace, name: str) -> _ChannelProgress:
    progress = _ChannelProgress(name)
    with workspace.connect() as db, outbox.try_sender_lock(db, name) as locked:
        try:
            if locked:
                _send_waiting(workspace, db, progress)
        except Refusal as refusal:
            progress.errors.append(str(refusal))
    return progress


def _send_waiting(workspace: Workspace, db: Database, progress: _ChannelProgress) -> None:
    channel, settings = find_channel(workspace.settings, progress.channel), workspace.settings.section(AlertSettings)
    channel_fingerprint, wait_budget = fingerprint(channel), settings.max_wait_seconds
    failures = 0
    while queued := outbox.first_waiting(db, progress.channel):
        if not failures and not queued.is_due(channel_fingerprint):
            progress.errors.append(str(queued.error))
            return
        if queued.seconds_channel_idle is not None:
            time.sleep(max(0, settings.seconds_between_messages - max(0, queued.seconds_channel_idle)))
        try:
            if TLP_RANK[queued.tlp] > TLP_RANK[channel.clearance]:
                raise Undelivered(f"a TLP:{queued.tlp.upper()} message is above its clearance", FailureKind.REJECTED)
            send(channel, queued.message, queued.delivery_id)
        except Undelivered as failure:
            state = "rejected" if failure.kind is FailureKind.REJECTED else "waiting"
            wait = _seconds_until_retry(failure, queued.attempts)
            outbox.log_attempt(db, queued.id, state, channel_fingerprint, str(failure), wait)
            if state == "rejected":
                failures = 0
                progress.errors.append(str(failure))
                continue
            failures += 1
            if failure.wait is None or wait is None or wait > wait_budget or failures == _ATTEMPTS_PER_DRAIN:
                progress.errors.append(str(failure))
                return
            wait_budget -= wait
            time.sleep(wait)
        else:
            outbox.log_attempt(db, queued.id, "sent", channel_fingerprint)
            progress.sent += 1
            failures = 0


def _seconds_until_retry(failure: Undelivered, earlier_attempts: int) -> float | None:
    """None when the message is not to be tried again by itself."""
    if failure.kind is not FailureKind.TEMPORARY:
        return None
    if failure.wait is not None:
        return min(max(failure.wait, 0), _LONGEST_RETRY_AFTER_SECONDS)
    return min(_FIRST_BACKOFF_SECONDS << earlier_attempts, _LONGEST_BACKOFF_SECONDS)
