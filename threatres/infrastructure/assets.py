"""Infrastructure entities and their links. Without infrastructure data, its steps do nothing."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from threatres.infrastructure.service.relations import link_victims, relate_sightings
from threatres.infrastructure.store.inputs import in_use
from threatres.model.groups import INFRASTRUCTURE
from threatres.orchestration.common import (
    AFTER_NEW_DATA,
    KINDS,
    STAGE,
    columns,
    metadata,
    raw_keys,
    refusals_as_failures,
)
from threatres.resolution.assets.factory import ACCEPT_JOB, audit_result, held_result, run_resolver
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.store.resolves import Run
from threatres.workspace import Workspace

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

_COMMON: dict[str, Any] = {
    "group_name": INFRASTRUCTURE,
    "kinds": KINDS,
    "tags": {STAGE: "resolve"},
    "automation_condition": AFTER_NEW_DATA,
}
# Within one run, incidents and their alerts go first.
_LAST = {"dagster/priority": "-1"}
_LINK = columns(
    from_id="uuid: An entity.",
    to_id="uuid: The other entity.",
    confidence="real: From 0 to 1. It ranks links, and is no probability.",
    reason="text: Why they are linked.",
)
_ENTITIES = "infrastructure_entities"
_PAIRS = dg.AssetSpec(
    "address_cooccurrence",
    description="Addresses that are active together more often than their own activity explains.",
    deps=[_ENTITIES],
    metadata=_LINK,
    skippable=True,
    **_COMMON,
)
_HELD = dg.AssetCheckSpec("infrastructure_published", asset=_ENTITIES, description="No result is waiting.")
_TRACED = dg.AssetCheckSpec("infrastructure_lineage", asset=_ENTITIES, description="Every value traces to a payload.")
_BENIGN = dg.AssetCheckSpec(
    "no_known_benign_links", asset=_PAIRS.key, description="No address in the strongest links is known to be benign."
)
_POOL = dg.AssetCheckSpec(
    "sighting_pool", asset=_PAIRS.key, description="The pool has not changed sharply since the links were verified."
)


def build(workspace: Workspace) -> dg.Definitions:
    entities = dg.AssetSpec(
        _ENTITIES,
        description="Addresses, networks, ASNs, domains, organisations and contacts, with links to holders.",
        deps=raw_keys(workspace, INFRASTRUCTURE),
        metadata=columns(
            id="uuid: Stable.",
            type="text: address, network, asn, domain, organisation or contact.",
            title="text: Its key, such as 192.0.2.0/24 or AS64500.",
            golden="jsonb: Holder, country, abuse contact and the like, from the most reliable source.",
        ),
        skippable=True,
        **_COMMON,
    )

    def is_in_use() -> bool:
        with refusals_as_failures(), workspace.connect() as db:
            return in_use(db)

    @dg.multi_asset(
        specs=[entities, _PAIRS], check_specs=[_HELD, _TRACED, _BENIGN, _POOL], can_subset=True, op_tags=_LAST
    )
    def resolve_infrastructure(context: dg.AssetExecutionContext) -> Results:
        if not is_in_use():
            return
        assets, checks = context.selected_asset_keys, context.selected_asset_check_keys
        for key, step in ((entities.key, _resolved), (_PAIRS.key, _related)):
            wanted = {check.name for check in checks if check.asset_key == key}
            for result in step(workspace, context) if wanted or key in assets else ():
                if result.check_name in wanted if isinstance(result, dg.AssetCheckResult) else key in assets:
                    yield result

    @dg.asset(
        description="Holders of networks, ASNs and domains that are known victims.",
        deps=[_ENTITIES, "victim_registry"],
        metadata=_LINK,
        op_tags=_LAST,
        group_name=INFRASTRUCTURE,
        kinds=KINDS,
        tags={STAGE: "resolve"},
        automation_condition=AFTER_NEW_DATA,
    )
    def holder_victims() -> dg.MaterializeResult[None]:
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=metadata(link_victims(workspace).figures))

    return dg.Definitions(assets=[resolve_infrastructure, holder_victims])


def _resolved(workspace: Workspace, context: dg.AssetExecutionContext) -> Results:
    run = run_resolver(workspace, context, INFRASTRUCTURE)
    if not run.held_because:
        yield dg.MaterializeResult(asset_key=_ENTITIES, metadata=metadata(run.figures))
    yield held_result(run, _HELD, "published")
    yield audit_result(audit_lineage(workspace, scope=INFRASTRUCTURE), _TRACED.name)._replace(
        asset_key=_TRACED.asset_key
    )


def _related(workspace: Workspace, context: dg.AssetExecutionContext) -> Results:
    with refusals_as_failures():
        run = relate_sightings(workspace, accept=context.job_name == ACCEPT_JOB)
    yield dg.MaterializeResult(asset_key=_PAIRS.key, metadata=metadata(run.figures))
    yield _warning(_BENIGN, _benign_fault(run), f"{run.figures['links_checked']} links checked")
    yield _warning(_POOL, _pool_fault(run), "no sharp change in the pool")


def _benign_fault(run: Run) -> str:
    listed = [f"{address} ({', '.join(names)})" for address, names in run.figures["known_benign"].items()]
    if listed:
        return f"the strongest links hold known-benign addresses: {'; '.join(listed[:10])}"
    if run.figures["links"] and not run.figures["benign_lists_loaded"]:
        return "nothing to check the links against: load a list with `threatres import known_benign FILE`"
    return ""


def _pool_fault(run: Run) -> str:
    if run.sample_due:
        return f"verify the links again, since {run.sample_due}: `threatres cooccurrence`, then `resolve --accept`"
    if run.figures["addresses_sighted"] and not run.figures["addresses_above_threshold"]:
        highest = run.figures["highest_score"] or 0
        return f"no address is above [infrastructure.cooccurrence] threat_score_above; the highest score is {highest:g}"
    return ""


def _warning(check: dg.AssetCheckSpec, fault: str, otherwise: str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=check.asset_key,
        check_name=check.name,
        passed=not fault,
        severity=dg.AssetCheckSeverity.WARN,
        description=fault or otherwise,
    )
