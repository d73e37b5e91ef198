"""The one way to make the assets of a resolver: a single step that publishes its tables and runs their checks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import dagster as dg
from pydantic import Field

from threatres.model.groups import INCIDENTS
from threatres.orchestration.common import FIRST_IN_A_RUN
from threatres.orchestration.resources import Store
from threatres.orchestration.runs import wait_for_sources
from threatres.orchestration.tables import TableAsset
from threatres.resolution.assets.checks import ResolverCheck, standard_checks
from threatres.resolution.service.resolve import UPGRADE_FIGURE, resolve_group
from threatres.resolution.store.resolves import Run, last_run
from threatres.store.samples import StoredRows
from threatres.workspace import Workspace

# Marks the steps that take a `ResolveConfig`.
RESOLVER_TAG = "threatres/resolver"


class ResolveConfig(dg.Config):
    accept: bool = Field(default=False, description="Publish a result that is held, and mark the sample as read.")
    rebuild: bool = Field(default=False, description="Rewrite all that is derived. Ids stay.")


def entity_rows(scope: str) -> StoredRows:
    return StoredRows("entities", f"type = any(array(select type from entity_types where scope = '{scope}'))")


def link_rows(scope: str) -> StoredRows:
    return StoredRows("links", f"scope = '{scope}'")


def resolver_assets(
    scope: str,
    *tables: TableAsset,
    resolve: Callable[[Workspace, ResolveConfig], Run] | None = None,
    checks: Sequence[ResolverCheck] | None = None,
    by_products: Sequence[TableAsset] = (),
) -> dg.AssetsDefinition:
    """The step `resolve_SCOPE`. By default it runs the resolver that `features.py` lists, with the standard checks.

    The checks are on the last table. They are part of the step, so they run however it is started.
    `by_products` are further tables that the step derives from those.
    """
    checked = tables[-1].key
    chosen = standard_checks(scope, tables[-1].name) if checks is None else checks

    @dg.multi_asset(
        name=f"resolve_{scope}",
        specs=[table.spec for table in (*tables, *by_products)],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=checked, description=check.description, blocking=check.blocking)
            for check in chosen
        ],
        op_tags={RESOLVER_TAG: scope} | (FIRST_IN_A_RUN if scope == INCIDENTS else {}),
    )
    def step(
        context: dg.AssetExecutionContext, store: Store, config: ResolveConfig
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        wait_for_sources(context)
        with store.guarded() as workspace:
            run = (
                resolve(workspace, config)
                if resolve
                else resolve_group(workspace, scope, config.accept, config.rebuild)
            )
            results = [_result(store, table, run) for table in tables]
            results += [table.result(store, {}) for table in by_products]
            findings = {check.name: check.test(store, run) for check in chosen}
        yield from results
        yield from (finding.result(dg.AssetCheckKey(checked, name)) for name, finding in findings.items())

    return step


def _result(store: Store, table: TableAsset, run: Run) -> dg.MaterializeResult[None]:
    if not run.held_because:
        table = replace(table, public_figures=(*table.public_figures, UPGRADE_FIGURE))
        return table.result(store, run.figures, run.inputs)
    # The table still has the last published result. It is reported as that, so that the alerts below it go on.
    with store.connect() as db:
        published = last_run(db, run.scope, published=True)
    result = table.result(store, {"published": False}, published.inputs if published else None)
    store.keep_figures(table.name, run.figures)
    return result
