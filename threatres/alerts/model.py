"""Watchlists, matches, dismissals and alerts, as the commands, the pages and the API show them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from threatres.model.markings import Tlp
from threatres.screening.model import Supplier

# A message cuts a victim's name at this length.
LONGEST_VICTIM_NAME = 120


@dataclass(frozen=True)
class StoredWatchlist:
    name: str
    channels: list[str]
    # Counts the changes of its suppliers.
    revision: int
    # Counts the times that its matches have changed.
    generation: int
    # None stands for everyone.
    owning_group: str | None
    family_alerts: bool
    report_channels: list[str]


@dataclass(frozen=True)
class Watchlist:
    name: str
    channels: list[str]
    suppliers: int
    # Suppliers with a hit, and suppliers with only a possible match.
    hits: int
    possible: int
    imported_at: datetime
    group: str = field(metadata={"description": "Only this group's members see it. Every user is in `everyone`."})
    family_alerts: bool = field(metadata={"description": "Whether incidents of a supplier's family raise alerts."})
    report_channels: list[str] = field(metadata={"description": "The channels that get the supplier report monthly."})


@dataclass(frozen=True)
class ImportedWatchlist(Watchlist):
    added: int
    removed: int
    respelled: int
    lost_hits: list[str] = field(
        metadata={"description": "The hits that edited and respelled suppliers no longer have."}
    )
    read: list[str] = field(metadata={"description": "How the sheet was read."})
    unchecked: list[str] = field(metadata={"description": "Rows that cannot be matched, with the reason."})


class SupplierRow(NamedTuple):
    supplier: Supplier
    # The other cells of its row in the user's sheet, by heading.
    own_columns: Mapping[str, str]


@dataclass(frozen=True)
class ListedSupplier:
    row: SupplierRow
    # The revision of the watchlist that added it or last changed it.
    revision: int
    # The newest observation when it was first listed. Its history ends there.
    listed_after: int

    @property
    def supplier(self) -> Supplier:
        return self.row.supplier


@dataclass(frozen=True)
class SupplierMatch:
    supplier: str
    status: str = field(metadata={"description": "hit or possible."})
    victim: str
    reason: str
    events: int
    latest_event: str | None
    id: str = field(metadata={"description": "Of the victim, or of a record that has none yet."})
    relation: str = field(metadata={"description": "own, possible match, family, or through it."})


@dataclass(frozen=True)
class SupplierMatchDetails(SupplierMatch):
    """The command line shows this field too."""

    victim_id: str | None


@dataclass(frozen=True)
class NewDismissal:
    id: int
    supplier: str
    victim: str


@dataclass(frozen=True)
class Dismissal(NewDismissal):
    author: str
    reason: str
    dismissed_at: datetime


@dataclass(frozen=True)
class Alert:
    id: int
    raised_at: datetime
    watchlist: str
    kind: str
    tlp: Tlp
    title: str
    lines: list[str]


@dataclass(frozen=True)
class LinkedAlert(Alert):
    # The id of its incident, or of a record that had none yet. None for a digest or a correction.
    about: str | None


@dataclass(frozen=True)
class DigestItem:
    change: str
    suppliers: list[str]
    relation: str
    # These are None for a correction, which has `alert_said` instead.
    victim: str | None
    actor: str | None
    date: str | None
    about: str | None
    alert_said: str | None
