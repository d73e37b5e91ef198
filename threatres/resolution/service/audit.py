"""The audits behind the asset checks and `threatres audit`."""

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches, redactions
from threatres.resolution.model import BoundaryAudit, LineageAudit, LineageViolation
from threatres.resolution.store import lineage
from threatres.store.database import snapshot
from threatres.workspace import Workspace


def audit_lineage(workspace: Workspace, rehash: bool = False, scope: str | None = None) -> LineageAudit:
    """Audit the whole store. With `scope`, audit one group, and skip what is unchanged since its last clean audit."""
    with workspace.connect() as db:
        with snapshot(db):
            payloads, replaced = lineage.payloads(db, scope), redactions.replacements(db)
            writes, clean = lineage.write_counts(db, scope or ""), lineage.writes_at_clean_audit(db, scope or "")
            if scope and writes == clean:
                checked, broken = lineage.checked_at_clean_audit(db, scope), []
            else:
                changed = lineage.ChangedPart()
                if scope and clean and clean.other_writes == writes.other_writes:
                    changed = lineage.changed_since(db, scope, clean)
                checked, broken = lineage.count_checked(db, scope, changed), lineage.violations(db, scope, changed)
        if broken:
            lineage.forget_clean_audits(db)
        elif scope and writes != clean:
            lineage.log_clean_audit(db, scope, writes, checked)
    archive = workspace.archive
    stored = archive.stored()
    damaged = [
        payload
        for payload in payloads
        if payload not in stored or (rehash and not archive.holds(payload, replaced.get(payload, payload)))
    ]
    if damaged:
        promise = "every payload is in the archive, unaltered" if rehash else "every payload is in the archive"
        broken.append(LineageViolation(promise, len(damaged), damaged[: lineage.MAX_EXAMPLES]))
    return LineageAudit(
        checked=sum(checked.values()),
        violations=sum(violation.violations for violation in broken),
        checked_by_kind=checked,
        broken=broken,
    )


def audit_boundary(workspace: Workspace) -> BoundaryAudit:
    """Check every host that a source declares, or has ever contacted, against the boundary."""
    with workspace.connect() as db, snapshot(db):
        leak_hosts, contacted = fetches.leak_hosts(db), fetches.contacted_hosts(db)
    declared = [
        (source.name, host)
        for source in workspace.registry.enabled
        if source.endpoint
        for host in source.endpoint.allowed_hosts
    ]
    broken = [
        f"{source} {verb} a forbidden host: {reason}"
        for verb, pairs in (("declares", declared), ("contacted", contacted))
        for source, host in pairs
        if (reason := why_forbidden(host, leak_hosts))
    ]
    return BoundaryAudit(checked=len(declared) + len(contacted), violations=len(broken), broken=broken)
