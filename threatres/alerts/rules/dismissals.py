"""What "not my supplier" covers: the victim that was dismissed, as it grows, and never a stronger match."""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from threatres.normalize.names import parse_name
from threatres.screening.model import Supplier
from threatres.screening.rules.findings import Finding, ScreenedRecord
from threatres.screening.rules.matching import HIT, MatchRule


class Strength(IntEnum):
    """How strongly a victim matches a supplier. The store keeps these numbers."""

    # A masked title, or another organisation that is tied to the supplier.
    INDIRECT = 0
    SIMILAR_NAME = 1
    DOUBTFUL_SAME_NAME = 2
    HIT = 3
    HIT_BY_DOMAIN = 4


def strength_of(finding: Finding) -> Strength:
    if finding.status == HIT:
        return Strength.HIT_BY_DOMAIN if finding.rule is MatchRule.DOMAIN else Strength.HIT
    if finding.rule.is_same_name or finding.rule in (MatchRule.SHARED_DOMAIN, MatchRule.LISTED_DOMAIN):
        return Strength.DOUBTFUL_SAME_NAME
    return Strength.INDIRECT if finding.tie or finding.rule is MatchRule.MASK else Strength.SIMILAR_NAME


class DismissedMatch(NamedTuple):
    """A match as it was when a person dismissed it."""

    victim: str
    # The ids and the `content` of the victim's records.
    records: frozenset[str]
    contents: frozenset[str]
    # The first release did not keep it.
    strength: int | None

    def lists(self, record: ScreenedRecord) -> bool:
        if record.record_id in self.records or record.content in self.contents:
            return True
        # While a result is held, a new record has no victim yet, so only its name shows whose it is.
        is_waiting = not (record.resolved or record.skipped or record.masked)
        has_name = any(content.startswith(f"{record.name_key}|") for content in self.contents)
        return is_waiting and has_name and _has_remarks_of(self.victim, record)


def without_dismissed(
    finding: Finding, supplier: Supplier, dismissals: Iterable[DismissedMatch], standing: Collection[str]
) -> Finding:
    """The finding with only the records that no dismissal covers, which may be none.

    `standing` are the ids of the records through which the supplier matched before. A merge with a dismissed victim
    does not take such a match away.
    """
    listed_by = {dismissal: list(filter(dismissal.lists, finding.records)) for dismissal in dismissals}
    covering = [
        dismissal for dismissal, listed in listed_by.items() if listed and not _is_stronger(finding, dismissal, listed)
    ]
    listed = {record.record_id for records in listed_by.values() for record in records}
    rest = [record for record in finding.records if record.record_id not in listed]
    if not covering:
        # When a dismissed record itself has come to match more strongly, the dismissal was mistaken.
        return finding if finding.matched.record_id in listed else finding._replace(records=rest)
    # Nor does it cover the supplier's very name, unless that name was dismissed.
    names = {record.name for records in listed_by.values() for record in records}
    for record in rest:
        is_own_name = record.name_key in supplier.keys and not any(_covers(name, record) for name in names)
        if record.record_id in standing or is_own_name:
            return finding._replace(matched=record, records=rest)
    return finding._replace(records=[])


def _covers(dismissed_name: str, record: ScreenedRecord) -> bool:
    return parse_name(dismissed_name).key == record.name_key and _has_remarks_of(dismissed_name, record)


def _has_remarks_of(dismissed_name: str, record: ScreenedRecord) -> bool:
    """To dismiss `Norvale (Tarn Hospital)` is not to dismiss `Norvale`, although both have one key."""
    return set(parse_name(dismissed_name).remarks) <= set(parse_name(record.name).remarks)


def _is_stronger(finding: Finding, dismissal: DismissedMatch, listed: Sequence[ScreenedRecord]) -> bool:
    if dismissal.strength is not None:
        return strength_of(finding) > dismissal.strength
    # With no strength on record, a match is stronger when it rests on a name or a domain that was not dismissed.
    matched = finding.matched
    if finding.tie:
        return False
    if finding.rule is MatchRule.DOMAIN:
        return all(record.domain != matched.domain for record in listed)
    is_revealed = parse_name(dismissal.victim).masked and not matched.masked
    return is_revealed or all(record.name_key != matched.name_key for record in listed)
