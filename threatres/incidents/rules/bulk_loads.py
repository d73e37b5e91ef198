"""Finds the days on which a catalogue loaded many claims at once, from counts of each day's posts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from sys import intern
from typing import NamedTuple, TypeVar

from threatres.model.records import Report
from threatres.normalize.reports import Normalized

# A source's day is a load when it has at least so many names, and so many times the mean of all other days.
_BULK_NAMES_OF_GROUP, _BULK_NAMES_OF_SOURCE, _BULK_TIMES_THE_MEAN = 20, 50, 4
_BATCH_NAMES, _BATCH_TIMES_THE_MEAN = 5, 2
_MINUTE = slice(len("2021-03-04T"), len("2021-03-04T10:11"))

Day = TypeVar("Day")
# A source, an actor, and a day as an ordinal.
PostingDay = tuple[str, str, int]


class DayPosts(NamedTuple):
    # How many different titles were posted.
    names: int
    # The minute of each post, sorted.
    minutes: list[str]

    @property
    def most_at_once(self) -> int:
        """The most posts that have one minute."""
        return max(Counter(filter(None, self.minutes)).values(), default=0)


# Gives the posts of at least these days, and of every day that has so many posts in one minute.
PostsOn = Callable[[Collection[PostingDay], int], Mapping[PostingDay, DayPosts]]


class BulkLoads(NamedTuple):
    # Days on which a catalogue loaded old claims, so that their date is not that of the post.
    days: Set[PostingDay]
    # The minutes of a day in which a catalogue scraped several claims at once, and so may have found them late.
    batch_minutes: Mapping[PostingDay, Set[str]]


def posting_minute(report: Report) -> str:
    """Such as `10:11`, or empty when the report gives no time of day."""
    return intern(report.reported[_MINUTE])


def count_posts(reports: Iterable[Report], records: Iterable[Normalized]) -> dict[PostingDay, DayPosts]:
    claims: dict[PostingDay, list[Report]] = defaultdict(list)
    for report, record in zip(reports, records, strict=True):
        if report.kind == "claim" and record.date:
            claims[report.source, record.actor, record.date.first].append(report)
    return {day: _day_posts(posts) for day, posts in claims.items()}


def _day_posts(posts: list[Report]) -> DayPosts:
    if len(posts) == 1:
        return DayPosts(1, [posting_minute(posts[0])])
    return DayPosts(len({post.name for post in posts}), sorted(map(posting_minute, posts)))


def find_bulk_loads(names_by_day: Mapping[PostingDay, int], posts_on: PostsOn) -> BulkLoads:
    names_of_source: dict[tuple[str, int], int] = defaultdict(int)
    first_days: dict[tuple[str, str], int] = {}
    for (source, actor, day), names in names_by_day.items():
        names_of_source[source, day] += names
        if day < first_days.setdefault((source, actor), day):
            first_days[source, actor] = day
    bulk_days = _unusual_days(names_by_day, _BULK_NAMES_OF_GROUP, _BULK_TIMES_THE_MEAN)
    if source_loads := _unusual_days(names_of_source, _BULK_NAMES_OF_SOURCE, _BULK_TIMES_THE_MEAN):
        bulk_days |= {(source, actor, day) for source, actor, day in names_by_day if (source, day) in source_loads}

    batch_minutes: dict[PostingDay, set[str]] = {}
    batch_days = _unusual_days(names_by_day, _BATCH_NAMES, _BATCH_TIMES_THE_MEAN)
    # A catalogue that starts to follow a group finds all of its earlier posts on that day.
    starts = {(*group, day) for group, day in first_days.items()}
    for posting_day, (_, minutes) in posts_on(starts & batch_days, _BATCH_NAMES).items():
        least = 1 if posting_day in starts else _BATCH_NAMES
        if posting_day in batch_days and len(minutes) - len(set(minutes)) >= least - 1:
            busy = {minute for minute, posts in Counter(minutes).items() if minute and posts >= least}
            batch_minutes |= {posting_day: busy} if busy else {}
    return BulkLoads(bulk_days, batch_minutes)


def _unusual_days(names_by_day: Mapping[Day, int], least: int, times_the_mean: int) -> set[Day]:
    names_total, other_days = sum(names_by_day.values()), len(names_by_day) - 1
    return {
        day
        for day, names in names_by_day.items()
        if names >= least and names * other_days >= times_the_mean * (names_total - names) > 0
    }
