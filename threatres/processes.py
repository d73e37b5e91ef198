"""Starts a helper process that cannot outlive this one."""

import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from threading import Thread


def helper_process() -> ProcessPoolExecutor:
    """It starts with the first task. It is not forked, so it holds none of this process's connections or locks."""
    return ProcessPoolExecutor(1, get_context("spawn"), _follow_the_parent)


def _follow_the_parent() -> None:
    # Ctrl-C reaches the whole group, and is the parent's to report.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_the_parent, daemon=True).start()


def _exit_with_the_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
