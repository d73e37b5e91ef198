"""The checks that resolvers share."""

from collections.abc import Callable
from typing import NamedTuple

from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.resources import Store
from threatres.resolution.model import LineageAudit
from threatres.resolution.service.audit import audit_boundary, audit_lineage
from threatres.resolution.store.resolves import Run

ACCEPT_JOB, PREVIEW_JOB = "accept_held_result", "preview_resolve"
HOW_TO_ACCEPT = f"`threatres resolve --accept` or the job `{ACCEPT_JOB}`"
_HOW_TO_PREVIEW = f"`threatres resolve --dry-run` or the job `{PREVIEW_JOB}`"


class ResolverCheck(NamedTuple):
    name: str
    description: str
    test: Callable[[Store, Run], CheckFinding]
    # Whether its failure stops the assets below.
    blocking: bool = False


def standard_checks(scope: str, asset: str) -> list[ResolverCheck]:
    return [published_check(f"{scope}_published"), lineage_check(f"{scope}_lineage"), sample_check(asset)]


def published_check(
    name: str,
    description: str = "No result is held for a person to accept.",
    if_passed: str = "The result is published.",
) -> ResolverCheck:
    """`if_passed` can name the run's figures in braces."""

    def test(_: Store, run: Run) -> CheckFinding:
        return CheckFinding(
            if_passed.format_map(run.figures),
            [f"a suspect result is waiting, and is not published: {run.held_because}"] if run.held_because else [],
            f"See what would change with {_HOW_TO_PREVIEW}. If it is right, publish it with {HOW_TO_ACCEPT}.",
        )

    return ResolverCheck(name, description, test)


def sample_check(asset: str) -> ResolverCheck:
    def test(_: Store, run: Run) -> CheckFinding:
        return CheckFinding(
            "The input has not changed sharply.",
            [f"the sample should be read again: {run.sample_due}"] if run.sample_due else [],
            f"Read the weakest merges in {_HOW_TO_PREVIEW}. If they are right, say so with {HOW_TO_ACCEPT}.",
            is_warning=True,
        )

    about = "The input has not changed sharply since a person last read the sample of the weakest merges."
    return ResolverCheck(f"{asset}_sample", about, test)


def lineage_check(name: str, blocking: bool = False) -> ResolverCheck:
    def test(store: Store, run: Run) -> CheckFinding:
        return lineage_finding(audit_lineage(store.workspace, scope=run.scope))

    about = "Every record is placed or skipped, and every value traces to an archived payload."
    return ResolverCheck(name, about, test, blocking)


def lineage_finding(audit: LineageAudit) -> CheckFinding:
    return CheckFinding(
        "Every record is placed or skipped, and every value traces to a payload in the archive.",
        [
            f"not true that {broken.promise}: {broken.violations:,} violations, such as {broken.examples[0]}"
            for broken in audit.broken
        ],
        "`threatres audit` lists more. For a payload, import the same file again or restore a backup. "
        "For anything else, run `threatres resolve --rebuild`.",
        metadata={"checked": audit.checked, "violations": audit.violations},
    )


def _boundary_finding(store: Store, _: Run) -> CheckFinding:
    audit = audit_boundary(store.workspace)
    # The sentences name leak sites, and the hosts of sources that may be restricted.
    problems = [f"a source has a forbidden host: {store.withhold(sentence)}" for sentence in audit.broken]
    return CheckFinding(
        "No host that a source declares, or has contacted, is a hidden service, a gateway or a leak site.",
        problems,
        "Turn that source off with `enabled = false` in threatres.toml, or correct its address.",
        metadata={"checked": audit.checked, "violations": audit.violations},
    )


BOUNDARY_CHECK = ResolverCheck(
    "no_threat_actor_infrastructure",
    "No source declares, or has ever contacted, a hidden service, a gateway or a leak site.",
    _boundary_finding,
)
