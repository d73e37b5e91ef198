"""Finds tell-tale days: breach days on which filings that name no vendor are very probably one vendor's customers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from operator import attrgetter
from typing import NamedTuple

# This many organisations must both name the vendor and give the day, and they must be this share of all that name
# any vendor on that day.
MIN_NAMED, MIN_AGREEMENT = 2, 0.8
# Filings that name no vendor must be this many times as common as on a usual day. At most one in so many is then
# expected to be there by chance.
MIN_LIFT = 8
# A usual day has at least this many, so that a handful of filings in a quiet store proves nothing.
_LEAST_USUAL = 1.0
_DAYS_COMPARED, _MONTHS_COMPARED = 45, 6
_MONTHS_IN_YEAR = 12


class NamedOnDay(NamedTuple):
    """An incident that belongs to a vendor incident by name, and the day on which its breach began."""

    day: date
    incident_id: str
    victim_id: str
    # The rank of its marking. TLP:CLEAR is 0.
    marking: int


class AgreedDay(NamedTuple):
    day: date
    incident_id: str
    # The lowest marking at which enough of the organisations can be seen.
    marking: int


def agreed_days(named: Iterable[NamedOnDay], upstream: Mapping[str, str]) -> list[AgreedDay]:
    """`upstream` gives, for a vendor that was itself breached through another, the other's vendor incident."""
    # By day and vendor incident, the lowest marking of each victim.
    victims: dict[date, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for day, incident_id, victim_id, marking in sorted(named, key=attrgetter("marking")):
        victims[day][upstream.get(incident_id, incident_id)].setdefault(victim_id, marking)
    agreed = []
    for day, by_incident in sorted(victims.items()):
        ((incident_id, most),) = Counter({key: len(by_incident[key]) for key in sorted(by_incident)}).most_common(1)
        # Filers who know only the year give its first day.
        is_stand_in = (day.month, day.day) == (1, 1)
        if not is_stand_in and most >= MIN_NAMED and most >= MIN_AGREEMENT * len(set().union(*by_incident.values())):
            agreed.append(AgreedDay(day, incident_id, sorted(by_incident[incident_id].values())[MIN_NAMED - 1]))
    return agreed


def comparable_days(day: date) -> list[date]:
    """The days around it. Filers who know only the month give its first day, so firsts are compared with firsts."""
    if day.day > 1:
        around = (day + timedelta(days=offset) for offset in range(-_DAYS_COMPARED, _DAYS_COMPARED + 1) if offset)
        return [other for other in around if other.day > 1]
    month = day.year * _MONTHS_IN_YEAR + day.month - 1
    months = (divmod(month + offset, _MONTHS_IN_YEAR) for offset in range(-_MONTHS_COMPARED, _MONTHS_COMPARED + 1))
    return [other for year, earlier_months in months if (other := date(year, earlier_months + 1, 1)) != day]


def lift(day: date, filings: Mapping[date, int]) -> float:
    """How many times as many filings give this day as give a usual one."""
    others = [filings.get(other, 0) for other in comparable_days(day)]
    return filings.get(day, 0) / max(sum(others) / len(others), _LEAST_USUAL)
