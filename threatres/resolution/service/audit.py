"""The audits behind the asset checks and `threatres audit`."""

from typing import Any

from threatres.collect.boundary import objection
from threatres.collect.store import fetches, redactions
from threatres.resolution.store import lineage
from threatres.resolution.store.lineage import Breach
from threatres.store.database import snapshot
from threatres.workspace import Workspace


def audit_lineage(workspace: Workspace, rehash: bool = False, scope: str | None = None) -> dict[str, Any]:
    """Of everything. With `scope`, of one group, and only as far as it was written to since its last clean audit."""
    with workspace.connect() as db:
        with snapshot(db):
            payloads, replaced = lineage.payloads(db, scope), redactions.replacements(db)
            now = lineage.mark(db, scope or "")
            clean, checked = lineage.last_clean_audit(db, scope or "") or (None, {})
            found = []
            if now != clean:
                since = clean.last_change if clean and clean.other_writes == now.other_writes else None
                checked, found = lineage.checked(db, scope), lineage.breaches(db, scope, since)
        if found:
            lineage.forget_clean_audits(db)
        elif scope and now != clean:
            lineage.log_clean_audit(db, scope, now, checked)
    archive = workspace.archive
    stored = archive.stored()
    damaged = [
        one for one in payloads if one not in stored or (rehash and not archive.holds(one, replaced.get(one, one)))
    ]
    if damaged:
        found.append(Breach(f"every payload is in the archive{', unaltered' * rehash}", len(damaged), damaged[:5]))
    return {
        "checked": sum(checked.values()),
        "violations": sum(breach.violations for breach in found),
        "checked_by_kind": checked,
        "broken": [breach._asdict() for breach in found],
    }


def audit_boundary(workspace: Workspace) -> dict[str, Any]:
    """Holds the source list, and the log of what was really fetched, against the boundary."""
    with workspace.connect() as db, snapshot(db):
        leak_hosts, contacted = fetches.leak_hosts(db), fetches.contacted_hosts(db)
    declared = [(s.name, host) for s in workspace.registry.enabled if s.endpoint for host in s.endpoint.allowed_hosts]
    broken = [
        f"{source} {verb} a forbidden host: {reason}"
        for verb, pairs in (("declares", declared), ("contacted", contacted))
        for source, host in pairs
        if (reason := objection(host, leak_hosts))
    ]
    return {"checked": len(declared) + len(contacted), "violations": len(broken), "broken": broken}
