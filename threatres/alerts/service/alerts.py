"""Raises alerts. The messages, and the record that each audience was given them, are written in one transaction."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise
from uuid import uuid4

from threatres.alerts.model import StoredWatchlist
from threatres.alerts.rules.lifecycle import Change
from threatres.alerts.service.matches import refresh_matches, watchlist_transaction
from threatres.alerts.service.telling import StoreNow, Teller
from threatres.alerts.store import alerts, audiences, matches, records, watchlists
from threatres.alerts.store.audiences import ALERT_LOG, Audience
from threatres.alerts.wording.notices import held_notice, withheld_notice
from threatres.channels.model import Message
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings, Channel
from threatres.channels.store import outbox
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import TLP_RANK, Tlp
from threatres.resolution.service.resolve import has_current_rules
from threatres.resolution.store.resolves import HeldResult, held_results, last_run
from threatres.store.database import Database
from threatres.workspace import Workspace


@dataclass(frozen=True)
class RaisedMessage:
    watchlist: str
    # A channel's name, or `ALERT_LOG`.
    channel: str
    message: Message


@dataclass(frozen=True)
class AlertFigures:
    watchlists: int
    suppliers: int
    hits: int
    possible: int
    alerts_raised: int
    incidents: int
    updates: int
    corrections: int
    digests: int
    alerts_total: int
    # Why no alerts could be raised.
    paused: str | None
    # Says that a result is held, if one is.
    held: str | None

    def reported(self) -> dict[str, int | str]:
        """The figures by name, without those that are None."""
        return {name: figure for name, figure in vars(self).items() if figure is not None}


@dataclass(frozen=True)
class AlertRun:
    messages: list[RaisedMessage]
    figures: AlertFigures
    # One for each channel whose settings are missing or faulty. It gets its alerts once they are mended.
    errors: list[str]


def raise_alerts(workspace: Workspace, dry_run: bool = False) -> AlertRun:
    """Record and queue what is new; `outbox.drain` sends it. New records are told while a result is held, too."""
    messages: list[RaisedMessage] = []
    errors: list[str] = []
    with watchlist_transaction(workspace) as db, db.transaction(force_rollback=dry_run):
        published = last_run(db, INCIDENTS, published=True)
        held = next((result for result in held_results(db) if result.group == INCIDENTS), None)
        if published:
            refresh_matches(db)
            store = StoreNow(
                last_observation=min(published.last_observation, records.last_normalized(db)),
                rules=f"{version('threatres')} {published.rules}" if has_current_rules(workspace, published) else None,
            )
            for name in watchlists.names(db):
                watchlist = watchlists.find(db, name)
                channels = _working_channels(workspace, watchlist, errors)
                messages += _raise_for(db, watchlist, channels, store, workspace.settings.section(AlertSettings))
                messages += _announce_hold(db, watchlist, channels, held) if held else ()
        return AlertRun(messages, _figures(db, messages, is_resolved=bool(published), is_held=bool(held)), errors)


def _working_channels(workspace: Workspace, watchlist: StoredWatchlist, errors: list[str]) -> dict[str, Channel]:
    channels = {}
    for name in watchlist.channels:
        try:
            channels[name] = find_channel(workspace.settings, name)
        except Refusal as refusal:
            errors.append(f"watchlist {watchlist.name}: {refusal}")
    return channels


def _raise_for(
    db: Database, watchlist: StoredWatchlist, channels: Mapping[str, Channel], store: StoreNow, settings: AlertSettings
) -> Iterator[RaisedMessage]:
    """Write the watchlist's new messages to its log and to the outbox, and yield them."""
    _split_logs(db, watchlist.name)
    stored = audiences.audiences(db, watchlist.name)
    logs = [audience for audience in stored if audience.is_log]
    listeners = [(audience, channels[audience.channel]) for audience in stored if audience.channel in channels]
    generations = [log.generation for log in logs]
    generations += [audience.generation if audience.clearance is now.clearance else 0 for audience, now in listeners]
    teller = Teller(db, watchlist, min(generations), store, settings)
    told = {log: teller.tell(log, log.clearance) for log in logs}
    _write_logs(db, watchlist, {log.clearance: found.messages for log, found in told.items()})
    logged = told[logs[-1]]
    yield from (RaisedMessage(watchlist.name, ALERT_LOG, message) for message in logged.messages)
    for audience, channel in listeners:
        messages, changes = teller.tell(audience, channel.clearance)
        if "clearance" not in channel.model_fields_set and _has_missed(audience, changes, logged.changes, teller):
            messages.append(withheld_notice(watchlist.name))
        for message in messages:
            outbox.enqueue(db, audience.channel, f"alert {uuid4()}", message, watchlist.owning_group)
            yield RaisedMessage(watchlist.name, audience.channel, message)


def _split_logs(db: Database, watchlist: str) -> None:
    """Clearances share a log until they first see different matches."""
    reader_sets = matches.reader_sets(db, watchlist)
    for level, next_level in pairwise(Tlp):
        if any((level in readers) != (next_level in readers) for readers in reader_sets):
            logs = (audience for audience in audiences.audiences(db, watchlist) if audience.is_log)
            shared = next(log for log in logs if TLP_RANK[log.clearance] >= TLP_RANK[level])
            if shared.clearance is not level:
                audiences.split_log(db, watchlist, shared, level)


def _write_logs(db: Database, watchlist: StoredWatchlist, by_clearance: Mapping[Tlp, Sequence[Message]]) -> None:
    """`by_clearance` has each log's highest clearance, lowest first. A message that logs share is stored once."""
    written: dict[str, tuple[Message, list[Tlp]]] = {}
    for reader in reversed(Tlp):
        log = next(clearance for clearance in by_clearance if TLP_RANK[clearance] >= TLP_RANK[reader])
        for message in by_clearance[log]:
            written.setdefault(repr(message), (message, []))[1].append(reader)
    for message, readers in written.values():
        alerts.add_alert(db, watchlist, message, readers)


def _has_missed(audience: Audience, its_changes: Sequence[Change], logged: Sequence[Change], teller: Teller) -> bool:
    """Whether the log has an alert that a channel at TLP:CLEAR got no version of."""
    if audience.rules is None:
        return teller.has_records_above(Tlp.CLEAR)
    heard = {
        (change.supplier_key, record) for change in its_changes for record in (change.thread.id, *change.thread.records)
    }
    return any(
        change.thread.tlp is not Tlp.CLEAR
        and heard.isdisjoint((change.supplier_key, record) for record in (change.thread.id, *change.thread.records))
        for change in logged
    )


def _announce_hold(
    db: Database, watchlist: StoredWatchlist, channels: Mapping[str, Channel], held: HeldResult
) -> Iterator[RaisedMessage]:
    """Once for each hold and channel, however many watchlists share the channel."""
    for channel in channels:
        if outbox.enqueue(db, channel, f"held {held.since.isoformat()}", notice := held_notice(held.since)):
            yield RaisedMessage(watchlist.name, channel, notice)


def _figures(db: Database, messages: Sequence[RaisedMessage], is_resolved: bool, is_held: bool) -> AlertFigures:
    by_kind = Counter(raised.message.kind for raised in messages if raised.channel == ALERT_LOG)
    summaries = watchlists.watchlists(db)
    return AlertFigures(
        watchlists=len(summaries),
        suppliers=sum(watchlist.suppliers for watchlist in summaries),
        hits=sum(watchlist.hits for watchlist in summaries),
        possible=sum(watchlist.possible for watchlist in summaries),
        alerts_raised=by_kind.total(),
        incidents=by_kind["incident"],
        updates=by_kind["update"],
        corrections=by_kind["correction"],
        digests=by_kind["digest"],
        alerts_total=alerts.count(db),
        paused=None if is_resolved else "nothing is resolved yet",
        held="a result is waiting for `threatres resolve --accept`; new records still alert" if is_held else None,
    )
