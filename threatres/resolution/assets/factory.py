"""What the assets of every resolver share: accepting, rebuilding and their checks."""

from collections.abc import Iterator, Mapping

import dagster as dg

from threatres.orchestration.common import AFTER_NEW_DATA, KINDS, STAGE, metadata, raw_keys, refusals_as_failures
from threatres.resolution.model import BoundaryAudit, LineageAudit
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.resolution.store.resolves import Run
from threatres.workspace import Workspace

# The job's name tells each resolver to accept or rebuild, so these jobs need no config for each resolver.
ACCEPT_JOB, REBUILD_JOB = "accept_held_result", "rebuild"
_HOW_TO_ACCEPT = f"`threatres resolve --dry-run`, then `threatres resolve --accept` or the job {ACCEPT_JOB}"


def run_resolver(workspace: Workspace, context: dg.AssetExecutionContext, group: str) -> Run:
    with refusals_as_failures():
        return resolve_group(workspace, group, context.job_name == ACCEPT_JOB, context.job_name == REBUILD_JOB)


def resolver_asset(
    workspace: Workspace,
    group: str,
    name: str,
    description: str,
    schema: Mapping[str, dg.TableSchema],
    after: tuple[str, ...] = (),
) -> dg.AssetsDefinition:
    """A group's entities as one asset with its checks, all in one step, since each step costs time in every run."""
    spec = dg.AssetSpec(
        name,
        description=description,
        deps=[*raw_keys(workspace, group), *after],
        metadata=schema,
        automation_condition=AFTER_NEW_DATA,
        skippable=True,
        group_name=group,
        kinds=KINDS,
        tags={STAGE: "resolve"},
    )
    held = dg.AssetCheckSpec(f"{group}_published", asset=name, blocking=True, description="No result is waiting.")
    traced = dg.AssetCheckSpec(f"{group}_lineage", asset=name, description="Every value traces to a payload.")

    @dg.multi_asset(name=f"resolve_{group}", specs=[spec], check_specs=[held, traced, sample_spec(spec.key)])
    def resolved(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        run = run_resolver(workspace, context, group)
        if not run.held_because:
            yield dg.MaterializeResult(asset_key=spec.key, metadata=metadata(run.figures))
        yield sample_result(run, spec.key)
        yield audit_result(audit_lineage(workspace, scope=group), traced.name)
        yield held_result(run, held, "published")

    return resolved


def held_result(run: Run, check: dg.AssetCheckSpec, if_published: str) -> dg.AssetCheckResult:
    waiting = f"a suspect result is waiting, and is not published: {run.held_because}. See {_HOW_TO_ACCEPT}"
    return dg.AssetCheckResult(
        asset_key=check.asset_key,
        check_name=check.name,
        passed=not run.held_because,
        description=waiting if run.held_because else if_published,
        metadata=metadata(run.figures),
    )


def sample_spec(asset: dg.AssetKey) -> dg.AssetCheckSpec:
    about = "The input has not changed sharply since a person last read the sample of the weakest merges."
    return dg.AssetCheckSpec(f"{asset.path[-1]}_sample", asset=asset, description=about)


def sample_result(run: Run, asset: dg.AssetKey) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=sample_spec(asset).name,
        passed=not run.sample_due,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"read the sample again: {run.sample_due}. Use {_HOW_TO_ACCEPT}"
        if run.sample_due
        else "no sharp change in the input",
    )


def audit_result(audit: LineageAudit | BoundaryAudit, check_name: str | None = None) -> dg.AssetCheckResult:
    description = "; ".join(audit.problems) or f"{audit.checked:,} checked, no violation"
    return dg.AssetCheckResult(
        check_name=check_name, passed=not audit.violations, description=description, metadata=metadata(audit)
    )
