"""The channels that the settings declare. Each is validated when used, so a faulty one does not affect the rest."""

from threatres.channels.settings import Channel, ChannelSettings
from threatres.model.errors import NotFound
from threatres.settings import Settings


def channel_names(settings: Settings) -> list[str]:
    return list(settings.tables.get("channels", {}))


def find_channel(settings: Settings, name: str) -> Channel:
    if name not in channel_names(settings):
        raise NotFound(f"there is no [channels.{name}] table in {settings.file}")
    return settings.validated(ChannelSettings, settings.tables["channels"][name], f"channels.{name}").root
