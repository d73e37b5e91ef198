"""What each channel of a watchlist has been told. The table is called `audiences`."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from threatres.alerts.rules.incidents import IncidentSignature
from threatres.alerts.rules.lifecycle import AlertedIncident
from threatres.model.markings import Tlp
from threatres.store.database import Database, fetch_first, json_text, value

# Stands for the watchlist's own log of alerts, which is treated as a channel that is cleared for everything.
ALERT_LOG = ""


@dataclass(frozen=True)
class ChannelState:
    """As of the last time that alerts were raised for the channel."""

    clearance: Tlp
    last_observation: int = 0
    # The revision of the watchlist.
    revision: int = 0
    # A digest of everything that the alerts depended on.
    inputs: str = ""
    alerted: list[AlertedIncident] = field(default_factory=list)


def channel_state(db: Database, watchlist: str, channel: str) -> ChannelState | None:
    where = "from audiences where (watchlist, channel) = (%s, %s)"
    key = [watchlist, channel]
    state = fetch_first(db, ChannelState, f"select clearance, last_observation, revision, inputs {where}", key)
    return state and replace(state, alerted=list(map(_from_json, value(db, f"select told {where}", key))))


def is_up_to_date(db: Database, watchlist: str, channels: Collection[str], inputs: str) -> bool:
    query = "select count(*) from audiences where watchlist = %s and channel = any(%s) and inputs = %s"
    return bool(value(db, query, [watchlist, list(channels), inputs]) == len(channels))


def save_channel_state(db: Database, watchlist: str, channel: str, state: ChannelState) -> None:
    told = json_text(list(map(_to_json, state.alerted)))
    # Keeping the old value of `told` when it is equal saves rewriting a large document.
    db.execute(
        """insert into audiences (watchlist, channel, clearance, last_observation, revision, told, inputs)
        values (%s, %s, %s, %s, %s, %s, %s) on conflict (watchlist, channel) do update
        set clearance = excluded.clearance, last_observation = excluded.last_observation, revision = excluded.revision,
            inputs = excluded.inputs,
            told = case when audiences.told = excluded.told then audiences.told else excluded.told end""",
        [watchlist, channel, state.clearance.value, state.last_observation, state.revision, told, state.inputs],
    )


def _to_json(alerted: AlertedIncident) -> dict[str, Any]:
    """The stored form, in which the signature is an array under the key `sketch`."""
    document = dict(vars(alerted))
    signature = document.pop("signature")
    return document | {"sketch": [signature.names, signature.actor, signature.day, signature.masked]}


def _from_json(document: dict[str, Any]) -> AlertedIncident:
    names, actor, day, masked = document.pop("sketch")
    return AlertedIncident(**document, signature=IncidentSignature(names=names, actor=actor, day=day, masked=masked))
