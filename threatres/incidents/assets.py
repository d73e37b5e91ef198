"""The Dagster assets that turn observations into victims and events, and their checks."""

from collections.abc import Iterator
from functools import partial

import dagster as dg

from threatres.incidents.fields import STORED_FIELDS, VICTIM_POLICIES
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.groups import INCIDENTS
from threatres.orchestration.common import (
    AFTER_NEW_DATA,
    KINDS,
    STAGE,
    columns,
    metadata,
    raw_keys,
    refusals_as_failures,
)
from threatres.resolution.assets.factory import audit_result, held_result, run_resolver, sample_result, sample_spec
from threatres.resolution.service.audit import audit_boundary, audit_lineage
from threatres.workspace import Workspace

_resolved_asset = partial(
    dg.AssetSpec,
    group_name=INCIDENTS,
    kinds=KINDS,
    tags={STAGE: "resolve"},
    automation_condition=AFTER_NEW_DATA,
    skippable=True,
)
_VICTIMS = _resolved_asset(
    "victim_registry",
    description="Which records are one organisation.",
    deps=["normalized_observations"],
    metadata=columns(
        id="uuid: Stable. After a merge the other id redirects here.",
        title="text: The most readable of its names.",
        records="integer: How many records name it.",
        sources="text[]: The sources of those records.",
        golden=f"jsonb: Its best known values, as stated: {', '.join(VICTIM_POLICIES)}.",
    ),
)
_EVENTS = _resolved_asset(
    "event_clusters",
    description="Which of a victim's records are one incident. Nothing here verifies that it happened.",
    deps=["victim_registry"],
    metadata=columns(**{field.name: f"{field.sql_type}: {field.about}" for field in STORED_FIELDS}),
)
_COLLAPSE = dg.AssetCheckSpec(
    "collapse_ratio",
    asset=_EVENTS.key,
    blocking=True,
    description="Records collapse into events within bounds, with no jump that new data does not explain.",
)


def build(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        description="Each current record with its name key, domain, masked flag, actor and date.",
        deps=raw_keys(workspace, INCIDENTS),
        metadata=columns(
            record_id="uuid: The record.",
            name="text: The name, cleaned for display.",
            name_key="text: What two spellings of a name share.",
            domain="text: The registrable domain, unless it is a placeholder or a shared host.",
            masked="boolean: Whether the source hid part of the name.",
            actor="text: The group, by its canonical name.",
            date="date: With date_precision and date_meaning.",
        ),
        automation_condition=AFTER_NEW_DATA,
        group_name=INCIDENTS,
        kinds=KINDS,
        tags={STAGE: "resolve"},
    )
    def normalized_observations() -> dg.MaterializeResult[None]:
        with refusals_as_failures():
            return dg.MaterializeResult(metadata=normalize_observations(workspace))

    @dg.multi_asset(
        name="resolve_incidents", specs=[_VICTIMS, _EVENTS], check_specs=[_COLLAPSE, sample_spec(_EVENTS.key)]
    )
    def resolved(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        run = run_resolver(workspace, context, INCIDENTS)
        figures = metadata(run.figures)
        if not run.held_because:
            victims = {name: figure for name, figure in figures.items() if name.startswith("victims_")}
            yield dg.MaterializeResult(
                asset_key=_VICTIMS.key, metadata=victims | {"dagster/row_count": figures["victims_total"]}
            )
            yield dg.MaterializeResult(
                asset_key=_EVENTS.key, metadata=figures | {"dagster/row_count": figures["events_total"]}
            )
        yield sample_result(run, _EVENTS.key)
        yield held_result(run, _COLLAPSE, f"{figures['reduction_percent']}% fewer events than records")

    @dg.asset_check(asset=normalized_observations)
    def no_threat_actor_infrastructure() -> dg.AssetCheckResult:
        """No source declares, or has ever contacted, a hidden service, a gateway or a leak site."""
        return audit_result(audit_boundary(workspace))

    @dg.asset_check(asset=_EVENTS.key, blocking=True)
    def lineage() -> dg.AssetCheckResult:
        """Every observation is placed or skipped, and every value traces to an archived payload."""
        return audit_result(audit_lineage(workspace, scope=INCIDENTS))

    return dg.Definitions(
        assets=[normalized_observations, resolved], asset_checks=[lineage, no_threat_actor_infrastructure]
    )
