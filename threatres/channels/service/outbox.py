"""Drains the outbox: each channel in its own thread, in order, at least once."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from threatres.channels import store as outbox
from threatres.channels.model import Message
from threatres.channels.senders import Fault, Undelivered, fingerprint, send
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings
from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK
from threatres.store.database import Database, Row
from threatres.workspace import Workspace

_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 30, 3600
_LONGEST_RETRY_AFTER_SECONDS = 86_400
_ATTEMPTS_PER_DRAIN = 3


class Drained(NamedTuple):
    sent: int
    # Still in the outbox: to be tried again, and refused by the service.
    waiting: int
    rejected: int
    # One line for each channel or message that failed.
    errors: list[str]


def drain(workspace: Workspace) -> Drained:
    """Send what is due. A failing channel is reported and raises nothing."""
    with workspace.connect() as db:
        names = outbox.waiting_channels(db)
        with ThreadPoolExecutor(len(names) or 1) as pool:
            results = list(pool.map(lambda name: _drain_channel(workspace, name), names))
        errors = [
            f"channel {name}: {error}" for name, (_, found) in zip(names, results, strict=True) for error in found
        ]
        return Drained(sum(sent for sent, _ in results), errors=errors, **outbox.unsent(db))


def is_due(workspace: Workspace) -> bool:
    """Whether a drain would try anything."""
    with workspace.connect() as db:
        for name in outbox.waiting_channels(db):
            with suppress(Refusal):
                first = outbox.first_waiting(db, name)
                if first and _is_due(first, fingerprint(find_channel(workspace.settings, name))):
                    return True
    return False


def send_test(workspace: Workspace, name: str) -> None:
    """Straight to the channel, so that the answer is immediate and a failure leaves nothing queued."""
    message = Message("Test message from threatres", [f"The channel {name} works. This is not an alert."], "test")
    try:
        send(find_channel(workspace.settings, name), message, str(uuid4()))
    except Undelivered as failure:
        raise Refusal(f"channel {name}: {failure}") from None


def _drain_channel(workspace: Workspace, name: str) -> tuple[int, list[str]]:
    with workspace.connect() as db, outbox.sole_sender(db, name) as alone:
        try:
            return _send_waiting(workspace, db, name) if alone else (0, [])
        except Refusal as refusal:
            return 0, [str(refusal)]


def _send_waiting(workspace: Workspace, db: Database, name: str) -> tuple[int, list[str]]:
    channel, settings = find_channel(workspace.settings, name), workspace.settings.section(AlertSettings)
    current, patience = fingerprint(channel), settings.max_wait_seconds
    sent = failures = 0
    errors: list[str] = []
    while first := outbox.first_waiting(db, name):
        if not failures and not _is_due(first, current):
            return sent, [*errors, first["error"]]
        if first["idle_for"] is not None:
            time.sleep(max(0, settings.seconds_between_messages - max(0, first["idle_for"])))
        message = outbox.as_message(first)
        try:
            if TLP_RANK[message.tlp] > TLP_RANK[channel.clearance]:
                raise Undelivered(f"a TLP:{message.tlp.upper()} message is above its clearance", Fault.REJECTED)
            send(channel, message, first["delivery_id"])
        except Undelivered as failure:
            state = "rejected" if failure.fault is Fault.REJECTED else "waiting"
            wait = _wait(failure, first["attempts"])
            outbox.log_attempt(db, first["id"], state, current, str(failure), wait)
            if state == "rejected":
                failures = 0
                errors.append(str(failure))
                continue
            failures += 1
            if failure.wait is None or wait is None or wait > patience or failures == _ATTEMPTS_PER_DRAIN:
                return sent, [*errors, str(failure)]
            patience -= wait
            time.sleep(wait)
        else:
            outbox.log_attempt(db, first["id"], "sent", current)
            sent, failures = sent + 1, 0
    return sent, errors


def _is_due(message: Row, current: str) -> bool:
    return message["fingerprint"] != current or (message["due_in"] is not None and message["due_in"] <= 0)


def _wait(failure: Undelivered, earlier_attempts: int) -> float | None:
    if failure.fault is not Fault.PASSING:
        return None
    if failure.wait is not None:
        return min(max(failure.wait, 0), _LONGEST_RETRY_AFTER_SECONDS)
    return min(_FIRST_BACKOFF_SECONDS << min(earlier_attempts, 10), _LONGEST_BACKOFF_SECONDS)
