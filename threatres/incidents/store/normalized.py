"""The table of normalised reports, which search and screening read."""

from collections.abc import Iterable
from datetime import date

from threatres.collect.store.observations import current_observations
from threatres.model.records import REPORT, Observation
from threatres.model.rules import RULES_VERSION
from threatres.normalize.reports import Normalized
from threatres.store.database import Database, copy_rows, value

COLUMNS = (
    *("seq", "record_id", "rules_version", "masked", "date", "date_precision", "date_meaning"),
    *("name", "name_key", "alias_keys", "domain", "actor"),
    *("tokens", "remark_keys", "party_keys", "is_address", "cut", "descriptive"),
)


def drop_outdated(db: Database) -> None:
    db.execute(
        "delete from normalized where rules_version <> %s or seq in (select seq from superseded)", [RULES_VERSION]
    )


def awaiting(db: Database) -> list[Observation]:
    return current_observations(db, [REPORT], "not exists (select from normalized n where n.seq = o.seq)")


def add(db: Database, normalized: Iterable[tuple[Observation, Normalized]]) -> None:
    values = (
        (
            *(observation.seq, observation.record_id, RULES_VERSION, one.name.masked),
            *((date.fromordinal(one.date.first), one.date.precision, one.date_meaning) if one.date else (None,) * 3),
            *(one.name.display, one.name.key, list(one.name.aliases) or None, one.domain or None, one.actor or None),
            *(" ".join(one.name.tokens), list(one.name.remarks) or None, list(one.name.parties) or None),
            *(one.name.is_address, one.name.cut, one.name.descriptive),
        )
        for observation, one in normalized
    )
    copy_rows(db, "normalized", COLUMNS, values)


def count(db: Database) -> int:
    return int(value(db, "select count(*) from normalized"))
