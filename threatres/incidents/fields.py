"""The table of an incident's fields. Each is declared once, as an attribute of one of the three classes here.

The columns of the `events` table, Dagster's schema, the API's model, every filter, and the columns and sharing rules
of exports derive from it. The table of a record's fields is `Report`, in `model/records.py`. To add a field, follow
the recipe in docs/architecture.md.
"""

import datetime
from dataclasses import dataclass, field
from typing import Annotated, get_args

from threatres.incidents.model.declarations import EventField, Filter, declared_fields
from threatres.model.markings import Tlp
from threatres.model.records import IncidentKind
from threatres.normalize.incident_types import AFFECTED_UNITS, DATA_TYPES, INCIDENT_TYPES
from threatres.normalize.sectors import SECTORS, canonical_sector
from threatres.resolution.rules.consolidation import Policy, union

# The meaning of a day on which a catalogue listed something that may be much older.
UPPER_BOUND = "upper_bound"

_ISO_LENGTHS = {"year": len("YYYY"), "month": len("YYYY-MM")}


@dataclass(kw_only=True)
class StoredEvent:
    """A row of the `events` table. `summaries/victims.py` gives it its values."""

    id: Annotated[
        str,
        EventField(
            "Stable. After a merge the other id redirects here.", conclusion=True, is_id=True, exported_as="event_id"
        ),
    ]
    victim_id: Annotated[str, EventField("The organisation.", conclusion=True, is_id=True)]
    date: Annotated[
        datetime.date | None,
        EventField(
            "The first day that the date can mean.",
            lacking="no date",
            filters=(
                Filter("From this day.", "since", ">=", label="From"),
                Filter("Up to and including this day.", "until", "<=", label="To"),
            ),
        ),
    ]
    date_precision: Annotated[str | None, EventField("year, month, day or second.")]
    date_meaning: Annotated[
        str | None, EventField("What is dated: posting, breach, discovery or notice. An upper_bound is a late listing.")
    ]
    actor: Annotated[
        str | None,
        EventField(
            "The group, by its canonical name.",
            lacking="no known group",
            from_records=True,
            filters=(Filter("Claimed by this group, under any of its names."),),
        ),
    ]
    country: Annotated[
        str | None,
        EventField(
            "The victim's country, as an ISO 3166 code.",
            lacking="no known country",
            from_records=True,
            filters=(Filter("An ISO 3166 code or an English name."),),
        ),
    ]
    sector: Annotated[
        str | None,
        EventField(
            "The victim's sector.",
            lacking="no known sector",
            from_records=True,
            choices=SECTORS,
            spelling=canonical_sector,
            filters=(Filter("Is in this sector."),),
        ),
    ]
    sources: Annotated[
        list[str], EventField("The sources that report it.", filters=(Filter("Reported by this source.", "source"),))
    ]
    kinds: Annotated[
        list[str],
        EventField(
            "The kinds of those sources.",
            choices=get_args(IncidentKind),
            filters=(Filter("Reported by this kind of source.", "kind"),),
        ),
    ]
    records: Annotated[int, EventField("How many records report it.")]
    independent_sources: Annotated[
        int, EventField("How many sources report it, counting those that copy one another once.", conclusion=True)
    ]
    confidence: Annotated[
        str,
        EventField(
            "How well the records support it.",
            choices=("low", "medium", "high"),
            conclusion=True,
            filters=(Filter("Has this confidence."),),
        ),
    ]
    repeat_victim: Annotated[
        bool,
        EventField(
            "Whether the victim has an earlier incident.",
            conclusion=True,
            filters=(Filter("The victim has an earlier incident.", operator="="),),
        ),
    ]
    possibly_recycled: Annotated[bool, EventField("Whether another group claimed the victim before.", conclusion=True)]
    affected: Annotated[
        int | None,
        EventField(
            "How many it affected, in `affected_unit`.",
            lacking="no count of those affected",
            filters=(Filter("Affected at least this many.", "min_affected", ">=", label="Affected, at least"),),
            exported_after="sector",
        ),
    ]
    affected_unit: Annotated[str | None, EventField("What `affected` counts.", choices=AFFECTED_UNITS)]
    incident_type: Annotated[
        str | None,
        EventField(
            "What happened.",
            lacking="no known type",
            choices=INCIDENT_TYPES,
            filters=(Filter("Is of this type.", "type"),),
            description_label="Type",
        ),
    ]
    data_types: Annotated[
        list[str],
        EventField(
            "The types of data that it touched.",
            lacking="no known types of data",
            from_records=True,
            choices=DATA_TYPES,
            filters=(Filter("Touched this type of data.", "data"),),
            description_label="Data",
        ),
    ]
    affected_qualifier: Annotated[
        str | None,
        EventField(
            "at_least when no total is known, and disputed when other records contradict it.",
            choices=("at_least", "disputed"),
        ),
    ]
    actor_name: Annotated[str | None, EventField("The group's name as people write it.")]
    inferred: Annotated[
        list[str], EventField("The fields whose value none of its records states as such.", conclusion=True)
    ]
    corrected: Annotated[list[str], EventField("The fields whose value a person has set.", conclusion=True)]
    days_to_filing: Annotated[
        int | None,
        EventField("The days from its first claim to its first filing. Negative if that came first.", exported=False),
    ]

    @property
    def stated_date(self) -> str | None:
        """The date as ISO text, no more exact than its precision: `2022`, `2022-07` or `2022-07-14`."""
        return self.date.isoformat()[: _ISO_LENGTHS.get(self.date_precision or "")] if self.date else None

    @property
    def affected_in_words(self) -> str:
        """Such as `at least 1,200 people` or `2,000,000 accounts (disputed)`. Empty when no count is known."""
        if not self.affected:
            return ""
        unit = self.affected_unit or ""
        if self.affected == 1:
            unit = "person" if unit == "people" else unit.removesuffix("s")
        count = f"{self.affected:,} {unit}".rstrip()
        return {"at_least": f"at least {count}", "disputed": f"{count} (disputed)"}.get(
            self.affected_qualifier or "", count
        )


# `store/events.py` has the SQL for the fields that this class and the next one add.
@dataclass(kw_only=True)
class Event(StoredEvent):
    """One incident at one organisation."""

    victim: Annotated[str, EventField("The short, common name of the organisation.", exported_after="victim_id")]
    tlp: Annotated[
        Tlp,
        EventField(
            "The highest marking among its sources and its victim's records.",
            conclusion=True,
            exported_after="possibly_recycled",
        ),
    ]
    changed_at: Annotated[
        datetime.datetime,
        EventField(
            "When it was added or last changed.",
            conclusion=True,
            exported=False,
            filters=(Filter("Added or changed after this time.", "changed_since", ">", api_only=True),),
        ),
    ]
    vendors: Annotated[
        list[str],
        EventField(
            "The vendors that its records say the breach came through. A product is listed under its maker.",
            filters=(Filter("A record says that it came through this vendor or product.", "vendor"),),
            description_label="Came through",
        ),
    ]
    inferred_vendors: Annotated[
        list[str],
        EventField(
            "The vendor that no record names, but that its breach date points to.",
            filters=(Filter("Its breach date points to this vendor or product.", "inferred_vendor"),),
        ),
    ]


@dataclass(kw_only=True)
class ExportedEvent(Event):
    """An event with the fields that only exports have. Those with a default are computed from its exported records."""

    other_names: Annotated[list[str], EventField("Other spellings in its records.", exported_after="victim")] = field(
        default_factory=list
    )
    domains: Annotated[list[str], EventField("The domains in its records.", exported_after="other_names")] = field(
        default_factory=list
    )
    redistributable: Annotated[
        bool, EventField("Whether all its sources allow redistribution.", exported_after="tlp")
    ] = False


STORED_FIELDS = declared_fields(StoredEvent)
EVENT_FIELDS = declared_fields(Event)
ALL_FIELDS = declared_fields(ExportedEvent)

# The fields that a victim has too. An incident takes its victim's value when it has none of its own.
VICTIM_FIELDS = ("country", "sector")
# The best known values that keep everything that any record states.
VICTIM_POLICIES: dict[str, Policy] = {"name": union, "domain": union}
EVENT_POLICIES: dict[str, Policy] = {
    stored.name: union for stored in STORED_FIELDS if stored.from_records and stored.is_list
}
# Changes when a field is added, so that the next resolve describes everything again.
FIELDS_VERSION = " ".join(stored.name for stored in STORED_FIELDS)
