"""Versions of shared objects. The same content keeps its `modified` time, and any change raises it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from hashlib import blake2b

import orjson

from threatres.model.ids import make_id
from threatres.model.values import Value

REVOKED = "revoked"


class ObjectVersion(Value, frozen=True):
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
    """Every object that was ever exported for some owners.

    The first version of an object in a variant is passed to `store_first` at once. Later ones collect in `revised`.
    """

    def __init__(
        self, known: Iterable[ObjectVersion], variant: str, now: int, store_first: Callable[[ObjectVersion], None]
    ) -> None:
        self._variant, self._now, self._store_first = variant, now, store_first
        # By variant, and then by object id.
        self._versions: dict[str, dict[str, ObjectVersion]] = defaultdict(dict)
        for version in known:
            self._versions[version.variant][version.id] = version
        self._latest, self._revoked = self._versions[variant], self._versions[REVOKED]
        self._exported_now: set[str] = set()
        self.revised: list[ObjectVersion] = []

    def usable_id(self, wanted: str) -> str:
        """A revoked id may never be used again, so an object that an unmerge brings back gets one derived from it."""
        while wanted in self._revoked:
            wanted = make_id("reissued", wanted)
        return wanted

    def version_of(self, owner: str, object_id: str, content: object, outline: object = None) -> ObjectVersion:
        """The version to export: the last one if the content is the same, and otherwise a new one."""
        self._exported_now.add(object_id)
        digest = int.from_bytes(blake2b(orjson.dumps(content), digest_size=8).digest(), signed=True)
        latest = self._latest.get(object_id)
        if latest and latest.digest == digest:
            return latest
        return self._add(owner, object_id, self._variant, digest, orjson.dumps(outline).decode())

    def no_longer_exported(self) -> Iterator[ObjectVersion]:
        """The objects that this variant exported before for these owners, and has not exported this time."""
        for object_id in sorted(self._latest.keys() - self._exported_now):
            yield self._latest[object_id]

    def revoke(self, last: ObjectVersion) -> ObjectVersion:
        return self._revoked.get(last.id) or self._add(last.owner, last.id, REVOKED, 0, last.outline)

    def _add(self, owner: str, object_id: str, variant: str, digest: int, outline: str) -> ObjectVersion:
        # Variants use the same ids, so consumers can tell their versions apart only by `modified`.
        created = modified = self._now
        for by_id in self._versions.values():
            if other := by_id.get(object_id):
                created, modified = other.created, max(modified, other.modified + 1)
        version = ObjectVersion(owner, object_id, variant, digest, created, modified, outline)
        if object_id in self._versions[variant]:
            self.revised.append(version)
        else:
            self._store_first(version)
        self._versions[variant][object_id] = version
        return version


# Opens the ledger of these owners. Leave the block, which stores the new versions, before sending any of them.
OpenLedger = Callable[[Sequence[str]], AbstractContextManager[Ledger]]


def unstored_ledger(variant: str, moment: datetime, owners: Sequence[str]) -> AbstractContextManager[Ledger]:
    """A ledger that gives every object this time and keeps nothing, for an export that must never change."""
    return nullcontext(Ledger((), variant, int(moment.timestamp()), store_first=lambda _: None))
