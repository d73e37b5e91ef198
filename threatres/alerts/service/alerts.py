"""Raises alerts. What a channel has been told and the messages that tell it are written in one transaction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from typing import Any, NamedTuple
from uuid import uuid4

from threatres.alerts.rules.incidents import Incident, incidents_of
from threatres.alerts.rules.lifecycle import Since, advance
from threatres.alerts.service.watchlists import Watched, changing, watch
from threatres.alerts.store import alerts, watchlists
from threatres.alerts.store.alerts import RECORD, Audience
from threatres.alerts.wording import Wording
from threatres.channels import store as outbox
from threatres.channels.model import Message
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import AlertSettings
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.model.markings import TLP_RANK, Tlp
from threatres.resolution.store.resolves import Run, last_run
from threatres.screening import store as screening
from threatres.store.database import Database
from threatres.workspace import Workspace

_KINDS = ("incident", "update", "correction", "digest")


class Raised(NamedTuple):
    # Watchlist, channel and message. The channel is empty for the watchlist's own record.
    messages: list[tuple[str, str, Message]]
    figures: dict[str, Any]
    # Channels that could not be addressed. What they miss is raised once they can be.
    errors: list[str]


class _Due(NamedTuple):
    revision: int
    inputs: str
    # By channel, the watchlist's own record first.
    clearances: dict[str, Tlp]
    # Channels whose settings state no clearance. Nobody chose that they should miss an alert.
    undeclared: list[str]


def raise_alerts(workspace: Workspace, dry_run: bool = False) -> Raised:
    """Record and queue what is new; `outbox.drain` sends it. Nothing is raised while a result is held as suspect."""
    messages: list[tuple[str, str, Message]] = []
    errors: list[str] = []
    with changing(workspace) as db, db.transaction(force_rollback=dry_run):
        run, names = last_run(db, INCIDENTS), watchlists.names(db)
        paused = "nothing is resolved yet" if not run else "a suspect result is held" if run.held_because else None
        if run and not paused:
            due = _due(workspace, db, names, run, errors)
            for watched in watch(db, due):
                messages += _tell_all(workspace, db, watched, due[watched.name], run.last_observation)
        for watchlist, channel, message in messages:
            if channel == RECORD:
                alerts.add_alert(db, watchlist, message)
            else:
                outbox.enqueue(db, channel, f"alert {uuid4()}", message)
        raised = Counter(message.kind for _, channel, message in messages if channel == RECORD)
        lists = watchlists.watchlists(db, Tlp.RED)
        figures = {
            "watchlists": len(names),
            **{name: sum(one[name] for one in lists) for name in ("suppliers", "hits", "possible")},
            "alerts_raised": raised.total(),
            **{f"{kind}s": raised[kind] for kind in _KINDS},
            "alerts_total": alerts.count(db),
            **({"paused": paused} if paused else {}),
        }
    return Raised(messages, figures, errors)


def _due(workspace: Workspace, db: Database, names: Sequence[str], run: Run, errors: list[str]) -> dict[str, _Due]:
    """The watchlists for which anything has changed since their channels were last told."""
    store, due = (version("threatres"), run.inputs, screening.state(db)) if names else None, {}
    for name in names:
        watchlist, channels = watchlists.find(db, name), {}
        for channel in watchlist["channels"]:
            try:
                channels[channel] = find_channel(workspace.settings, channel)
            except Refusal as fault:
                errors.append(f"watchlist {name}: {fault}")
        clearances = {RECORD: Tlp.RED} | {channel: one.clearance for channel, one in channels.items()}
        dismissed = [one["id"] for one in watchlists.dismissals(db, name, Tlp.RED)]
        inputs = sha256(repr((store, watchlist["revision"], dismissed, clearances)).encode()).hexdigest()
        if not alerts.is_up_to_date(db, name, clearances, inputs):
            undeclared = [channel for channel, one in channels.items() if "clearance" not in one.model_fields_set]
            due[name] = _Due(watchlist["revision"], inputs, clearances, undeclared)
    return due


def _tell_all(
    workspace: Workspace, db: Database, watched: Watched, due: _Due, last_observation: int
) -> Iterator[tuple[str, str, Message]]:
    flood = workspace.settings.section(AlertSettings).flood
    incidents = {level: incidents_of(watched.findings(level)) for level in set(due.clearances.values())}
    wording = Wording(
        watched.name,
        {key: one.supplier.label for key, one in watched.listed.items()},
        {name: source["title"] for name, source in fetches.stored_sources(db).items()},
    )
    is_marked = False
    for channel, clearance in due.clearances.items():
        stored = alerts.audience(db, watched.name, channel)
        before = stored or Audience(clearance, 0, 0, [], "")
        since = _since(db, watched, before, incidents[clearance])
        # Under another clearance, what comes into or goes out of view is history, and no cause for a correction.
        news = advance(
            before.told, incidents[clearance], since if before.clearance is clearance else since._replace(steady=())
        )
        messages = wording.messages(news, not stored, flood, datetime.now(UTC).date())
        yield from ((watched.name, channel, one) for one in messages if TLP_RANK[one.tlp] <= TLP_RANK[clearance])
        if channel == RECORD:
            is_marked = any(one.tlp is not Tlp.CLEAR for one in messages)
        elif channel in due.undeclared and (is_marked if stored else incidents[clearance] != incidents[Tlp.RED]):
            yield watched.name, channel, wording.withheld()
        after = Audience(clearance, last_observation, due.revision, before.told, due.inputs)
        alerts.save_audience(db, watched.name, channel, after)


def _since(db: Database, watched: Watched, before: Audience, incidents: Sequence[Incident]) -> Since:
    fresh = (record.seq for one in incidents for record in one.records if record.seq > before.last_observation)
    return Since(
        before.last_observation,
        screening.backfilled(db, fresh, before.last_observation),
        {key for key, one in watched.listed.items() if one.revision <= before.revision},
        watched.dismissed,
        screening.unsettled(db, (record for told in before.told for record in told.records)),
    )
