"""Infrastructure entities and their links. Without infrastructure data, its steps do nothing."""

from collections.abc import Iterator, Mapping, Sequence

import dagster as dg

from threatres.infrastructure.service.relations import CooccurrenceFigures, link_victims, relate_sightings
from threatres.infrastructure.store.inputs import has_infrastructure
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
from threatres.workspace import Workspace

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

_ADDRESSES_NAMED = 10
# Within one run, incidents and their alerts go first.
_LOW_PRIORITY = {"dagster/priority": "-1"}
_LINK_COLUMNS = columns(
    from_id="uuid: An entity.",
    to_id="uuid: The other entity.",
    confidence="real: From 0 to 1. It ranks links, and is no probability.",
    reason="text: Why they are linked.",
)
_ENTITIES = "infrastructure_entities"
_PAIRS = "address_cooccurrence"
_PUBLISHED_CHECK = dg.AssetCheckSpec("infrastructure_published", asset=_ENTITIES, description="No result is waiting.")
_LINEAGE_CHECK = dg.AssetCheckSpec(
    "infrastructure_lineage", asset=_ENTITIES, description="Every value traces to a payload."
)
_BENIGN_CHECK = dg.AssetCheckSpec(
    "no_known_benign_links", asset=_PAIRS, description="No address in the strongest links is known to be benign."
)
_POOL_CHECK = dg.AssetCheckSpec(
    "sighting_pool", asset=_PAIRS, description="The pool has not changed sharply since the links were verified."
)


def build(workspace: Workspace) -> dg.Definitions:
    entities_spec = _spec(
        _ENTITIES,
        "Addresses, networks, ASNs, domains, organisations and contacts, with links to holders.",
        raw_keys(workspace, INFRASTRUCTURE),
        columns(
            id="uuid: Stable.",
            type="text: address, network, asn, domain, organisation or contact.",
            title="text: Its key, such as 192.0.2.0/24 or AS64500.",
            golden="jsonb: Holder, country, abuse contact and the like, from the most reliable source.",
        ),
    )
    pairs_spec = _spec(
        _PAIRS,
        "Addresses that are active together more often than their own activity explains.",
        [entities_spec.key],
        _LINK_COLUMNS,
    )

    def is_in_use() -> bool:
        with refusals_as_failures(), workspace.connect() as db:
            return has_infrastructure(db)

    @dg.multi_asset(
        specs=[entities_spec, pairs_spec],
        check_specs=[_PUBLISHED_CHECK, _LINEAGE_CHECK, _BENIGN_CHECK, _POOL_CHECK],
        can_subset=True,
        op_tags=_LOW_PRIORITY,
    )
    def resolve_infrastructure(context: dg.AssetExecutionContext) -> Results:
        if not is_in_use():
            return
        assets, checks = context.selected_asset_keys, context.selected_asset_check_keys
        for key, step in ((entities_spec.key, _resolve_entities), (pairs_spec.key, _link_addresses)):
            wanted = {check.name for check in checks if check.asset_key == key}
            for result in step(workspace, context) if wanted or key in assets else ():
                is_selected = result.check_name in wanted if isinstance(result, dg.AssetCheckResult) else key in assets
                if is_selected:
                    yield result

    @dg.asset(
        description="Holders of networks, ASNs and domains that are known victims.",
        deps=[_ENTITIES, "victim_registry"],
        metadata=_LINK_COLUMNS,
        op_tags=_LOW_PRIORITY,
        group_name=INFRASTRUCTURE,
        kinds=KINDS,
        tags={STAGE: "resolve"},
        automation_condition=AFTER_NEW_DATA,
    )
    def holder_victims() -> dg.MaterializeResult[None]:
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=metadata(link_victims(workspace).figures))

    return dg.Definitions(assets=[resolve_infrastructure, holder_victims])


def _spec(name: str, description: str, deps: Sequence[dg.AssetKey], schema: Mapping[str, object]) -> dg.AssetSpec:
    return dg.AssetSpec(
        name,
        description=description,
        deps=deps,
        metadata=schema,
        skippable=True,
        group_name=INFRASTRUCTURE,
        kinds=KINDS,
        tags={STAGE: "resolve"},
        automation_condition=AFTER_NEW_DATA,
    )


def _resolve_entities(workspace: Workspace, context: dg.AssetExecutionContext) -> Results:
    run = run_resolver(workspace, context, INFRASTRUCTURE)
    if not run.held_because:
        yield dg.MaterializeResult(asset_key=_ENTITIES, metadata=metadata(run.figures))
    yield held_result(run, _PUBLISHED_CHECK, "published")
    yield audit_result(audit_lineage(workspace, scope=INFRASTRUCTURE), _LINEAGE_CHECK.name)._replace(
        asset_key=_LINEAGE_CHECK.asset_key
    )


def _link_addresses(workspace: Workspace, context: dg.AssetExecutionContext) -> Results:
    with refusals_as_failures():
        run = relate_sightings(workspace, accept=context.job_name == ACCEPT_JOB)
    figures = CooccurrenceFigures(**run.figures)
    yield dg.MaterializeResult(asset_key=_PAIRS, metadata=metadata(run.figures))
    yield _warning(_BENIGN_CHECK, _benign_fault(figures), f"{figures.links_checked} links checked")
    yield _warning(_POOL_CHECK, _pool_fault(figures, run.sample_due), "no sharp change in the pool")


def _benign_fault(figures: CooccurrenceFigures) -> str | None:
    listed = [f"{address} ({', '.join(names)})" for address, names in figures.known_benign.items()]
    if listed:
        return f"the strongest links hold known-benign addresses: {'; '.join(listed[:_ADDRESSES_NAMED])}"
    if figures.links and not figures.benign_lists_loaded:
        return "nothing to check the links against: load a list with `threatres import known_benign FILE`"
    return None


def _pool_fault(figures: CooccurrenceFigures, sharp_change: str | None) -> str | None:
    if sharp_change:
        return f"verify the links again, since {sharp_change}: `threatres cooccurrence`, then `resolve --accept`"
    if figures.addresses_sighted and not figures.addresses_above_threshold:
        highest = figures.highest_score or 0
        return f"no address is above [infrastructure.cooccurrence] threat_score_above; the highest score is {highest:g}"
    return None


def _warning(check: dg.AssetCheckSpec, fault: str | None, if_passed: str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=check.asset_key,
        check_name=check.name,
        passed=not fault,
        severity=dg.AssetCheckSeverity.WARN,
        description=fault or if_passed,
    )
