"""Versions of shared objects: the same content keeps its `modified`, and any change raises it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from threatres.model.ids import make_id

REVOKED = "revoked"


class Version(NamedTuple):
    """A row of `exported_versions`."""

    owner: str
    id: str
    edition: str
    digest: int
    created: int
    modified: int
    outline: str


class Ledger:
    """All that was ever exported for some owners. `changed` collects the rows to store."""

    def __init__(self, known: Iterable[Version], edition: str, now: int) -> None:
        self._edition, self._now = edition, now
        self._editions: dict[str, dict[str, Version]] = {}
        for one in known:
            self._editions.setdefault(one.id, {})[one.edition] = one
        self._stamped: set[str] = set()
        self.changed: list[Version] = []

    def live_id(self, wanted: str) -> str:
        """A revoked id may never be used again, so what an unmerge brings back takes the next in a fixed series."""
        while REVOKED in self._editions.get(wanted, ()):
            wanted = make_id("reissued", wanted)
        return wanted

    def stamp(self, owner: str, object_id: str, content: Any, outline: Any = None) -> Version:
        self._stamped.add(object_id)
        digest = int.from_bytes(blake2b(orjson.dumps(content), digest_size=8).digest(), signed=True)
        latest = self._editions.get(object_id, {}).get(self._edition)
        if latest and latest.digest == digest:
            return latest
        return self._add(owner, object_id, self._edition, digest, orjson.dumps(outline).decode())

    def lost(self) -> Iterator[Version]:
        """What this edition has exported for these owners, and has not stamped this time."""
        for object_id in sorted(self._editions.keys() - self._stamped):
            if version := self._editions[object_id].get(self._edition):
                yield version

    def revoke(self, lost: Version) -> Version:
        return self._editions[lost.id].get(REVOKED) or self._add(lost.owner, lost.id, REVOKED, 0, lost.outline)

    def _add(self, owner: str, object_id: str, edition: str, digest: int, outline: str) -> Version:
        # Editions share ids, so no two of them may share a `modified`.
        editions = self._editions.setdefault(object_id, {})
        created = modified = self._now
        for other in editions.values():
            created, modified = other.created, max(modified, other.modified + 1)
        editions[edition] = Version(owner, object_id, edition, digest, created, modified, outline)
        self.changed.append(editions[edition])
        return editions[edition]


# Opens the ledger of these owners. Its changes are stored on leaving, which must come before any of them is sent.
OpenLedger = Callable[[Sequence[str]], AbstractContextManager[Ledger]]
