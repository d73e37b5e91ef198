"""Sends statements from another thread, in order, so that the server stores rows while Python makes the next ones."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from io import BytesIO
from typing import Any, TypeVar

from psycopg.copy import Copy, FileWriter

from threatres.store.database import Database, Parameters, copy_cursor, copy_statement

Answer = TypeVar("Answer")

# How many rows make a batch, and how many statements may wait. Together they limit the memory of the queue.
BATCH_ROWS, _MOST_WAITING = 5_000, 60
# The thread must take Python's lock each time that the socket has room. By default it would wait 5 ms for that.
_SWITCH_SECONDS = 0.001


class WriteQueue:
    """A statement's error is raised by a later call, or when the block of `write_queue` ends."""

    def __init__(self, db: Database, thread: ThreadPoolExecutor) -> None:
        self._db, self._thread = db, thread
        self._waiting: deque[Future[Any]] = deque()

    def when_sent(self) -> Database:
        """Wait for all that is queued, and return the connection. Use it only until the next statement is queued."""
        self._wait(0)
        return self._db

    def call(self, function: Callable[[Database], Answer]) -> Future[Answer]:
        self._wait(_MOST_WAITING)
        self._waiting.append(future := self._thread.submit(function, self._db))
        return future

    def answer(self, future: Future[Answer]) -> Answer:
        """Wait for the result of a `call`. If an earlier statement has failed, that one's error is raised."""
        while future in self._waiting:
            self._waiting.popleft().result()
        return future.result()

    def execute(self, query: str, parameters: Parameters = None) -> None:
        self.call(lambda db: db.execute(query, parameters))

    def copy(self, table: str, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
        """The rows are read and formatted now. That takes a cursor, but sends nothing."""
        with Copy(copy_cursor(self._db), writer=FileWriter(file := BytesIO())) as copy:
            for row_values in values:
                copy.write_row(row_values)

        def send(db: Database) -> None:
            with db.cursor().copy(copy_statement(table, columns)) as copy:
                copy.write(file.getbuffer())

        if file.tell():
            self.call(send)

    def _wait(self, most_left: int) -> None:
        while self._waiting and (len(self._waiting) > most_left or self._waiting[0].done()):
            self._waiting.popleft().result()


@contextmanager
def write_queue(db: Database) -> Iterator[WriteQueue]:
    """Call it inside a transaction. Within the block, use the connection only through the queue."""
    thread, interval = ThreadPoolExecutor(1), sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield (queue := WriteQueue(db, thread))
        queue.when_sent()
    finally:
        thread.shutdown(cancel_futures=True)
        sys.setswitchinterval(interval)
