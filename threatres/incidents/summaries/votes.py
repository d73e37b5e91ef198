"""Weighs records by their source's reliability, and adds up the support of those that agree."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from threatres.incidents.rules.confidence import Mirrors
from threatres.model.markings import Reliability
from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.reports import Normalized

# Two sources that agree are worth one of the next grade up.
WEIGHTS: dict[Reliability, int] = {"A": 16, "B": 8, "C": 4, "D": 2, "E": 1, "F": 1}
_UNRELIABLE = WEIGHTS["E"]
_POSITION, _WEIGHT = attrgetter("position"), attrgetter("weight")


class RatedRecord(Value, frozen=True):
    report: Report
    normalized: Normalized
    weight: int
    # Its place among all records, which are ordered oldest first.
    position: int
    # Whether it is a claim that its catalogue loaded among many old ones.
    bulk_loaded: bool = False


def by_trust(records: Iterable[RatedRecord]) -> list[RatedRecord]:
    """The most reliable first, and then the oldest. Every function in this folder takes records in this order."""
    return sorted(sorted(records, key=_POSITION), key=_WEIGHT, reverse=True)


def support(records: Iterable[RatedRecord], mirrors: Mirrors) -> int:
    """The total weight of the sources of these records."""
    return sum(map(_WEIGHT, one_per_source(records, mirrors)))


def one_per_source(records: Iterable[RatedRecord], mirrors: Mirrors) -> list[RatedRecord]:
    """The first record of each source. Sources that copy one another count as one."""
    counted: set[str] = set()
    kept = []
    for record in records:
        if (source := record.report.source) not in counted:
            counted.add(source)
            counted.update(mirrors.get(source, ()))
            kept.append(record)
    return kept


def reliable(records: Sequence[RatedRecord]) -> Sequence[RatedRecord]:
    """The records of sources that are rated A to D, or all of them if there is none."""
    if not records or records[-1].weight > _UNRELIABLE or records[0].weight <= _UNRELIABLE:
        return records
    return [record for record in records if record.weight > _UNRELIABLE]
