"""What a count is grouped by, and its rows."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum

from threatres.incidents.model.filters import EventFilter, in_words

_MONTHS_IN_A_QUARTER = 3


class CountBy(StrEnum):
    """All but the first three are also the names of filters."""

    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    ACTOR = "actor"
    TYPE = "type"
    SECTOR = "sector"
    COUNTRY = "country"
    VENDOR = "vendor"

    @property
    def is_period(self) -> bool:
        return self in (CountBy.YEAR, CountBy.QUARTER, CountBy.MONTH)


@dataclass(frozen=True)
class CountRow:
    # The value of each grouping, such as `2024`, `2024-Q1` or `2024-03`. Null when the incidents do not state it.
    group: dict[str, str | None]
    incidents: int
    victims: int
    # The incidents that a group claimed on its leak site.
    claims: int
    # Of those, the ones whose first filing is dated on or after the first claim, and the median days between the two.
    confirmed_later: int
    confirmed_later_percent: float | None
    median_days_to_filing: int | None
    # The other claims that have a filing: it came first, or one of the two has no exact day.
    confirmed_otherwise: int


@dataclass(frozen=True)
class Counts:
    by: list[CountBy]
    edition: str | None
    total: CountRow
    # Periods are in order of time, and other values have the most incidents first.
    rows: list[CountRow]
    # The name of each group in the rows, as people write it.
    actor_names: dict[str, str]
    caveats: list[str]

    @property
    def header(self) -> list[str]:
        return [*self.by, *FIGURES]

    @property
    def cells(self) -> list[list[object]]:
        """As a sheet. Without a grouping, its one row is the total."""
        return [[*row.group.values(), *(getattr(row, name) for name in FIGURES)] for row in self.rows or [self.total]]

    def notes(self, wanted: EventFilter) -> list[str]:
        """What a sheet says about itself."""
        state = f"Edition {self.edition}." if self.edition else f"Counted on {datetime.now(UTC).date()}."
        return [f"Incidents counted by threatres: {in_words(wanted.stated())}.", state, *self.caveats]


FIGURES = tuple(name for name in CountRow.__annotations__ if name != "group")


def period_days(period: str) -> tuple[date, date]:
    """The first and last day of `2024`, `2024-Q1` or `2024-03`."""
    year, _, part = period.partition("-")
    if part.startswith("Q"):
        last = int(part[1]) * _MONTHS_IN_A_QUARTER
        first = last - _MONTHS_IN_A_QUARTER + 1
    else:
        first, last = int(part or 1), int(part or 12)
    return date(int(year), first, 1), date(int(year), last, monthrange(int(year), last)[1])
