"""Chooses how many an incident affected."""

from collections.abc import Sequence

from threatres.incidents.rules.confidence import Mirrors
from threatres.incidents.summaries.votes import WEIGHTS, RatedRecord, one_per_source, reliable, support
from threatres.model.values import Value
from threatres.normalize.incident_types import PEOPLE
from threatres.normalize.totals import described_total

AT_LEAST, DISPUTED = "at_least", "disputed"

# Two figures agree when the smaller is this share of the larger.
_AGREEING_SHARE = 0.8
# A filer's later figure is a revision when it is this share of its earlier one. A smaller one covers only a part.
_REVISION_SHARE = 0.5
# Figures that are this many times apart contradict one another.
_CONTRADICTING_RATIO = 3
# A filing that is this many times smaller than a reliable report's figure covers only a part of the incident.
_PART_RATIO = 100
# A breach of more people than the United States has must show in its states' counts, by at least this share.
_NATION, _LEAST_STATES_SHARE = 350_000_000, 0.0001
# A filer who does not know the total yet gives the number at which filing becomes a duty.
_STAND_INS = (500, 501)


class Total(Value, frozen=True):
    figure: int
    unit: str
    # None for a sum of states' counts.
    record: RatedRecord | None
    qualifier: str | None = None

    @property
    def is_described(self) -> bool:
        """Whether it was read from a description."""
        return bool(self.record and not self.record.report.affected)


class _Stated(Value, frozen=True):
    figure: int
    unit: str
    record: RatedRecord

    def total(self, qualifier: str | None = None) -> Total:
        return Total(self.figure, self.unit, self.record, qualifier)


def choose_total(records: Sequence[RatedRecord], mirrors: Mirrors) -> Total | None:
    stated, filings = [], []
    for record in records:
        if figure := _figure_of(record):
            stated.append(figure)
        if record.report.residents:
            filings.append(record)
    in_states = _sum_over_states(filings, mirrors) if filings else 0
    if not stated:
        return Total(in_states, PEOPLE, None, AT_LEAST) if in_states else None
    # A total that is smaller than the states' own counts is one client's or one state's share.
    possible = [figure for figure in stated if figure.figure >= _AGREEING_SHARE * in_states]
    totals = [figure for figure in possible if not _is_lower_bound(figure)]
    if not totals:
        most = max(possible, key=lambda figure: figure.figure, default=None)
        if most and most.figure >= in_states:
            return most.total(AT_LEAST if _is_stand_in(most) or len(records) > 1 else None)
        return Total(in_states, PEOPLE, None, AT_LEAST)
    chosen = totals[0] if len(totals) == 1 else _filed_total(totals, mirrors) or _best_supported(totals, mirrors)
    is_disputed = _is_disputed(chosen, totals, mirrors) or _dwarfs_the_states(chosen, in_states)
    return chosen.total(DISPUTED if is_disputed else None)


def _figure_of(record: RatedRecord) -> _Stated | None:
    report = record.report
    if report.affected:
        return _Stated(report.affected, record.normalized.affected_unit, record)
    # An attacker's own boast is not read.
    if report.description and report.kind != "claim" and (described := described_total(report.description)):
        return _Stated(*described, record)
    return None


def _sum_over_states(filings: Sequence[RatedRecord], mirrors: Mirrors) -> int:
    """Each state counts once, with its largest filing, since its other filings may cover the same people."""
    if len(filings) == 1:
        return filings[0].report.residents or 0
    largest_first = sorted(reliable(filings), key=lambda record: -(record.report.residents or 0))
    return sum(record.report.residents or 0 for record in one_per_source(largest_first, mirrors))


def _is_stand_in(figure: _Stated) -> bool:
    return figure.figure in _STAND_INS and figure.record.report.kind == "notice"


def _is_lower_bound(figure: _Stated) -> bool:
    """A stand-in, or a filing on behalf of one client."""
    return _is_stand_in(figure) or bool(figure.record.normalized.name.parties)


def _filed_total(totals: list[_Stated], mirrors: Mirrors) -> _Stated | None:
    """The latest of the largest totals that were filed. None if there is none, or the other records rule it out.

    Regulators cover different people, such as only patients, so a much smaller filing is a part and not a revision.
    """
    trusted = reliable([figure.record for figure in totals])
    filed = [figure for figure in totals if figure.record.report.kind == "notice" and figure.record in trusted]
    if not filed:
        return None
    sources = dict.fromkeys(figure.record.report.source for figure in filed)
    current = [
        _latest([figure for figure in filed if figure.record.report.source == source], _REVISION_SHARE)
        for source in sources
    ]
    chosen = _latest(current, _AGREEING_SHARE)
    # A filing counts only those whom the law obliges the filer to tell, who can be a small part of a leaked database.
    larger = [figure for figure in totals if figure.figure > _CONTRADICTING_RATIO * chosen.figure]
    voices = one_per_source((figure.record for figure in larger if figure.record in trusted), mirrors)
    if len(voices) > 1 or any(_outweighs_filing(figure, chosen) for figure in larger):
        return _best_supported(larger, mirrors)
    return chosen


def _outweighs_filing(larger: _Stated, filed: _Stated) -> bool:
    """One reliable source is enough if it has counted the data itself, or if it states a figure of another scale."""
    report = larger.record.report
    is_other_scale = (report.affected or 0) > _PART_RATIO * filed.figure
    return larger.record.weight >= WEIGHTS["B"] and (report.kind == "directory" or is_other_scale)


def _dwarfs_the_states(chosen: _Stated, in_states: int) -> bool:
    return chosen.unit == PEOPLE and chosen.figure > _NATION and 0 < in_states < _LEAST_STATES_SHARE * chosen.figure


def _latest(filed: list[_Stated], least_share: float) -> _Stated:
    least = least_share * max(figure.figure for figure in filed)
    large = (figure for figure in filed if figure.figure >= least)
    return max(large, key=lambda figure: (figure.record.report.reported, figure.figure))


def _best_supported(totals: list[_Stated], mirrors: Mirrors) -> _Stated:
    """The most trusted of the figures that agree with the most support. A tie goes to the larger figure."""
    distinct = {figure.figure: figure for figure in reversed(totals)}.values()
    centre = max(distinct, key=lambda figure: (_support(figure, totals, mirrors), _trust(figure), figure.figure))
    return max(_agreeing(centre, totals), key=_trust)


def _trust(figure: _Stated) -> tuple[int, bool, bool]:
    """At equal reliability, a field is better than prose, and a directory has counted the data itself."""
    report = figure.record.report
    return figure.record.weight, bool(report.affected), report.kind == "directory"


def _agreeing(figure: _Stated, totals: list[_Stated]) -> list[_Stated]:
    return [other for other in totals if _AGREEING_SHARE <= other.figure / figure.figure <= 1 / _AGREEING_SHARE]


def _support(figure: _Stated, totals: list[_Stated], mirrors: Mirrors) -> int:
    return support((other.record for other in _agreeing(figure, totals)), mirrors)


def _is_disputed(chosen: _Stated, totals: list[_Stated], mirrors: Mirrors) -> bool:
    """Whether the records that contradict it have half of its support. A smaller filing is a part, and does not."""
    contradicting = [
        figure.record
        for figure in totals
        if figure.figure > _CONTRADICTING_RATIO * chosen.figure
        or (_CONTRADICTING_RATIO * figure.figure < chosen.figure and figure.record.report.kind != "notice")
    ]
    return bool(contradicting) and 2 * support(contradicting, mirrors) >= _support(chosen, totals, mirrors)
