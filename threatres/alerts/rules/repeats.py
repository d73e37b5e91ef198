"""Whether a record plainly repeats one that has been told.

Only what the two records state counts. Resolution may join a new attack to an old incident, or keep two copies of one
post apart, so its incidents are not used here.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from threatres.normalize.intervals import Interval, interval

CLAIM, FILING = "claim", "notice"
# Catalogues copy a post, and an organisation files with each regulator, within this many days.
_REPEAT_DAYS = 30
# Two sources can give one date this many days apart.
_SAME_DATE_DAYS = 3
# So that thousands of records of one organisation in one month stay cheap. Beyond it, a repeat is told again.
_MOST_COMPARED = 100

Told = TypeVar("Told")


class RecordFacts(NamedTuple):
    """What a record states. Dates are ISO text at their stated precision, and empty when there is none."""

    kind: str
    source: str
    name_key: str
    masked: bool
    actor: str
    # Its main date, and whether that is when the breach happened or was found.
    when: str
    is_breach_date: bool
    reported: str
    first_seen: str

    @property
    def breach_days(self) -> Interval | None:
        return interval(self.when) if self.is_breach_date else None

    @property
    def posting_days(self) -> Interval | None:
        """When it was posted or filed, as nearly as is known."""
        return interval(self.reported) or interval(self.when) or interval(self.first_seen)


def repeats(new: RecordFacts, told: RecordFacts, told_is_repeat: bool = False) -> bool:
    """Both must be about one organisation.

    A record that was itself only a repeat covers just its own date. Otherwise a claim each month would never be told.
    """
    window = _SAME_DATE_DAYS if told_is_repeat else _REPEAT_DAYS
    # The first claim and the first filing are news, whatever else is known.
    if new.kind != told.kind and (new.kind in (CLAIM, FILING) or not new.when):
        return False
    if (new.when and not told.when) or (new.actor and told.actor and new.actor != told.actor):
        return False
    if new.kind != CLAIM:
        return _repeats_report(new, told, window)
    if new.actor and not told.actor:
        return False
    is_same_date = new.when == told.when != ""
    return is_same_date or _within(new.posting_days, told.posting_days, window if new.actor else _SAME_DATE_DAYS)


def is_posted_again(revised: RecordFacts, told: RecordFacts) -> bool:
    """Whether a revision is a new claim. Some catalogues keep one row for a victim, and overwrite it."""
    now, before = revised.posting_days, told.posting_days
    is_later = bool(revised.when and now and before and (not told.when or now.first - before.first > _REPEAT_DAYS))
    is_other_group = bool(revised.actor and told.actor) and revised.actor != told.actor
    return revised.kind == CLAIM and (is_later or is_other_group)


def _repeats_report(new: RecordFacts, told: RecordFacts, window: int) -> bool:
    # One regulator lists each breach once, so its second filing is usually about another.
    if new.kind == FILING and new.source == told.source:
        window = _SAME_DATE_DAYS
    ours, theirs = new.breach_days, told.breach_days
    if ours and theirs:
        if _within(ours, theirs, _SAME_DATE_DAYS) or (ours == theirs and ours.precision == "month"):
            return True
        if not _within(ours, theirs, window):
            return False
    elif told.kind == CLAIM and _within(ours, told.posting_days, window):
        return True
    return _within(new.posting_days, told.posting_days, window)


def _within(left: Interval | None, right: Interval | None, days: int) -> bool:
    """Whether two dates are this close on every reading. A bare year is therefore close to nothing."""
    return bool(left and right and max(left.last - right.first, right.last - left.first) <= days)


class RepeatFinder(Generic[Told]):
    """The told records of one supplier, by organisation and month, so that a new one is compared with few."""

    def __init__(self) -> None:
        self._by_key: dict[tuple[str, int], list[tuple[RecordFacts, bool, Told]]] = {}

    def add(self, facts: RecordFacts, is_repeat: bool, organisations: list[str], told: Told) -> None:
        """`organisations` are keys by which a later record is known to be about the same one."""
        for month in _months(facts):
            for organisation in organisations:
                self._by_key.setdefault((organisation, month), []).append((facts, is_repeat, told))

    def repeated_by(self, facts: RecordFacts, organisations: list[str]) -> Iterator[Told]:
        months = sorted({month + step for month in _months(facts) for step in (-1, 0, 1)})
        for key in ((organisation, month) for organisation in organisations for month in months):
            for earlier, is_repeat, told in islice(self._by_key.get(key, ()), _MOST_COMPARED):
                if repeats(facts, earlier, is_repeat):
                    yield told


def _months(facts: RecordFacts) -> set[int]:
    return {days.first // _REPEAT_DAYS for days in (facts.posting_days, facts.breach_days) if days}
