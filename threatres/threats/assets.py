"""The asset that unifies the records of threat feeds."""

import dagster as dg

from threatres.model.groups import ACTORS
from threatres.orchestration.common import columns
from threatres.resolution.assets.factory import resolver_asset
from threatres.workspace import Workspace


def build(workspace: Workspace) -> dg.Definitions:
    schema = columns(
        id="uuid: Stable while contributors join and leave.",
        type="text: threat-actor, malware, tool or another STIX type.",
        title="text: From the preferred source, else the most reliable.",
        status="text: standalone or unified.",
        tlp="tlp: By default, the most restrictive of its contributors'.",
        golden="jsonb: Its names, aliases, tags and times, as stated.",
    )
    about = "Threat actors, malware and tools, unified across feeds. Events find theirs by the claiming group's name."
    return dg.Definitions(assets=[resolver_asset(workspace, ACTORS, "unified_entities", about, schema)])
