"""The last known status of each source, check, step and run."""

from dataclasses import dataclass
from datetime import datetime

from threatres.operations.model import OperationStatus
from threatres.store.database import Database, fetch_first


@dataclass(frozen=True)
class _StoredStatus:
    failing: bool
    run_ended_at: datetime


def save_status(db: Database, status: OperationStatus, run_ended_at: datetime) -> bool:
    """Returns True for a new failure or a recovery. A status from an older run than the stored one is ignored."""
    query = "select failing, run_ended_at from operation_statuses where subject = %s"
    before = fetch_first(db, _StoredStatus, query, [status.subject])
    if before and before.run_ended_at >= run_ended_at:
        return False
    db.execute(
        """insert into operation_statuses (subject, failing, run_ended_at) values (%s, %s, %s)
        on conflict (subject) do update set failing = excluded.failing, run_ended_at = excluded.run_ended_at""",
        [status.subject, status.failing, run_ended_at],
    )
    return status.failing != bool(before and before.failing)
