"""The last verdict on each thing that can fail."""

from datetime import datetime

from threatres.store.database import Database, row


def record_verdict(db: Database, subject: str, failing: bool, judged_at: datetime) -> bool:
    """Returns whether it is news: a first failure, or a recovery."""
    before = row(db, "select failing, judged_at from verdicts where subject = %s", [subject])
    if before and before["judged_at"] >= judged_at:
        return False
    db.execute(
        """insert into verdicts (subject, failing, judged_at) values (%s, %s, %s)
        on conflict (subject) do update set failing = excluded.failing, judged_at = excluded.judged_at""",
        [subject, failing, judged_at],
    )
    return failing != bool(before and before["failing"])
