"""The partitions of each source, and which of them the store holds. The fetch log is the only evidence for that."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache, partial
from hashlib import sha256

import dagster as dg

from threatres.collect.rules.periods import FILE, HISTORY, LATEST, months
from threatres.collect.service.collect import planned_requests
from threatres.collect.service.health import is_collected
from threatres.collect.settings import CollectSettings
from threatres.collect.store.deliveries import WholeReply, records_by_month
from threatres.model.errors import Refusal
from threatres.orchestration.common import DATA_VERSION_TAG, raw_key
from threatres.sources.declaration import Source
from threatres.store.database import Database
from threatres.workspace import Workspace

_NAMED_PERIOD = re.compile(rf"\d{{4}}(-\d\d)?|{HISTORY}")
_DIGEST_LENGTH = 8


@dataclass(frozen=True)
class HeldPartition:
    source: str
    # None for a file of a source that is partitioned by month.
    key: str | None
    arrived_at: datetime
    records: int
    quarantined: int
    # Changes when its data does.
    version: str

    def materialization(self, more_metadata: Mapping[str, int | float]) -> dg.AssetMaterialization:
        metadata = {
            "records": self.records,
            "quarantined": self.quarantined,
            "arrived": dg.MetadataValue.timestamp(self.arrived_at),
            "dagster/partition_row_count": self.records,
        }
        return dg.AssetMaterialization(
            raw_key(self.source),
            partition=self.key,
            metadata={**metadata, **more_metadata},  # type: ignore[dict-item]
            tags={DATA_VERSION_TAG: self.version},
        )


def today() -> date:
    return datetime.now(UTC).date()


def is_monthly(workspace: Workspace, source: Source) -> bool:
    return bool(source.endpoint and source.endpoint.month) and is_collected(workspace, source)


def partitions_of(workspace: Workspace, source: Source) -> dg.PartitionsDefinition:
    """Months for a dated API. Otherwise one partition for each snapshot, year or file, added as they come."""
    if not is_monthly(workspace, source):
        return dg.DynamicPartitionsDefinition(name=dynamic_name(source))
    # end_offset makes this month a partition before it has ended.
    return dg.MonthlyPartitionsDefinition(start_date=_first_month(workspace, source).isoformat(), end_offset=1)


def dynamic_name(source: Source) -> str:
    return f"raw_{source.name}"


def offered_keys(workspace: Workspace, db: Database, source: Source) -> list[str]:
    """What a source without months can be asked for: its history or years that are due, and today's snapshot."""
    if not source.endpoint or not is_collected(workspace, source) or is_monthly(workspace, source):
        return []
    periods = []
    # Ignore the error here; fetching the source raises it again.
    with suppress(Refusal):
        periods = [request.period for request in planned_requests(workspace, db, source, today(), today())]
    has_snapshots = source.endpoint.latest or source.endpoint.more
    return sorted(filter(_NAMED_PERIOD.fullmatch, periods)) + ([today().isoformat()] if has_snapshots else [])


def days_to_fetch(workspace: Workspace, source: Source, keys: Sequence[str]) -> tuple[date, date] | None:
    """The days that these partitions cover, if the service can still be asked for any of them."""
    if not is_monthly(workspace, source):
        is_offered = any(key == today().isoformat() or _NAMED_PERIOD.fullmatch(key) for key in keys)
        return (today(), today()) if is_offered else None
    first, last = date.fromisoformat(min(keys)), date.fromisoformat(max(keys))
    return first, today() if last == today().replace(day=1) else last


def held_partitions(
    workspace: Workspace, db: Database, source: Source, replies: Sequence[WholeReply], is_public: bool
) -> list[HeldPartition]:
    """The partitions that the source's replies fill, oldest first. Only a public source's keys have file names."""
    # A file for a source whose addresses the user lists can be named after a supplier's domain.
    shows_names = is_public and not (source.endpoint and source.endpoint.more)
    by_key: dict[str, dict[str, WholeReply]] = {}
    for reply in replies:
        by_key.setdefault(_key(reply, shows_names), {})[reply.period] = reply
    if is_monthly(workspace, source):
        files = [_held(None, list(parts.values())) for parts in by_key.values() if FILE in parts]
        held = [*_held_months(workspace, db, source, replies), *files]
    else:
        held = [_held(key, list(parts.values())) for key, parts in by_key.items()]
    return sorted(held, key=lambda partition: partition.arrived_at)


def _key(reply: WholeReply, shows_names: bool) -> str:
    if reply.period == FILE:
        name = re.sub(r"[^\w.-]+|\.{2,}", "_", reply.location) if shows_names else FILE
        return f"{name}@{reply.payloads[0][:_DIGEST_LENGTH]}"
    return reply.period if _NAMED_PERIOD.fullmatch(reply.period) else f"{reply.arrived_at.astimezone(UTC):%Y-%m-%d}"


def _held(key: str | None, replies: Sequence[WholeReply]) -> HeldPartition:
    records = sum(reply.records for reply in replies)
    return HeldPartition(
        source=replies[0].source,
        key=key,
        arrived_at=max(reply.arrived_at for reply in replies),
        records=records,
        quarantined=sum(reply.quarantined for reply in replies),
        version=_version(sorted(reply.payloads for reply in replies), records),
    )


def _held_months(
    workspace: Workspace, db: Database, source: Source, replies: Sequence[WholeReply]
) -> Iterator[HeldPartition]:
    if not replies:
        return
    newest, dated = {reply.period: reply for reply in replies}, cache(partial(records_by_month, db, source.name))
    history = newest.get(HISTORY)
    for month in months(_first_month(workspace, source), today()):
        key, own = month.isoformat(), newest.get(f"{month:%Y-%m}")
        poll = newest.get(LATEST) if month == today().replace(day=1) else None
        whole = own or (history if history and month <= history.arrived_at.date() else None)
        if own and not poll:
            yield _held(key, [own])
        elif whole:
            # The history holds many months, and polls of the newest records add to this one, so count by date.
            arrived_at = max(whole.arrived_at, (poll or whole).arrived_at)
            records, quarantined = dated().get(f"{month:%Y-%m}", 0), own.quarantined if own else 0
            yield HeldPartition(source.name, key, arrived_at, records, quarantined, _version(key, records))


def _first_month(workspace: Workspace, source: Source) -> date:
    assert source.endpoint
    settings = workspace.settings.section(CollectSettings)
    first = max(source.endpoint.first_month, settings.history_start)
    return min(settings.start_date if first == date.min else first, today()).replace(day=1)


def _version(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[: 2 * _DIGEST_LENGTH]
