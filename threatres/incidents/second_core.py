"""A `map` that shares its work with a fork of this process, which has all of its data without being sent any."""

import fcntl
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from mmap import mmap
from multiprocessing import get_context
from multiprocessing.connection import Connection

from threatres.model.mapper import Item, Result

# With this many, the process that finishes first does not wait long for the other.
_CHUNKS = 100
# Room for a few chunks, so that the fork need not wait while this process is busy.
_PIPE_BYTES = 2**20


def can_fork() -> bool:
    """Whether there is a second core, and forking is safe. It is not on macOS, or beside other threads."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 and threading.active_count() == 1


def map_on_two_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """This process works from the first item and the fork from the last, until they meet.

    What the fork does not deliver is done here. So an error is raised here too, and a fork that fails only costs time.
    """
    size = len(items) // _CHUNKS + 1
    starts = range(0, len(items), size)
    # Both processes see this memory. If they take one chunk at the same moment, it is only done twice.
    is_taken = mmap(-1, _CHUNKS)

    def results_from(start: int) -> list[Result]:
        return list(map(function, items[start : start + size]))

    def take_chunks(order: Iterable[int]) -> Iterator[tuple[int, list[Result]]]:
        for start in order:
            if is_taken[start // size]:
                return
            is_taken[start // size] = True
            yield start, results_from(start)

    forking = get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    done: dict[int, list[Result]] = {}
    with is_taken, receiver:
        with sender, suppress(OSError):
            forking.Process(target=_send, args=(take_chunks(reversed(starts)), sender, receiver), daemon=True).start()
            fcntl.fcntl(sender, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        # The fork's chunks are read as they come, so that this cost counts when the two processes divide the work.
        for start, results in take_chunks(starts):
            done[start] = results
            done.update(_received(receiver, timeout=0))
        done.update(_received(receiver, timeout=None))
    return [result for start in starts for result in done.get(start) or results_from(start)]


def _send(chunks: Iterable[object], sender: Connection, receiver: Connection) -> None:
    # With the other end closed here, sending fails instead of waiting for ever if the parent has gone.
    receiver.close()
    with suppress(Exception, KeyboardInterrupt):
        for chunk in chunks:
            sender.send(chunk)
    sender.close()


def _received(receiver: Connection, timeout: float | None) -> Iterator[tuple[int, list[Result]]]:
    """With no timeout, it waits until the fork has sent all that it will."""
    with suppress(EOFError, OSError):
        while receiver.poll(timeout):
            yield receiver.recv()
