"""The span of the dates that a payload's records state."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from threatres.model.records import DATE_FIELDS, Record
from threatres.normalize.intervals import interval

# The first of these that a record has is its date.
_RECORD_DATES = ("reported", "occurred", "discovered")


class DateSpan(NamedTuple):
    oldest: datetime | None = None
    newest: datetime | None = None
    # The record that states `newest`, unless that is the time of its last edit; and the newest date of the others.
    newest_record: Record | None = None
    newest_of_others: datetime | None = None


def date_span(records: Sequence[Record], now: datetime) -> DateSpan:
    """Dates in the future are typing errors, and are ignored."""
    limit = (now + timedelta(days=1)).isoformat()
    newest, second, holder = "", "", None
    for record in records:
        for name in DATE_FIELDS:
            if second < (stated := record.fields.get(name, "")) < limit:
                if stated > newest:
                    second, newest, holder = second if record is holder else newest, stated, record
                elif record is not holder:
                    second = stated
    if holder and holder.fields.get("modified") == newest:
        holder = None
    own_dates = {next(filter(None, map(record.fields.get, _RECORD_DATES)), "") for record in records}
    oldest = next((text for text in sorted(own_dates) if text < limit and interval(text)), "")
    return DateSpan(_moment(oldest), _moment(newest), holder, _moment(second))


def _moment(iso: str) -> datetime | None:
    days = interval(iso)
    if not days:
        return None
    moment = datetime.fromisoformat(iso) if days.precision == "second" else datetime.fromordinal(days.first)
    return moment.replace(tzinfo=UTC)
