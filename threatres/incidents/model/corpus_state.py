"""What the resolver keeps between runs, beside its tables of neighbourhoods and counts."""

from dataclasses import dataclass
from typing import NamedTuple

from threatres.model.records import Report
from threatres.normalize.reports import Normalized


class StoredReport(Report, frozen=True, kw_only=True):
    """A report, its observation's number and its normalised form. They are one object, as millions are held at once."""

    seq: int
    record: Normalized
    # Whether it states a TLP marking of its own, other than TLP:CLEAR.
    is_marked: bool

    @property
    def record_id(self) -> str:
        return self.id


class Neighbourhood(NamedTuple):
    # Sorted. The first is its id.
    observations: list[int]
    keys: list[int]
    # Each text that is searched by its start or end, with whether it is searched for typos.
    spellings: list[tuple[str, bool]]


@dataclass(frozen=True)
class CorpusState:
    """The last published result's inputs and small statistics. It is stored as JSON, whose keys cannot be tuples."""

    # A digest of all that can change the result for any record. When it differs, everything is resolved again.
    basis: int
    # The ordinal after which a date was in the future.
    last_day: int
    # For each record that decisions name, a digest of those decisions.
    decided: dict[str, int]
    junk_ids: set[str]

    stand_in_names: dict[str, set[str]]
    # A source, a group and a day; and the same with a minute.
    bulk_days: set[tuple[str, str, int]]
    batch_minutes: set[tuple[str, str, int, str]]
    crowded_halves: set[tuple[str, bool]]
    names_breached_on: dict[int, int]
    claims_by_group: dict[str, int]

    # How often public sources write each group's name in each way.
    actor_cells: dict[str, int]
    # Two sources, how many events they share, and in how many of those one copies the other.
    shared_events: set[tuple[str, str, int, int]]
