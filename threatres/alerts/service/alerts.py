"""Raises alerts. The messages, and the record that each channel was given them, are written in one transaction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from uuid import uuid4

from threatres.alerts.rules.incidents import MatchedIncident, incidents_of
from threatres.alerts.rules.lifecycle import SinceLastRun, find_changes
from threatres.alerts.service.watchlists import MatchedWatchlist, match_watchlists, watchlist_transaction
from threatres.alerts.store import alerts, channel_states, records, watchlists
from threatres.alerts.store.channel_states import ALERT_LOG, ChannelState
from threatres.alerts.wording import MessageWriter
from threatres.channels.model import Message
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings, Channel
from threatres.channels.store import outbox
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import TLP_RANK, Tlp
from threatres.resolution.store.resolves import Run, last_run
from threatres.screening.store import matching_state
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

    def reported(self) -> dict[str, int | str]:
        """The figures by name. `paused` is left out when it is None."""
        return {name: figure for name, figure in vars(self).items() if figure is not None}


@dataclass(frozen=True)
class AlertRun:
    messages: list[RaisedMessage]
    figures: AlertFigures
    # One for each channel whose settings are missing or faulty. It gets its alerts once they are mended.
    errors: list[str]


@dataclass(frozen=True)
class _DueWatchlist:
    revision: int
    inputs: str
    # By channel, with `ALERT_LOG` first.
    clearances: dict[str, Tlp]
    # Channels whose settings state no clearance. They are told when an alert is withheld from them.
    without_stated_clearance: list[str]


def raise_alerts(workspace: Workspace, dry_run: bool = False) -> AlertRun:
    """Record and queue what is new; `outbox.drain` sends it. Nothing is raised while a result is held as suspect."""
    messages: list[RaisedMessage] = []
    errors: list[str] = []
    with watchlist_transaction(workspace) as db, db.transaction(force_rollback=dry_run):
        run = last_run(db, INCIDENTS)
        paused = "nothing is resolved yet" if not run else "a suspect result is held" if run.held_because else None
        if run and not paused:
            due = _due_watchlists(workspace, db, run, errors)
            for watchlist in match_watchlists(db, due):
                messages += _update_channels(workspace, db, watchlist, due[watchlist.name], run.last_observation)
        for raised in messages:
            if raised.channel == ALERT_LOG:
                alerts.add_alert(db, raised.watchlist, raised.message)
            else:
                outbox.enqueue(db, raised.channel, f"alert {uuid4()}", raised.message)
        return AlertRun(messages, _figures(db, messages, paused), errors)


def _figures(db: Database, messages: Sequence[RaisedMessage], paused: str | None) -> AlertFigures:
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
        paused=paused,
    )


def _due_watchlists(workspace: Workspace, db: Database, run: Run, errors: list[str]) -> dict[str, _DueWatchlist]:
    """The watchlists for which anything has changed since their alerts were last raised."""
    if not (names := watchlists.names(db)):
        return {}
    store_state = version("threatres"), run.inputs, matching_state(db)
    due = {}
    for name in names:
        watchlist = watchlists.find(db, name)
        channels: dict[str, Channel] = {}
        for channel in watchlist.channels:
            try:
                channels[channel] = find_channel(workspace.settings, channel)
            except Refusal as refusal:
                errors.append(f"watchlist {name}: {refusal}")
        clearances = {ALERT_LOG: Tlp.RED} | {channel: settings.clearance for channel, settings in channels.items()}
        dismissed = [dismissal.id for dismissal in watchlists.dismissals(db, name)]
        inputs = sha256(repr((store_state, watchlist.revision, dismissed, clearances)).encode()).hexdigest()
        if not channel_states.is_up_to_date(db, name, clearances, inputs):
            unstated = [
                channel for channel, settings in channels.items() if "clearance" not in settings.model_fields_set
            ]
            due[name] = _DueWatchlist(watchlist.revision, inputs, clearances, unstated)
    return due


def _update_channels(
    workspace: Workspace, db: Database, watchlist: MatchedWatchlist, due: _DueWatchlist, last_observation: int
) -> Iterator[RaisedMessage]:
    """Yield the messages for each channel of a watchlist, and save the channel's new state."""
    flood = workspace.settings.section(AlertSettings).flood
    incidents = {level: incidents_of(watchlist.findings(level)) for level in set(due.clearances.values())}
    writer = MessageWriter(
        watchlist.name,
        {key: listed.supplier.label for key, listed in watchlist.suppliers.items()},
        {name: source.title for name, source in fetches.stored_sources(db).items()},
    )
    raised_above_clear = False
    for channel, clearance in due.clearances.items():
        stored = channel_states.channel_state(db, watchlist.name, channel)
        state = stored or ChannelState(clearance)
        since = _since_last_run(db, watchlist, state, incidents[clearance])
        if state.clearance is not clearance:
            # Treat every supplier as new. Newly visible incidents go in a digest, and hidden ones get no correction.
            since = since._replace(unchanged_suppliers=())
        changes = find_changes(state.alerted, incidents[clearance], since)
        messages = writer.messages(changes, not stored, flood, datetime.now(UTC).date())
        for message in messages:
            if TLP_RANK[message.tlp] <= TLP_RANK[clearance]:
                yield RaisedMessage(watchlist.name, channel, message)
        if channel == ALERT_LOG:
            raised_above_clear = any(message.tlp is not Tlp.CLEAR for message in messages)
        elif channel in due.without_stated_clearance and (
            raised_above_clear if stored else incidents[clearance] != incidents[Tlp.RED]
        ):
            yield RaisedMessage(watchlist.name, channel, writer.withheld())
        state = replace(
            state, clearance=clearance, last_observation=last_observation, revision=due.revision, inputs=due.inputs
        )
        channel_states.save_channel_state(db, watchlist.name, channel, state)


def _since_last_run(
    db: Database, watchlist: MatchedWatchlist, state: ChannelState, incidents: Sequence[MatchedIncident]
) -> SinceLastRun:
    last = state.last_observation
    new_observations = (record.seq for incident in incidents for record in incident.records if record.seq > last)
    return SinceLastRun(
        last_observation=last,
        backfilled=records.backfilled(db, new_observations, last),
        unchanged_suppliers={key for key, listed in watchlist.suppliers.items() if listed.revision <= state.revision},
        dismissed=watchlist.dismissed,
        awaiting_resolve=records.awaiting_resolve(
            db, (record for alerted in state.alerted for record in alerted.records)
        ),
    )
