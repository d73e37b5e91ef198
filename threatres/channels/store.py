"""The outbox: messages wait here until their channel has taken them."""

from collections.abc import Iterator
from contextlib import contextmanager

from threatres.channels.model import Message, one_line
from threatres.model.markings import Tlp
from threatres.store.database import Database, Row, column, json_text, row, rows, value

_UNSENT = "state in ('waiting', 'rejected')"


def enqueue(db: Database, channel: str, dedup_key: str, message: Message) -> bool:
    """Queue a message, unless this channel has had one with this key. It joins the caller's transaction."""
    added = db.execute(
        """insert into outbox (channel, dedup_key, kind, tlp, title, lines, data) values (%s, %s, %s, %s, %s, %s, %s)
        on conflict (channel, dedup_key) do nothing""",
        [channel, dedup_key, *message_values(message)],
    )
    return added.rowcount == 1


def message_values(message: Message) -> tuple[str, ...]:
    """For the columns kind, tlp, title, lines and data."""
    lines = json_text([one_line(line) for line in message.lines])
    return message.kind, message.tlp.value, one_line(message.title), lines, json_text(message.data or {})


def as_message(stored: Row) -> Message:
    return Message(stored["title"], stored["lines"], stored["kind"], Tlp(stored["tlp"]), stored["data"])


def waiting_channels(db: Database) -> list[str]:
    return column(db, "select distinct channel from outbox where state = 'waiting' order by 1")


@contextmanager
def sole_sender(db: Database, channel: str) -> Iterator[bool]:
    """Whether this connection is the only one that drains the channel. A crash frees the lock."""
    key = "hashtext('threatres outbox'), hashtext(%s)"
    locked = value(db, f"select pg_try_advisory_lock({key})", [channel])
    try:
        yield locked
    finally:
        if locked and not db.closed:
            db.execute(f"select pg_advisory_unlock({key})", [channel])


def first_waiting(db: Database, channel: str) -> Row | None:
    """With `due_in` and `idle_for`: the seconds until its next attempt, and since the channel's last."""
    return row(
        db,
        """select *, date_part('epoch', retry_at - clock_timestamp()) as due_in, date_part('epoch',
            clock_timestamp() - (select max(attempted_at) from outbox where channel = %(channel)s)) as idle_for
        from outbox where channel = %(channel)s and state = 'waiting' order by id limit 1""",
        {"channel": channel},
    )


def log_attempt(
    db: Database, message_id: int, state: str, fingerprint: str, error: str | None = None, wait: float | None = None
) -> None:
    db.execute(
        """update outbox set state = %s, fingerprint = %s, error = %s, attempts = attempts + 1,
            attempted_at = clock_timestamp(), retry_at = clock_timestamp() + make_interval(secs => %s)
        where id = %s""",
        [state, fingerprint, error, wait, message_id],
    )


def retry_now(db: Database) -> None:
    db.execute(f"update outbox set state = 'waiting', retry_at = now() where {_UNSENT}")


def discard(db: Database, channel: str) -> int:
    """Give up on what a channel has not taken. The messages stay on record."""
    return db.execute(f"update outbox set state = 'discarded' where channel = %s and {_UNSENT}", [channel]).rowcount


def unsent(db: Database) -> dict[str, int]:
    query = f"""select count(*) filter (where state = 'waiting') as waiting,
        count(*) filter (where state = 'rejected') as rejected from outbox where {_UNSENT}"""
    return rows(db, query)[0]


def deliveries(db: Database, clearance: Tlp, limit: int = 100) -> list[Row]:
    """Those not yet sent, then the newest."""
    query = f"""select delivery_id as id, channel, kind, tlp, title, state, attempts, queued_at, attempted_at, retry_at,
        error from outbox where tlp <= %s order by {_UNSENT} desc, outbox.id desc limit %s"""
    return rows(db, query, [clearance.value, limit])
