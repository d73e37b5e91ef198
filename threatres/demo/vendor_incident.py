"""One invented breach at a vendor, as a state's list of notices would show it."""

from datetime import datetime, timedelta

from threatres.demo.catalogues import Catalogues, state_notice
from threatres.demo.world import UNITED_STATES, InventedIncident, InventedOrganisation

VENDOR = "Ledgerwisp"
_NAMING_CUSTOMERS = ("Harrowgill College", "Mistlecombe Hospice", "Underbray Academy", "Cobblewhin Credit Union")
# These give the same breach date and name no vendor, so they are inferred.
_SILENT_CUSTOMERS = (
    *("Brackenthwaite Museum", "Dimmocks School", "Eppleworth Trust", "Fernybrae Library", "Gossamere Ballet"),
    *("Hathersay Foundation", "Inglenock Shelter", "Juniperhaugh Zoo", "Kittiwell College", "Larchmoor Theatre"),
    *("Nettlefen Academy", "Owlpenny Hospital"),
)
# Above any number that the other invented incidents reach.
_FIRST_NUMBER = 9_000_000
_MONTHS_AGO, _DAY_OF_BREACH, _DAYS_TO_FIRST_NOTICE, _PEOPLE = 9, 11, 60, 40_000


def _organisation(name: str) -> InventedOrganisation:
    return InventedOrganisation(name, "Inc.", f"{name.lower().replace(' ', '')}.com", UNITED_STATES, "WA", "Business")


WATCHED_CUSTOMER = _organisation(_NAMING_CUSTOMERS[0])


def vendor_incident(now: datetime) -> Catalogues:
    breached = (now - timedelta(days=30 * _MONTHS_AGO)).replace(day=_DAY_OF_BREACH)
    entries = []
    for position, name in enumerate((VENDOR, *_NAMING_CUSTOMERS, *_SILENT_CUSTOMERS)):
        incident = InventedIncident(
            _FIRST_NUMBER + position, _organisation(name), "", breached, _PEOPLE // (position + 1)
        )
        title = f"{name} ({VENDOR})" if name in _NAMING_CUSTOMERS else name
        filed = breached + timedelta(days=_DAYS_TO_FIRST_NOTICE + position)
        entries.append((state_notice(incident, title, filed, aware=filed - timedelta(weeks=2)), incident))
    return Catalogues(entries)
