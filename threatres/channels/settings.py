from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, RootModel

from threatres.model.markings import Tlp
from threatres.settings import Section, SettingsTable, Variable

Address = Annotated[str, Field(pattern=r"^[^\s@<>,]+@[^\s@<>,]+$")]


class _Channel(Section):
    # Nothing marked above this is sent. Left out, it is TLP:CLEAR, and the channel is told when it misses an alert.
    clearance: Tlp = Tlp.CLEAR
    timeout_seconds: PositiveFloat = 15


class _HttpChannel(_Channel):
    url_env: Variable
    # Without this, plain http is refused except on loopback.
    allow_http: bool = False


class ChatChannel(_HttpChannel):
    type: Literal["slack", "discord", "teams"]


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
    # Slack's limit, and within the others'.
    seconds_between_messages: NonNegativeFloat = 1
    # A drain waits this long in all for a channel that asks it to. A longer wait is left to a later drain.
    max_wait_seconds: NonNegativeFloat = 30
    # More old incidents than this in one run are a backfill, however they arrived.
    flood: PositiveInt = 10
