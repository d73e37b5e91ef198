"""Pauses Python's garbage collector during bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_GENERATIONS = 1


@contextmanager
def gc_paused() -> Iterator[None]:
    """Turn the cycle collector off for a block, and leave it as it was found.

    Bulk work makes millions of long-lived tuples with no cycles, which the collector would scan again and again.
    """
    if not gc.isenabled():
        yield
        return
    # Free the caller's recent garbage now, so that it is not moved to the oldest generation below.
    gc.collect(_YOUNG_GENERATIONS)
    gc.disable()
    try:
        yield
    finally:
        # Freezing and unfreezing moves the new objects to the oldest generation without scanning them. It would also
        # unfreeze whatever the caller froze, so then it is skipped.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        gc.enable()
