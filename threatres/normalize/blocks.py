"""Groups the items that share a key, when most keys belong to one item only."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TypeVar

Item = TypeVar("Item")


def shared_blocks(keys: Sequence[str], items: Iterable[Item]) -> dict[str, list[Item]]:
    """Each key that several items have, with those items, in their order. `keys` has the key of each item."""
    shared = {key for key, times in Counter(keys).items() if times > 1}
    blocks: dict[str, list[Item]] = defaultdict(list)
    for key, item in compress(zip(keys, items, strict=True), map(shared.__contains__, keys)):
        blocks[key].append(item)
    return dict(blocks)
