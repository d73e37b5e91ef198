"""Suppliers and their incidents in words, for the pages, the supplier report and its monthly message."""

from collections.abc import Sequence

from threatres.alerts.rules.repeats import CLAIM
from threatres.alerts.rules.report import SharedVendor
from threatres.alerts.rules.standings import DismissedVictim, SupplierIncident, SupplierStanding, WatchedIncident
from threatres.normalize.actor_names import display_name
from threatres.normalize.incident_types import EXPOSURE, HACKING, INSIDER, LOST_OR_STOLEN, RANSOMWARE
from threatres.screening.rules.coverage import UNCHECKED
from threatres.screening.rules.matching import HIT
from threatres.screening.rules.ties import Relation

_MILLION, _BILLION = 10**6, 10**9
_TYPES = {
    RANSOMWARE: "Ransomware attack",
    HACKING: "Hacking",
    INSIDER: "Insider incident",
    LOST_OR_STOLEN: "Loss or theft",
    EXPOSURE: "Exposure of data",
}
_DATA_TYPES = {"national_id": "national ID"}
WHOSE = {
    Relation.OWN: "of its own",
    Relation.FAMILY: "in its family",
    Relation.THROUGH: "at customers breached through it",
    Relation.POSSIBLE: "at possible matches",
}
RELATION_LABELS = {
    Relation.OWN: "Its own",
    Relation.FAMILY: "In its family",
    Relation.THROUGH: "At a customer",
    Relation.POSSIBLE: "Possible match",
}
RELATION_HEADINGS = {
    Relation.OWN: "Its own incidents",
    Relation.FAMILY: "Incidents in its family",
    Relation.THROUGH: "Customers breached through it",
    Relation.POSSIBLE: "Incidents of possible matches",
}


def relation_label(found: SupplierIncident) -> str:
    return "Perhaps in its family" if found.is_doubtful_tie else RELATION_LABELS[found.relation]


def what_happened(incident: WatchedIncident) -> str:
    """Such as `Ransomware attack claimed by nightjar, through Brindle Payroll`."""
    words = _TYPES.get(incident.incident_type or "", "Breach")
    if incident.actor:
        words += f" {'claimed by' if CLAIM in incident.kinds else 'attributed to'} {incident.actor}"
    if incident.vendors:
        return f"{words}, through {' and '.join(incident.vendors)}"
    if incident.inferred_vendors:
        return f"{words}, probably through {' or '.join(incident.inferred_vendors)}"
    return words


def size(incident: WatchedIncident) -> str:
    """Such as `at least 4,200 people` or `1.5 million accounts`. Empty when no record gives a count."""
    if not (count := incident.affected):
        return ""
    words = _count(count, incident.affected_unit or "affected")
    qualified = {"at_least": f"at least {words}", "disputed": f"{words} (disputed)"}
    return qualified.get(incident.affected_qualifier or "", words)


def _count(count: int, unit: str) -> str:
    if count < _MILLION:
        return "1 person" if (count, unit) == (1, "people") else f"{count:,} {unit}"
    scale, word = (_BILLION, "billion") if count >= _BILLION else (_MILLION, "million")
    return f"{round(count / scale, 1):g} {word} {unit}"


def group_name(actor: str) -> str:
    return display_name(actor, {}, "")


def data_touched(incident: WatchedIncident) -> str:
    return ", ".join(_DATA_TYPES.get(name) or name.replace("_", " ") for name in incident.data_types)


def evidence(incident: WatchedIncident) -> str:
    """The best kind of source that reports it."""
    if incident.is_filed:
        return "Official filing"
    if "press" in incident.kinds:
        return "Press report"
    return "Breach directory" if "directory" in incident.kinds else "Unconfirmed claim"


def why(reason: str, organisation: str) -> str:
    """A match's reason, without the organisation's name where that is shown beside it."""
    return reason.replace(f': "{organisation}"', "")


def vendor_reach(vendor: SharedVendor) -> str:
    """Such as `3 suppliers, and probably 2 more`."""
    named, inferred = len(vendor.suppliers), len(vendor.inferred)
    if not named:
        return f"probably {inferred:,} suppliers"
    return f"{named:,} supplier{'s' * (named > 1)}{f', and probably {inferred:,} more' if inferred else ''}"


def verdict(supplier: SupplierStanding) -> str:
    if supplier.status == HIT:
        return f"Sources report {_incident_counts(supplier)}."
    if supplier.matches:
        return f"No source names it for certain. They report {_incident_counts(supplier)}."
    if supplier.status == UNCHECKED:
        return f"It could not be checked: {supplier.reason}."
    if supplier.dismissed:
        return f"It is clear only because of {dismissed_matches(supplier.dismissed)}."
    return "No source names it. That does not mean that it is safe."


def dismissed_matches(victims: Sequence[DismissedVictim]) -> str:
    """Such as `a dismissed match ("Norvale Inc")`."""
    first, *others = victims
    if others:
        return f'{len(victims):,} dismissed matches ("{first.name}" and {len(others):,} more)'
    return f'a dismissed match ("{first.name}")'


def _incident_counts(supplier: SupplierStanding) -> str:
    """Such as `2 incidents of its own, 1 in its family`."""
    counts = [(count, whose) for relation, whose in WHOSE.items() if (count := len(supplier.related(relation)))]
    return ", ".join(
        f"{count:,} {'' if position else 'incident ' if count == 1 else 'incidents '}{whose}"
        for position, (count, whose) in enumerate(counts)
    )
