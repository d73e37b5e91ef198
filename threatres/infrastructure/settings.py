"""The table `[infrastructure]` of threatres.toml."""

from typing import Annotated

from pydantic import BeforeValidator, Field, FiniteFloat, PositiveInt

from threatres.infrastructure.model.addresses import ResourceKey, parse_key
from threatres.settings import Section, SettingsTable


def _key(value: object) -> ResourceKey:
    if not (key := parse_key(str(value))):
        raise ValueError("not an address, a network, an AS number or a domain")
    return key


class CooccurrenceSettings(Section):
    # On a scale of 0 to 100. A bare connection to Cowrie scores 10, and a password guess 50.
    threat_score_above: int = 30
    window_minutes: PositiveInt = 60
    min_shared_windows: int = Field(default=3, ge=3)
    min_lift: FiniteFloat = Field(default=2, ge=2)
    # How often each test may find something when all addresses act independently, over all pairs or windows together.
    significance: float = Field(default=0.05, gt=0, le=0.05)
    # Without a limit, a botnet of thousands of addresses that act together would make millions of links.
    links_per_address: PositiveInt = 50
    # How many of the strongest links are checked against the known-benign lists.
    checked_links: PositiveInt = 50


class InfrastructureSettings(SettingsTable):
    table_name = "infrastructure"

    # What the source `rdap` asks the registries about, when it is on.
    rdap: list[Annotated[ResourceKey, BeforeValidator(_key)]] = Field(default=[])
    cooccurrence: CooccurrenceSettings = CooccurrenceSettings()
