"""Publishes a grouping of any entity type: stable ids, golden values and members."""

import array as arrays
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from threatres.model.batches import batches
from threatres.model.entities import Description, Grouping
from threatres.model.records import ObservationHeader
from threatres.resolution.rules.identity import Identities, Issued, assign_ids, keep_unified_ids, reanchor
from threatres.resolution.store.entities import among, membership
from threatres.store.database import (
    Database,
    analyze,
    array,
    column,
    copy_rows,
    digest,
    estimated_rows,
    is_bulk_write,
    json_text,
    value,
)
from threatres.store.syncing import StoredFingerprints
from threatres.store.write_queue import BATCH_ROWS, WriteQueue, write_queue


class _EntityRow(NamedTuple):
    id: str
    anchor: str
    issued_at: str
    changed_at: str
    fingerprint: int
    records: int
    type: str
    title: str
    sources: str
    tlp: str
    golden: str
    provenance: str
    owning_group: str | None


_MEMBER_COLUMNS = "entity_id", "entity_type", "record_id", "observation", "rule", "matched", "evidence"


class Published(NamedTuple):
    # One id for each cluster, in order.
    ids: list[str]
    # For each position, the id of its entity; None for a record that is in no cluster.
    entity_of: list[str | None]
    created: int
    # Entities that were there before, and now hold a record that is new to the store.
    joined: int


class Publication:
    """Writes what has changed of one entity type. Use it under the resolver's lock, inside its transaction.

    Pass every cluster to `add`, call `write` after each batch of them, and end with `finish`.

    Positions in `grouping` refer to `observations`. Only changed clusters are described, so `terms` gives, for each
    source, text that changes whenever its records would be described differently. Pass `previous` to avoid reading
    `membership` again. With `within`, the grouping replaces only the entities that have these ids. `keep_unified` lets
    an entity of several records keep its id whichever record joins or leaves it.
    """

    def __init__(
        self,
        queue: WriteQueue,
        entity_type: str,
        observations: Sequence[ObservationHeader],
        grouping: Grouping,
        terms: Mapping[str, str],
        previous: Mapping[str, str] | None = None,
        within: Collection[str] | None = None,
        keep_unified: bool = False,
    ) -> None:
        self._queue, self._type, self._observations, self._grouping = queue, entity_type, observations, grouping
        db = queue.when_sent()
        self._within, self._previous = within, membership(db, entity_type, within) if previous is None else previous
        self._now = float(value(db, "select date_part('epoch', publication_time())"))
        self._term_hashes = {source: digest(text.encode()) for source, text in terms.items()}
        issued, fingerprints = _issued(db, entity_type, within)
        self._stored = StoredFingerprints(queue, fingerprints, {"members": "entity_id", "entities": "id"}, "uuid")
        self._identities = self._assign_ids(db, issued, keep_unified)
        self.ids = [identity.id for identity in self._identities.current]
        # For each position, the id of its entity and the number of its cluster. An array takes less memory.
        self.entity_of: list[str | None] = [None] * len(observations)
        self.cluster_of = arrays.array("i", [0]) * len(observations)
        for number, (entity_id, members) in enumerate(zip(self.ids, grouping.clusters, strict=True)):
            for node in members:
                self.entity_of[node], self.cluster_of[node] = entity_id, number
        # The changed entities that are not written yet, by the number of their cluster.
        self._unwritten: dict[int, _EntityRow] = {}
        self._written = self._joined = 0

    def add(self, number: int, describe: Callable[[], Description], choices: int = 0) -> None:
        """`choices` is a number that changes when the cluster would be described differently for reasons of its own."""
        identity, members = self._identities.current[number], self._grouping.clusters[number]
        fingerprint, revised = hash((choices, *map(self._record_hash, members))), len(self._stored.revised)
        if not self._stored.differs(identity.id, fingerprint):
            return
        if len(self._stored.revised) > revised:
            self._joined += any(self._observations[node].record_id not in self._previous for node in members)
        title, sources, tlp, golden, provenance, owning_group = describe()
        self._unwritten[number] = _EntityRow(
            *(identity.id, identity.anchor, _timestamp(identity.issued_at), _timestamp(self._now), fingerprint),
            *(len(members), self._type, title, array(sources), tlp.value),
            *(json_text(golden), json_text(provenance), owning_group),
        )

    def write(self) -> None:
        self._stored.delete_revised()
        if self._previous and (moved := list(self._moved_records())):
            query = "delete from members where record_id = any(%s::uuid[]) and entity_type = %s"
            self._queue.execute(query, [array(moved), self._type])
        self._queue.copy("entities", _EntityRow._fields, self._unwritten.values())
        self._queue.copy("members", _MEMBER_COLUMNS, self._member_rows())
        self._written += len(self._unwritten)
        self._unwritten = {}

    def finish(self) -> Published:
        self._stored.delete_rest()
        db = self._queue.when_sent()
        _retire(db, self._type, self._identities.retired, self._within)
        if is_bulk_write(self._written, estimated_rows(db, "entities")):
            analyze(db, "entities", "members")
        return Published(self.ids, self.entity_of, self._written - len(self._stored.revised), self._joined)

    def _assign_ids(self, db: Database, issued: list[Issued], keep_unified: bool) -> Identities:
        records = [observation.record_id for observation in self._observations]
        clusters = [[records[node] for node in members] for members in self._grouping.clusters]
        if issued:
            placed = [records[node] for node in sorted(chain(*self._grouping.clusters))]
            issued = reanchor(issued, self._previous, placed)
        issued, preferred = keep_unified_ids(issued, self._previous, clusters) if keep_unified else (issued, set())
        identities = assign_ids(self._type, clusters, issued, self._now, preferred)
        taken: set[str] = set()
        while self._within is not None and (clashes := _in_use(db, set(identities.current).difference(issued))):
            taken |= clashes
            identities = assign_ids(self._type, clusters, issued, self._now, preferred, taken)
        return identities

    def _record_hash(self, node: int) -> int:
        # Tuples of integers hash alike in every process, and several times faster than any digest of their text.
        observation = self._observations[node]
        own = hash((observation.seq, self._term_hashes[observation.source]))
        if not (edge := self._grouping.placed_by.get(node)):
            return own
        evidence_hash = crc32(f"{edge.rule} {edge.evidence}".encode())
        return hash((own, self._observations[edge.other_end(node)].seq, evidence_hash))

    def _moved_records(self) -> Iterator[str]:
        """The unwritten members that another entity had. Its turn may not have come yet."""
        for number, row in self._unwritten.items():
            for node in self._grouping.clusters[number]:
                if self._previous.get(record_id := self._observations[node].record_id, row.id) != row.id:
                    yield record_id

    def _member_rows(self) -> Iterator[tuple[object, ...]]:
        observations, placed_by = self._observations, self._grouping.placed_by
        for number, row in self._unwritten.items():
            for node in self._grouping.clusters[number]:
                own = observations[node]
                if edge := placed_by.get(node):
                    matched = observations[edge.other_end(node)].record_id
                    yield row.id, self._type, own.record_id, own.seq, edge.rule, matched, edge.evidence
                else:
                    yield row.id, self._type, own.record_id, own.seq, None, None, None


def publish(
    db: Database,
    entity_type: str,
    observations: Sequence[ObservationHeader],
    grouping: Grouping,
    describe: Callable[[list[int]], Description],
    terms: Mapping[str, str],
    within: Collection[str] | None = None,
    keep_unified: bool = False,
) -> Published:
    """A whole `Publication`, for a type whose entities are described apart from any other."""
    with write_queue(db) as queue:
        publication = Publication(queue, entity_type, observations, grouping, terms, None, within, keep_unified)
        for batch in batches(enumerate(grouping.clusters), BATCH_ROWS):
            for number, members in batch:
                publication.add(number, partial(describe, members))
            publication.write()
        return publication.finish()


def _issued(db: Database, entity_type: str, within: Collection[str] | None) -> tuple[list[Issued], dict[str, int]]:
    """Every id that was issued, and the fingerprints of those that still name an entity."""
    query = f"""select date_part('epoch', issued_at), id, anchor, fingerprint from entities
        where type = %(type)s {among("id", within)}
        union all select date_part('epoch', issued_at), id, anchor, null from retired_ids where {_retired(within)}"""
    found = db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    issued = [Issued(issued_at, entity_id, anchor) for issued_at, entity_id, anchor, _ in found]
    return issued, {entity_id: fingerprint for _, entity_id, _, fingerprint in found if fingerprint is not None}


def _in_use(db: Database, new: Collection[Issued]) -> set[str]:
    """An id that has moved to another record can be in use outside the entities that are being replaced."""
    query = """select id from entities where id = any(%(ids)s::uuid[])
        union all select id from retired_ids where id = any(%(ids)s::uuid[])"""
    return set(column(db, query, {"ids": array(issued.id for issued in new)}))


def _retired(within: Collection[str] | None) -> str:
    """The condition for the retired ids that a publication needs. One with no redirect can return with its record."""
    return f"type = %(type)s and (redirect is null or true {among('redirect', within)})"


def _retire(
    db: Database, entity_type: str, retired: list[tuple[Issued, str | None]], within: Collection[str] | None
) -> None:
    query = f"select id, redirect from retired_ids where {_retired(within)}"
    stored: dict[str, str | None] = dict(
        db.execute(query, {"type": entity_type, "within": array(within or ())}).fetchall()
    )
    wanted = {issued.id: redirect for issued, redirect in retired}
    outdated = stored.items() - wanted.items()
    db.execute("delete from retired_ids where id = any(%s::uuid[])", [array(old for old, _ in outdated)])
    values = (
        (issued.id, entity_type, issued.anchor, _timestamp(issued.issued_at), redirect)
        for issued, redirect in retired
        if (issued.id, redirect) not in stored.items()
    )
    copy_rows(db, "retired_ids", ("id", "type", "anchor", "issued_at", "redirect"), values)


@cache
def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
