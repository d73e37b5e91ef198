"""Resolves ransomware claims and breach disclosures into victims and incidents."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import date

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


def incidents(text: str = "", **filters: object) -> "DataFrame":
    """One row for each incident, with the columns of an export.

    `text` and the filters are those of `threatres search`, as in `incidents("norvale", since="2024-01-01",
    country=["DE", "AT"])`. It also takes `sort`, `clearance` and `edition`. The credits and caveats are in `attrs`.
    """
    from threatres import frames

    return frames.incidents(text, filters)


def victims(text: str = "", **filters: object) -> "DataFrame":
    """One row for each organisation that has an incident among those that `incidents` would give."""
    from threatres import frames

    return frames.victims(text, filters)


def records(text: str = "", **filters: object) -> "DataFrame":
    """One row for each record of the incidents that `incidents` would give."""
    from threatres import frames

    return frames.records(text, filters)


def screen(
    frame: "DataFrame",
    *,
    name_column: str | None = None,
    domain_column: str | None = None,
    as_of: "date | str | None" = None,
    since: "date | str | None" = None,
    clearance: str = "red",
) -> "DataFrame":
    """A copy of a table of suppliers, with the columns that `threatres screen` adds. The summary is in `attrs`."""
    from threatres import frames

    return frames.screen(frame, name_column, domain_column, as_of, since, clearance)


class _CallablePackage(ModuleType):
    __call__ = staticmethod(incidents)


# `incidents` is also the name of a package, and importing that replaces the function. So the package is made callable.
import_module("threatres.incidents").__class__ = _CallablePackage
