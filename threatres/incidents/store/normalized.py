"""The table of normalised reports, which search and screening read."""

import datetime
from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

from threatres.collect.store.observations import current_observations
from threatres.model.records import REPORT, Observation
from threatres.model.rules import RULES_VERSION
from threatres.normalize.reports import Normalized
from threatres.store.database import Database, copy_rows, value


class NormalizedRow(NamedTuple):
    """A row of `normalized`."""

    seq: int
    record_id: str
    rules_version: int
    masked: bool
    date: datetime.date | None
    date_precision: str | None
    date_meaning: str | None
    name: str
    name_key: str
    alias_keys: list[str] | None
    domain: str | None
    actor: str | None
    tokens: str
    remark_keys: list[str] | None
    party_keys: list[str] | None
    is_address: bool
    cut: bool
    descriptive: bool
    incident_type: str | None
    data_types: list[str] | None
    affected_unit: str | None
    sector: str | None


def drop_outdated(db: Database) -> None:
    db.execute(
        "delete from normalized where rules_version <> %s or seq in (select seq from superseded)", [RULES_VERSION]
    )


def awaiting(db: Database) -> list[Observation]:
    """The current observations that have no row yet."""
    return current_observations(db, [REPORT], "not exists (select from normalized n where n.seq = o.seq)")


def add(db: Database, normalized: Iterable[tuple[Observation, Normalized]]) -> None:
    copy_rows(db, "normalized", NormalizedRow._fields, starmap(_row, normalized))


def _row(observation: Observation, report: Normalized) -> NormalizedRow:
    name, when = report.name, report.date
    return NormalizedRow(
        seq=observation.seq,
        record_id=observation.record_id,
        rules_version=RULES_VERSION,
        masked=name.masked,
        date=datetime.date.fromordinal(when.first) if when else None,
        date_precision=when.precision if when else None,
        date_meaning=report.date_meaning if when else None,
        name=name.display,
        name_key=name.key,
        alias_keys=list(name.aliases) or None,
        domain=report.domain or None,
        actor=report.actor or None,
        tokens=" ".join(name.tokens),
        remark_keys=list(name.remarks) or None,
        party_keys=list(name.parties) or None,
        is_address=name.is_address,
        cut=name.cut,
        descriptive=name.descriptive,
        incident_type=report.incident_type or None,
        data_types=list(report.data_types) or None,
        affected_unit=report.affected_unit or None,
        sector=report.sector or None,
    )


def count(db: Database) -> int:
    return int(value(db, "select count(*) from normalized"))
