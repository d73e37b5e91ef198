"""Versions of shared objects. The same content keeps its `modified` time, and any change raises it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b

import orjson

from threatres.model.ids import make_id

REVOKED = "revoked"


@dataclass(slots=True)
class ObjectVersion:
    """A row of `exported_versions`."""

    # The event or victim that the object describes. An object that many of them refer to is its own owner.
    owner: str
    id: str
    # The format and the options that affect content, such as "stix tlp2"; or REVOKED, for the last version of an id.
    variant: str
    digest: int
    # Seconds since 1970.
    created: int
    modified: int
    # The JSON that a revocation must repeat.
    outline: str


class Ledger:
    """Every object that was ever exported for some owners. `changed` collects the versions to store."""

    def __init__(self, known: Iterable[ObjectVersion], variant: str, now: int) -> None:
        self._variant, self._now = variant, now
        # By object id, and then by variant.
        self._versions: dict[str, dict[str, ObjectVersion]] = {}
        for version in known:
            self._versions.setdefault(version.id, {})[version.variant] = version
        self._exported_now: set[str] = set()
        self.changed: list[ObjectVersion] = []

    def usable_id(self, wanted: str) -> str:
        """A revoked id may never be used again, so an object that an unmerge brings back gets one derived from it."""
        while REVOKED in self._versions.get(wanted, ()):
            wanted = make_id("reissued", wanted)
        return wanted

    def version_of(self, owner: str, object_id: str, content: object, outline: object = None) -> ObjectVersion:
        """The version to export: the last one if the content is the same, and otherwise a new one."""
        self._exported_now.add(object_id)
        digest = int.from_bytes(blake2b(orjson.dumps(content), digest_size=8).digest(), signed=True)
        latest = self._versions.get(object_id, {}).get(self._variant)
        if latest and latest.digest == digest:
            return latest
        return self._add(owner, object_id, self._variant, digest, orjson.dumps(outline).decode())

    def no_longer_exported(self) -> Iterator[ObjectVersion]:
        """The objects that this variant exported before for these owners, and has not exported this time."""
        for object_id in sorted(self._versions.keys() - self._exported_now):
            if version := self._versions[object_id].get(self._variant):
                yield version

    def revoke(self, last: ObjectVersion) -> ObjectVersion:
        return self._versions[last.id].get(REVOKED) or self._add(last.owner, last.id, REVOKED, 0, last.outline)

    def _add(self, owner: str, object_id: str, variant: str, digest: int, outline: str) -> ObjectVersion:
        # Variants use the same ids, so consumers can tell their versions apart only by `modified`.
        by_variant = self._versions.setdefault(object_id, {})
        created = modified = self._now
        for other in by_variant.values():
            created, modified = other.created, max(modified, other.modified + 1)
        by_variant[variant] = ObjectVersion(owner, object_id, variant, digest, created, modified, outline)
        self.changed.append(by_variant[variant])
        return by_variant[variant]


# Opens the ledger of these owners. Leave the block, which stores the new versions, before sending any of them.
OpenLedger = Callable[[Sequence[str]], AbstractContextManager[Ledger]]


def unstored_ledger(variant: str, moment: datetime, owners: Sequence[str]) -> AbstractContextManager[Ledger]:
    """A ledger that gives every object this time and keeps nothing, for an export that must never change."""
    return nullcontext(Ledger((), variant, int(moment.timestamp())))
