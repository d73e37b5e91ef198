"""Resolving, and auditing the result."""

from dataclasses import asdict
from typing import Annotated

import typer

from threatres.cli.outcomes import finish
from threatres.cli.output import AsJson, fail_if, open_workspace, report
from threatres.model.errors import Refusal
from threatres.model.groups import INCIDENTS
from threatres.resolution.cli.previews import print_preview
from threatres.resolution.model import GroupPreview

app = typer.Typer()


@app.command()
def resolve(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing; show what would merge and split.")
    ] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Publish a result that is held, or new rules.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Rewrite all that is derived. Ids stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Resolve the stored records into victims, events and other entities."""
    if dry_run + accept + rebuild > 1:
        raise Refusal("use one of --dry-run, --accept and --rebuild at a time")
    if dry_run:
        from threatres.resolution.service.resolve import preview_all, preview_document

        previews = preview_all(open_workspace())
        return report(preview_document(previews), as_json, lambda _: _print_previews(previews))
    from threatres.orchestration import pipeline

    return finish(pipeline.resolve(open_workspace(), accept, rebuild=rebuild), as_json)


@app.command()
def audit(
    rehash: Annotated[bool, typer.Option("--rehash", help="Also read every payload and check its SHA-256.")] = False,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Also resolve all incidents afresh, and compare. Nothing is changed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Prove that every answer traces to archived bytes."""
    from threatres.resolution.service.audit import audit_lineage
    from threatres.resolution.service.resolve import audit_recomputation

    workspace = open_workspace()
    result = audit_lineage(workspace, rehash)
    problems = [f"not true that {broken.promise}: {broken.violations:,} violations" for broken in result.broken]
    if recompute:
        recomputed = audit_recomputation(workspace, INCIDENTS)
        report({**asdict(result), "recomputed": recomputed}, as_json)
        problems += [f"in a whole run, {difference}" for difference in recomputed.differences]
    else:
        report(result, as_json)
    fail_if(problems)


def _print_previews(previews: dict[str, GroupPreview]) -> None:
    for preview in previews.values():
        print_preview(preview)
    print("Nothing was changed. `threatres resolve` applies it, or says why it needs --accept.")
