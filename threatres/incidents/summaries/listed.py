"""A victim's country and sector, where a reference list has the very domain or name that its records give."""

from collections.abc import Iterable, Mapping, Sequence

from threatres.incidents.summaries.votes import RatedRecord
from threatres.normalize.names import is_generic, is_weak
from threatres.normalize.places import nation, region_code
from threatres.normalize.reports import Normalized
from threatres.organisations.model.listings import ListedValues


def listing_keys(records: Iterable[Normalized]) -> set[str]:
    """All that `listed_values` can look up for these records."""
    return {record.domain or record.name.key for record in records}


def listed_values(records: Sequence[RatedRecord], listed: Mapping[str, ListedValues]) -> dict[str, str]:
    """Names count only for a victim with no domain, since a domain that is not listed may be a namesake's."""
    if not listed:
        return {}
    keys = {record.normalized.domain for record in records if record.normalized.domain}
    found = [listed[key] for key in keys or _telling_names(records, listed) if key in listed]
    if not found or any(_is_elsewhere(record, values) for record in records for values in found):
        return {}
    choices = {"country": {values.country for values in found}, "sector": {values.sector for values in found}}
    if not keys and "Government" in choices["sector"] and not any(record.report.region for record in records):
        # Towns in several countries have one name, and the lists hold mostly those of the US.
        del choices["country"]
    return {field: stated.pop() for field, values in choices.items() if len(stated := values - {""}) == 1}


def _telling_names(records: Sequence[RatedRecord], listed: Mapping[str, ListedValues]) -> set[str]:
    """Many unrelated organisations are called by one word."""
    names = (record.normalized.name for record in records if record.normalized.name.key in listed)
    return {name.key for name in names if len(name.tokens) > 1 and not (is_weak(name) or is_generic(name.tokens))}


def _is_elsewhere(record: RatedRecord, values: ListedValues) -> bool:
    places = ((nation(record.report.country), values.country), (region_code(record.report.region), values.region))
    return any(stated and listed and stated != listed for stated, listed in places)
