"""The outbox: messages wait here until their channel has accepted them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from threatres.channels.model import ChannelStatus, DeliveryDetails, Message, QueuedMessage, UnsentCounts, one_line
from threatres.store.database import Database, column, fetch_all, fetch_first, fetch_one, json_text, value

_UNSENT = "state in ('waiting', 'rejected')"


def enqueue(db: Database, channel: str, dedup_key: str, message: Message, owning_group: str | None = None) -> bool:
    """Queue a message in the caller's transaction. Returns False if this channel has had one with this key.

    With `owning_group`, only that group's members see it in the outbox.
    """
    added = db.execute(
        """insert into outbox (channel, dedup_key, kind, tlp, title, lines, data, sources, link, attachment,
            owning_group)
        values (%(channel)s, %(dedup_key)s, %(kind)s, %(tlp)s, %(title)s, %(lines)s, %(data)s, %(sources)s,
            %(link)s, %(attachment)s, %(owning_group)s)
        on conflict (channel, dedup_key) do nothing""",
        message_parameters(message)
        | {"channel": channel, "dedup_key": dedup_key, "owning_group": owning_group}
        | {"link": message.link, "attachment": message.attachment},
    )
    return added.rowcount == 1


def message_parameters(message: Message) -> dict[str, object]:
    """A message as query parameters, named like the columns that store it."""
    return {
        "kind": message.kind,
        "tlp": message.tlp.value,
        "title": one_line(message.title),
        "lines": json_text([one_line(line) for line in message.lines]),
        "data": json_text(message.data or {}),
        "sources": list(message.sources),
    }


def waiting_channels(db: Database) -> list[str]:
    return column(db, "select distinct channel from outbox where state = 'waiting' order by 1")


@contextmanager
def try_sender_lock(db: Database, channel: str) -> Iterator[bool]:
    """Yields True if this connection got the lock for sending to the channel. A crash frees the lock."""
    key = "hashtext('threatres outbox'), hashtext(%s)"
    locked = value(db, f"select pg_try_advisory_lock({key})", [channel])
    try:
        yield locked
    finally:
        if locked and not db.closed:
            db.execute(f"select pg_advisory_unlock({key})", [channel])


def first_waiting(db: Database, channel: str) -> QueuedMessage | None:
    query = """select id, delivery_id, kind, tlp, title, lines, data, link, attachment, attempts, fingerprint, error,
            date_part('epoch', retry_at - clock_timestamp()) as seconds_until_due,
            date_part('epoch', clock_timestamp() - (
                select max(attempted_at) from outbox where channel = %(channel)s)) as seconds_channel_idle
        from outbox where channel = %(channel)s and state = 'waiting' order by id limit 1"""
    return fetch_first(db, QueuedMessage, query, {"channel": channel})


def log_attempt(
    db: Database, message_id: int, state: str, fingerprint: str, error: str | None = None, wait: float | None = None
) -> None:
    db.execute(
        """update outbox set state = %s, fingerprint = %s, error = %s, attempts = attempts + 1,
            attempted_at = clock_timestamp(), retry_at = clock_timestamp() + make_interval(secs => %s),
            attachment = case when %s <> 'sent' then attachment end
        where id = %s""",
        [state, fingerprint, error, wait, state, message_id],
    )


def retry_now(db: Database, channel: str | None = None) -> None:
    query = f"update outbox set state = 'waiting', retry_at = now() where {_UNSENT} and channel = coalesce(%s, channel)"
    db.execute(query, [channel])


def last_queued_on(db: Database, channel: str, key_prefix: str) -> date | None:
    """The day of the channel's last message with a `dedup_key` that starts so."""
    query = "select max(queued_at)::date from outbox where channel = %s and starts_with(dedup_key, %s)"
    day: date | None = value(db, query, [channel, key_prefix])
    return day


def statuses(db: Database) -> list[ChannelStatus]:
    """Of the channels that have had a message."""
    query = f"""select channel as name, count(*) filter (where {_UNSENT}) as unsent,
            (array_agg(error order by id) filter (where {_UNSENT} and error is not null))[1] as error,
            max(attempted_at) filter (where state = 'sent') as last_sent_at
        from outbox group by channel"""
    return fetch_all(db, ChannelStatus, query)


def discard(db: Database, channel: str) -> int:
    """Stop trying to send a channel's unsent messages. They stay in the table. Returns how many there were."""
    return db.execute(f"update outbox set state = 'discarded' where channel = %s and {_UNSENT}", [channel]).rowcount


def unsent_counts(db: Database) -> UnsentCounts:
    query = f"""select count(*) filter (where state = 'waiting') as waiting,
        count(*) filter (where state = 'rejected') as rejected from outbox where {_UNSENT}"""
    return fetch_one(db, UnsentCounts, query)


def deliveries(db: Database, limit: int = 100) -> list[DeliveryDetails]:
    """Unsent messages first, and then the newest."""
    query = f"""select delivery_id as id, channel, kind, tlp, title, state, attempts, queued_at, attempted_at, retry_at,
        error from outbox order by {_UNSENT} desc, outbox.id desc limit %s"""
    return fetch_all(db, DeliveryDetails, query, [limit])
