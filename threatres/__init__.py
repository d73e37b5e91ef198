"""Resolves ransomware claims and breach disclosures into victims and incidents."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

    from threatres.model.rules import Rules


def dedupe(
    frame: "DataFrame",
    *,
    columns: Mapping[str, str] | None = None,
    rules: "Rules | None" = None,
    dayfirst: bool | None = None,
    details: bool = False,
) -> "DataFrame":
    """A copy of `frame` with `victim_id` and `event_id` added. It needs no database.

    Only a column of names is required. `columns` maps a field to its header where that is not recognised, as in
    `{"name": "Firm"}`. `details` adds each row's rule, evidence and confidence.
    """
    from threatres.incidents.dedupe import DedupeOptions, dedupe_frame
    from threatres.model.rules import Rules

    return dedupe_frame(frame, DedupeOptions(rules or Rules(), columns or {}, dayfirst, details))
