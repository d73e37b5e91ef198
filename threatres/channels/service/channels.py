"""The channels that the settings declare. Each is validated when used, so a faulty one does not affect the rest."""

from collections.abc import Iterable
from dataclasses import replace

from threatres.channels.model import ChannelStatus
from threatres.channels.settings import Channel, ChannelSettings
from threatres.channels.store import outbox
from threatres.model.errors import NotFound, Refusal
from threatres.settings import Settings
from threatres.store.database import Database


def channel_names(settings: Settings) -> list[str]:
    return list(settings.tables.get("channels", {}))


def find_channel(settings: Settings, name: str) -> Channel:
    if name not in channel_names(settings):
        raise NotFound(f"there is no [channels.{name}] table in {settings.file}")
    return settings.validated(ChannelSettings, settings.tables["channels"][name], f"channels.{name}").root


def channel_statuses(settings: Settings, db: Database, names: Iterable[str]) -> list[ChannelStatus]:
    """From the messages that the connection's reader may see."""
    known = {status.name: status for status in outbox.statuses(db)}

    def status(name: str) -> ChannelStatus:
        found = known.get(name, ChannelStatus(name))
        try:
            find_channel(settings, name)
        except Refusal:
            return replace(found, error="its settings in threatres.toml are missing or faulty")
        return found

    return list(map(status, dict.fromkeys(names)))
