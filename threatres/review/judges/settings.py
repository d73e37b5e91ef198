from typing import Literal

from pydantic import Field, HttpUrl, PositiveFloat, PositiveInt

from threatres.model.decisions import Tier
from threatres.model.markings import Tlp
from threatres.settings import Section, Variable


class JudgeSettings(Section):
    """One `[judges.NAME]` table."""

    # The base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1.
    url: HttpUrl
    model: str = Field(min_length=1)
    # It has no default, since it decides what the judge may be shown.
    runs: Literal["local", "hosted"]
    key_env: Variable | None = None
    timeout_seconds: PositiveFloat = 120
    attempts: PositiveInt = 3
    # Off for a server that does not take a JSON schema as `response_format`.
    structured: bool = True
    # Sent with each request. There are none by default, since current hosted models refuse a temperature.
    parameters: dict[str, object] = Field(default_factory=dict)

    @property
    def tier(self) -> Tier:
        return Tier.LOCAL_MODEL if self.runs == "local" else Tier.HOSTED_MODEL

    @property
    def clearance(self) -> Tlp:
        return Tlp.RED if self.runs == "local" else Tlp.CLEAR
