from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, RootModel

from threatres.model.markings import Tlp
from threatres.settings import Section, SettingsTable, Variable

Address = Annotated[str, Field(pattern=r"^[^\s@<>,]+@[^\s@<>,]+$")]


class _Channel(Section):
    # Nothing marked above this is sent. If it is not set, the channel is told whenever it misses an alert.
    clearance: Tlp = Tlp.CLEAR
    timeout_seconds: PositiveFloat = 15


class _HttpChannel(_Channel):
    url_env: Variable
    # Without this, plain http is refused except on loopback.
    allow_http: bool = False


class ChatChannel(_HttpChannel):
    type: Literal["slack", "discord", "teams", "mattermost"]


class WebhookChannel(_HttpChannel):
    type: Literal["webhook"]
    secret_env: Variable


class EmailChannel(_Channel):
    type: Literal["email"]
    host: str = Field(min_length=1)
    port: int = Field(default=587, gt=0, lt=65536)
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: Address
    to: list[Address] = Field(min_length=1)
    username: str = ""
    password_env: Variable | None = None


Channel = ChatChannel | WebhookChannel | EmailChannel


class ChannelSettings(RootModel[Annotated[Channel, Field(discriminator="type")]]):
    """One `[channels.NAME]` table."""


class AlertSettings(SettingsTable):
    table_name = "alerts"

    drain_schedule: str = "*/5 * * * *"
    # One a second is Slack's limit. The other services allow more.
    seconds_between_messages: NonNegativeFloat = 1
    # The total time that one drain waits when a channel asks it to. After that, a later drain sends the rest.
    max_wait_seconds: NonNegativeFloat = 30
    # When one run finds more new incidents than this, they are sent as one digest.
    flood: PositiveInt = 10
    # Where people open the dashboard. With it, messages link to their incidents. The pattern leaves out every sign
    # that could end a link in a chat service's markup.
    base_url: Annotated[str, Field(pattern=r"^https?://[\w.:\[\]-]+(/[\w./~%-]*)?$")] | None = None
