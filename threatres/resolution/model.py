"""What audits and previews report. The field names are the keys of their JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class LineageViolation:
    # What should be true of the store, as a sentence.
    promise: str
    violations: int
    # The first few ids that break it.
    examples: list[str]


@dataclass(frozen=True)
class LineageAudit:
    checked: int
    violations: int
    checked_by_kind: dict[str, int]
    broken: list[LineageViolation]


@dataclass(frozen=True)
class BoundaryAudit:
    checked: int
    violations: int
    # A sentence for each source and forbidden host.
    broken: list[str]


@dataclass(frozen=True)
class RecomputationAudit:
    """How a result that is computed whole differs from the one that was built up change by change."""

    observations: int
    # By table, the rows that would be added, changed or deleted.
    differing_rows: dict[str, int]
    # The right value of each total that differs.
    differing_figures: dict[str, object]

    @property
    def differences(self) -> list[str]:
        rows = [f"{rows:,} rows of {table} would change" for table, rows in sorted(self.differing_rows.items())]
        return rows + [f"the figure {name} would change" for name in self.differing_figures]


class PublishedPlacement(NamedTuple):
    """The entity that a record is in now, and the rule that put it there. A record on its own has no rule."""

    record_id: str
    entity_id: str
    title: str
    rule: str | None


@dataclass(frozen=True)
class BeforeAndAfter:
    before: int
    after: int


@dataclass(frozen=True)
class ProposedMerge:
    ids: list[str]
    titles: list[str]


@dataclass(frozen=True)
class ProposedSplit:
    id: str
    title: str
    # A record's name from each part.
    into: list[str]


@dataclass(frozen=True)
class SampledRecord:
    record_id: str
    source: str
    name: str


@dataclass(frozen=True)
class SampledPair:
    left: SampledRecord
    right: SampledRecord
    evidence: str


@dataclass(frozen=True)
class TypePreview:
    """How resolving would change the entities of one type."""

    entities: BeforeAndAfter
    would_merge: int
    would_split: int
    # Records that would leave every entity, and records that would enter one.
    would_drop: int
    would_add: int
    # The first few of each.
    merges: list[ProposedMerge]
    splits: list[ProposedSplit]
    # How many records are merged with another.
    by_rule: dict[str, BeforeAndAfter]
    by_source: dict[str, BeforeAndAfter]
    # The rule behind the weakest merge, and a sample of its merges.
    weakest_rule: str | None
    sample: list[SampledPair]


@dataclass(frozen=True)
class GroupPreview:
    """How resolving would change one group of sources."""

    types: dict[str, TypePreview]
    figures: Mapping[str, object]
    # Why the result would be held, if it would.
    suspicion: str | None
