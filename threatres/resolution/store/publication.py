"""Publishes a grouping of any entity type: stable ids, golden values and members."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from threatres.model.entities import Description, Edge, Grouping
from threatres.model.records import Observation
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


class EntityRow(NamedTuple):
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


class _MemberRow(NamedTuple):
    entity_id: str
    entity_type: str
    record_id: str
    observation: int
    rule: str | None = None
    matched: str | None = None
    evidence: str | None = None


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

    Pass every cluster to `new_rows`, write what that gives with `add_entities`, and then call `finish`. So a cluster is
    described while the server stores the last ones, and no description is kept for long.

    Positions in `grouping` refer to `observations`. Only changed clusters are described, so `terms` gives, for each
    source, text that changes whenever its records would be described differently. Pass `previous` to avoid reading
    `membership` again. With `within`, the grouping replaces only the entities that have these ids. `keep_unified` lets
    an entity of several records keep its id whichever record joins or leaves it.
    """

    def __init__(
        self,
        db: Database,
        entity_type: str,
        observations: Sequence[Observation],
        grouping: Grouping,
        terms: Mapping[str, str],
        previous: Mapping[str, str] | None = None,
        within: Collection[str] | None = None,
        keep_unified: bool = False,
    ) -> None:
        self._db, self._type, self._observations, self._grouping = db, entity_type, observations, grouping
        self._within, self._previous = within, membership(db, entity_type, within) if previous is None else previous
        self._now = float(value(db, "select date_part('epoch', publication_time())"))
        self._term_hashes = {source: digest(text.encode()) for source, text in terms.items()}
        issued, self._fingerprints = _issued(db, entity_type, within)
        self._identities = self._assign_ids(issued, keep_unified)
        # For each position, the id of its entity and the number of its cluster.
        self.entity_of: list[str | None] = [None] * len(observations)
        self.cluster_of = [0] * len(observations)
        for number, (identity, members) in enumerate(zip(self._identities.current, grouping.clusters, strict=True)):
            for node in members:
                self.entity_of[node], self.cluster_of[node] = identity.id, number
        self._changed: list[int] = []
        self._revised: list[EntityRow] = []
        self._joined = 0

    def new_rows(self, number: int, describe: Callable[[], Description], choices: int = 0) -> list[EntityRow]:
        """This cluster's row if it is a new entity. The row of a changed one is kept until the old is deleted.

        `choices` is a number that changes when the cluster would be described differently for a reason of its own.
        """
        identity, members = self._identities.current[number], self._grouping.clusters[number]
        fingerprint, before = hash((choices, *map(self._record_hash, members))), self._fingerprints.get(identity.id)
        if before == fingerprint:
            del self._fingerprints[identity.id]
            return []
        self._changed.append(number)
        description = describe()
        row = EntityRow(
            id=identity.id,
            anchor=identity.anchor,
            issued_at=_timestamp(identity.issued_at),
            changed_at=_timestamp(self._now),
            fingerprint=fingerprint,
            records=len(members),
            type=self._type,
            title=description.title,
            sources=array(description.sources),
            tlp=description.tlp.value,
            golden=json_text(description.golden),
            provenance=json_text(description.provenance),
            owning_group=description.owning_group,
        )
        if before is None:
            return [row]
        self._revised.append(row)
        self._joined += any(self._observations[node].record_id not in self._previous for node in members)
        return []

    def finish(self) -> Published:
        db, current = self._db, self._identities.current
        # What is left in `_fingerprints` has changed or gone.
        db.execute("delete from members where entity_id = any(%s::uuid[])", [array(self._fingerprints)])
        db.execute("delete from entities where id = any(%s::uuid[])", [array(self._fingerprints)])
        add_entities(db, self._revised)
        copy_rows(db, "members", _MemberRow._fields, self._member_rows())
        _retire(db, self._type, self._identities.retired, self._within)
        if is_bulk_write(len(self._changed), estimated_rows(db, "entities")):
            analyze(db, "entities", "members")
        created = len(self._changed) - len(self._revised)
        return Published([identity.id for identity in current], self.entity_of, created, self._joined)

    def _assign_ids(self, issued: list[Issued], keep_unified: bool) -> Identities:
        records = [observation.record_id for observation in self._observations]
        clusters = [[records[node] for node in members] for members in self._grouping.clusters]
        issued = reanchor(issued, self._previous, [records[node] for node in sorted(chain(*self._grouping.clusters))])
        issued, preferred = keep_unified_ids(issued, self._previous, clusters) if keep_unified else (issued, set())
        identities = assign_ids(self._type, clusters, issued, self._now, preferred)
        taken: set[str] = set()
        while self._within is not None and (clashes := _in_use(self._db, set(identities.current).difference(issued))):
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
        return hash((own, self._observations[_other_end(edge, node)].seq, evidence_hash))

    def _member_rows(self) -> Iterator[_MemberRow]:
        observations, placed_by = self._observations, self._grouping.placed_by
        for number in self._changed:
            entity_id = self._identities.current[number].id
            for node in self._grouping.clusters[number]:
                record_id, seq = observations[node].record_id, observations[node].seq
                if edge := placed_by.get(node):
                    matched = observations[_other_end(edge, node)].record_id
                    yield _MemberRow(entity_id, self._type, record_id, seq, edge.rule, matched, edge.evidence)
                else:
                    yield _MemberRow(entity_id, self._type, record_id, seq)


def add_entities(db: Database, rows: Iterable[EntityRow]) -> None:
    copy_rows(db, "entities", EntityRow._fields, rows)


def publish(
    db: Database,
    entity_type: str,
    observations: Sequence[Observation],
    grouping: Grouping,
    describe: Callable[[list[int]], Description],
    terms: Mapping[str, str],
    within: Collection[str] | None = None,
    keep_unified: bool = False,
) -> Published:
    """A whole `Publication`, for a type whose entities are described apart from any other."""
    publication = Publication(db, entity_type, observations, grouping, terms, within=within, keep_unified=keep_unified)
    rows = (publication.new_rows(number, partial(describe, own)) for number, own in enumerate(grouping.clusters))
    add_entities(db, chain.from_iterable(rows))
    return publication.finish()


def _other_end(edge: Edge, node: int) -> int:
    return edge.right if edge.left == node else edge.left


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
