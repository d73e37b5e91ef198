"""Infrastructure entities and their links. Without infrastructure data, their tables are empty."""

import dagster as dg

from threatres.infrastructure.model.entity_types import CO_OCCURS, KNOWN_VICTIM
from threatres.infrastructure.service.relations import CooccurrenceFigures, link_victims, relate_sightings
from threatres.model.groups import INFRASTRUCTURE
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.common import observations_key
from threatres.orchestration.resources import Store
from threatres.orchestration.tables import TableAsset, from_records
from threatres.resolution.assets.checks import HOW_TO_ACCEPT, ResolverCheck, lineage_check, published_check
from threatres.resolution.assets.factory import entity_rows, link_rows, resolver_assets
from threatres.resolution.store.resolves import Run
from threatres.workspace import Workspace

_ADDRESSES_NAMED = 10
_ENTITIES = "infrastructure_entities"
_LINK_COLUMNS = {
    "from_id": "uuid: An entity.",
    "to_id": "uuid: The other entity.",
    "confidence": "real: From 0 to 1. It ranks links, and is no probability.",
    "reason": "text: Why they are linked.",
}
_PAIRS = TableAsset(
    "address_cooccurrence",
    "Addresses that are active together more often than their own activity explains.",
    INFRASTRUCTURE,
    link_rows(CO_OCCURS),
    _LINK_COLUMNS,
    deps=[_ENTITIES],
    lineage={"from_id": [f"{_ENTITIES}.id"], "to_id": [f"{_ENTITIES}.id"]},
)
_HOLDERS = TableAsset(
    "holder_victims",
    "Holders of networks, ASNs and domains that are known victims.",
    INFRASTRUCTURE,
    link_rows(KNOWN_VICTIM),
    _LINK_COLUMNS,
    deps=[_ENTITIES, "victim_registry"],
    lineage={"from_id": [f"{_ENTITIES}.id"], "to_id": ["victim_registry.id"]},
)
_ENTITY_TABLE = TableAsset(
    _ENTITIES,
    "Addresses, networks, ASNs, domains, organisations and contacts, with links to holders.",
    INFRASTRUCTURE,
    entity_rows(INFRASTRUCTURE),
    columns={
        "id": "uuid: Stable.",
        "type": "text: address, network, asn, domain, organisation or contact.",
        "title": "text: Its key, such as 192.0.2.0/24 or AS64500.",
        "golden": "jsonb: Holder, country, abuse contact and the like, from the most reliable source.",
    },
    deps=[observations_key(INFRASTRUCTURE)],
    lineage=from_records(INFRASTRUCTURE, "title", "golden"),
    preview=("id", "type", "records", "sources"),
)


def build(workspace: Workspace) -> dg.Definitions:
    entity_checks = [published_check("infrastructure_published"), lineage_check("infrastructure_lineage")]
    pair_checks = [
        ResolverCheck("no_known_benign_links", "No address in the strongest links is known to be benign.", _benign),
        ResolverCheck("sighting_pool", "The pool has not changed sharply since the links were verified.", _pool),
    ]
    return dg.Definitions(
        assets=[
            resolver_assets(INFRASTRUCTURE, _ENTITY_TABLE, checks=entity_checks),
            resolver_assets(
                "cooccurrence",
                _PAIRS,
                resolve=lambda workspace, config: relate_sightings(workspace, config.accept),
                checks=pair_checks,
            ),
            resolver_assets("holders", _HOLDERS, resolve=lambda workspace, _: link_victims(workspace), checks=()),
        ]
    )


def _benign(store: Store, run: Run) -> CheckFinding:
    figures = CooccurrenceFigures(**run.figures)
    listed = [f"{address} ({', '.join(names)})" for address, names in figures.known_benign.items()]
    problems, advice = [], ""
    if listed:
        addresses = store.withhold("; ".join(listed[:_ADDRESSES_NAMED]))
        problems = [f"the strongest links hold known-benign addresses: {addresses}"]
        advice = "Read those links with `threatres cooccurrence` before you act on them."
    elif figures.links and not figures.benign_lists_loaded:
        problems = ["there is nothing to check the links against"]
        advice = "Load a list with `threatres import known_benign FILE`."
    passed = f"None of the {figures.links_checked} strongest links has a known-benign address."
    return CheckFinding(passed, problems, advice, is_warning=True)


def _pool(store: Store, run: Run) -> CheckFinding:
    figures = CooccurrenceFigures(**run.figures)
    problems, advice = [], ""
    if run.sample_due:
        # The reason names the layers of the user's sensors.
        problems = [f"the links should be verified again: {store.withhold(run.sample_due)}"]
        advice = f"Read them with `threatres cooccurrence`. If they are right, say so with {HOW_TO_ACCEPT}."
    elif figures.addresses_sighted and not figures.addresses_above_threshold:
        problems = [f"no address is above the threshold; the highest score is {figures.highest_score or 0:g}"]
        advice = "Lower `threat_score_above` under `[infrastructure.cooccurrence]` in threatres.toml."
    return CheckFinding("The pool of addresses has not changed sharply.", problems, advice, is_warning=True)
