"""Turns matched spellings into findings: each victim that a supplier matches, with all its records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from operator import attrgetter
from typing import NamedTuple, Protocol

from threatres.model.markings import TLP_RANK, Tlp
from threatres.normalize.intervals import at_precision, interval
from threatres.normalize.names import MIN_KEY_LENGTH
from threatres.screening.model import Supplier
from threatres.screening.rules.matching import HIT, POSSIBLE, MatchRule, SpellingMatch
from threatres.screening.rules.ties import MatchedSupplier, Relation, Tie
from threatres.screening.rules.words import are_sister_domains

_COARSE = ("year", "month")
# A name that this many different victims have is too common to be a hit.
_MANY_NAMESAKES = 8


class ScreenedRecord(NamedTuple):
    """One current record. Its ids are None until it is resolved; `event_id` also when the event is above clearance."""

    seq: int
    record_id: str
    source: str
    kind: str
    tlp: str
    name: str
    name_key: str
    domain: str | None
    masked: bool
    actor: str | None
    date: date | None
    date_precision: str | None
    date_meaning: str | None
    reported: str | None
    victim_id: str | None
    event_id: str | None
    # What it is grouped by: its event, even one above clearance, or else itself.
    incident: str
    resolved: bool
    # Why resolution set it aside, if it did.
    skipped: str | None
    # The vendors that it says the breach came through, and those that only its incident's breach date points to.
    vendors: Sequence[str] = ()
    inferred_vendors: Sequence[str] = ()

    @property
    def when(self) -> str:
        return at_precision(self.date, self.date_precision)

    @property
    def content(self) -> str:
        """What it says, by which a dismissal knows the same post under a new record id."""
        return f"{self.name_key}|{self.actor or ''}|{self.when}"

    @property
    def last_day(self) -> int:
        """The last day that any of its dates can mean, as an ordinal; 0 when it has none."""
        return max((days.last for text in (self.when, self.reported or "") if (days := interval(text))), default=0)


class Finding(NamedTuple):
    status: str
    rule: MatchRule
    # The record that matched best, and every record of its victim.
    matched: ScreenedRecord
    records: list[ScreenedRecord]
    caveat: str | None = None
    # Set when the victim is not the supplier, but another organisation that is tied to it.
    tie: Tie | None = None
    # Set when it matched on another name of the supplier. The lowest-marked record that gives that name.
    name_given_by: ScreenedRecord | None = None

    @property
    def relation(self) -> Relation:
        return self.tie.relation if self.tie else Relation.OWN if self.status == HIT else Relation.POSSIBLE

    @property
    def reason(self) -> str:
        reason = f'{self.tie.label if self.tie else self.rule.value}: "{self.matched.name}"'
        return f"{reason}, but {self.caveat}" if self.caveat else reason


class MatchedVictims:
    """The records that any supplier matched, and the other records of their victims."""

    def __init__(self, records: Iterable[ScreenedRecord]) -> None:
        self._victims: dict[str, list[ScreenedRecord]] = {}
        self._by_seq: dict[int, ScreenedRecord] = {}
        self._by_id: dict[str, ScreenedRecord] = {}
        for record in records:
            self._by_seq[record.seq] = self._by_id[record.record_id] = record
            self._victims.setdefault(record.victim_id or record.record_id, []).append(record)

    def findings(self, supplier: Supplier, matches: Iterable[SpellingMatch]) -> list[Finding]:
        """Hits first. `matches` come strongest first, as the matcher gives them."""
        by_victim: dict[str, list[tuple[SpellingMatch, ScreenedRecord]]] = {}
        for match in matches:
            if match.given_by and not self._giver(match):
                continue
            for record in sorted(filter(None, map(self._by_seq.get, match.observations)), key=attrgetter("record_id")):
                by_victim.setdefault(record.victim_id or record.record_id, []).append((match, record))
        found = [finding for matched in by_victim.values() if (finding := self._finding(supplier, matched))]
        if sum(map(_is_namesake, found)) >= _MANY_NAMESAKES:
            found = [
                finding._replace(status=POSSIBLE, rule=MatchRule.SHARED_NAME) if _is_namesake(finding) else finding
                for finding in found
            ]
        return sorted(found, key=lambda finding: finding.status != HIT)

    def ids_around(self, observations: Iterable[int]) -> set[str]:
        """The ids of these observations' victims, and of all those victims' incidents."""
        victims = {record.victim_id or record.record_id for record in filter(None, map(self._by_seq.get, observations))}
        return victims | {record.incident for victim in victims for record in self._victims[victim]}

    def with_ties(
        self, own: Sequence[Finding], ties: Iterable[Tie], named: Mapping[Supplier, Sequence[Finding]]
    ) -> list[Finding]:
        """A supplier's own findings, and those that its ties add. `named` holds the findings of the ties' targets.

        An incident is in one finding. A tie explains a victim better than a likeness of names, so it replaces that.
        """
        tied = sorted((found for tie in ties for found in self._tied(tie, named)), key=_closeness)
        hits = [finding for finding in own if finding.status == HIT]
        possible = [finding for finding in own if finding.status != HIT]
        same_name = [finding for finding in possible if finding.rule.is_same_name]
        kept, shown = [], set[str]()
        for finding in (*hits, *same_name, *tied, *possible):
            if records := [record for record in finding.records if record.incident not in shown]:
                shown.update(record.incident for record in records)
                kept.append(finding._replace(records=records))
        return sorted(kept, key=_closeness)

    def _tied(self, tie: Tie, named: Mapping[Supplier, Sequence[Finding]]) -> Iterator[Finding]:
        if isinstance(tie.target, Supplier):
            for finding in named[tie.target]:
                caveat = None if finding.status == HIT else f'only a possible match for "{tie.target.label}"'
                yield finding._replace(status=POSSIBLE, rule=MatchRule.TIED, caveat=caveat, tie=tie)
        elif record := self._by_id.get(tie.target):
            records = self._victims[record.victim_id or record.record_id]
            if tie.relation is Relation.THROUGH:
                records = [other for other in records if other.incident == record.incident]
            yield Finding(POSSIBLE, MatchRule.TIED, record, records, tie=tie)

    def _finding(self, supplier: Supplier, matched: Sequence[tuple[SpellingMatch, ScreenedRecord]]) -> Finding | None:
        best, closest = matched[0]
        rule = best.rule
        records = self._victims[closest.victim_id or closest.record_id]
        if rule is MatchRule.MASK and not all(record.masked for record in records):
            # Another record gives the name behind the mask, and that name did not match.
            return None
        if best.is_for_another and not any(match.rule.is_same_name for match, _ in matched if not match.is_for_another):
            named_in = {record.incident for _, record in matched}
            records = [record for record in records if record.incident in named_in]
        caveat = _caveat(supplier, rule, closest, records)
        status = HIT if rule.is_sure and not caveat else POSSIBLE
        return Finding(status, rule, closest, records, caveat, name_given_by=self._giver(best))

    def _giver(self, match: SpellingMatch) -> ScreenedRecord | None:
        visible = filter(None, map(self._by_seq.get, match.given_by))
        return min(visible, key=lambda record: (TLP_RANK[Tlp(record.tlp)], record.record_id), default=None)


def matched_supplier(supplier: Supplier, findings: Iterable[Finding]) -> MatchedSupplier:
    victims: dict[str, set[str]] = {HIT: set(), POSSIBLE: set()}
    for finding in findings:
        if finding.matched.victim_id:
            victims[finding.status].add(finding.matched.victim_id)
    return MatchedSupplier(supplier, frozenset(victims[HIT]), frozenset(victims[POSSIBLE]))


def _closeness(finding: Finding) -> int:
    return finding.relation.closeness


def _is_namesake(finding: Finding) -> bool:
    """Whether resolution had a reason to keep this victim apart from others of its name. Short names need none."""
    return (
        finding.rule is MatchRule.NAME and finding.matched.resolved and len(finding.matched.name_key) >= MIN_KEY_LENGTH
    )


def _caveat(
    supplier: Supplier, rule: MatchRule, closest: ScreenedRecord, records: Sequence[ScreenedRecord]
) -> str | None:
    """Why a match that would be a hit is only possible."""
    if closest.skipped:
        return f"the record is set aside ({closest.skipped})"
    if supplier.domains and rule is not MatchRule.DOMAIN and not rule.is_mention:
        theirs = sorted({record.domain for record in records if record.domain})
        names = [*supplier.names, closest.name]
        if theirs and not any(are_sister_domains(own, other, names) for own in supplier.domains for other in theirs):
            return f"its domain is {theirs[0]}"
    return None


def by_incident(records: Iterable[ScreenedRecord]) -> Mapping[str, list[ScreenedRecord]]:
    incidents: dict[str, list[ScreenedRecord]] = {}
    for record in records:
        incidents.setdefault(record.incident, []).append(record)
    return incidents


def vendors_named(records: Iterable[ScreenedRecord]) -> list[str]:
    """The vendors that these records' incidents came through. One that no record names is marked as inferred."""
    named, inferred = dict[str, None](), dict[str, None]()
    for record in records:
        named |= dict.fromkeys(record.vendors)
        # An inference rests on the whole incident, so it is hidden with the incident.
        inferred |= dict.fromkeys(record.inferred_vendors if record.event_id else ())
    return [*named, *(f"{vendor} (inferred from the breach date)" for vendor in inferred if vendor not in named)]


class _DatedRecord(Protocol):
    @property
    def record_id(self) -> str: ...
    @property
    def date_precision(self) -> str | None: ...
    @property
    def date(self) -> date | None: ...


def dating_order(record: _DatedRecord) -> tuple[object, ...]:
    """A sort key that puts first the record that dates an incident: the first of those dated to the day, if any is."""
    return not record.date, record.date_precision in _COARSE, record.date, record.record_id


def earliest(records: Sequence[ScreenedRecord]) -> ScreenedRecord:
    return min(records, key=dating_order)
