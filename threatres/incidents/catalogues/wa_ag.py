"""Washington State's breach notices, from its Socrata portal."""

from threatres.incidents.catalogues._socrata import socrata
from threatres.model.records import Fields
from threatres.sources.declaration import Source
from threatres.sources.layout import Layout


def _narrow_sector(fields: Fields) -> None:
    """Nearly half of the filers are in the industry `Business`, and a second column says which business."""
    if (business := fields.pop("business", "Other")) != "Other":
        fields["sector"] = business


SOURCE = Source(
    name="wa_ag",
    title="Washington Attorney General",
    kind="notice",
    licence="None stated; the state's open data portal allows reuse",
    credit="Washington State Office of the Attorney General (data.wa.gov)",
    reliability="A",
    fresh_days=45,
    endpoint=socrata("data.wa.gov", "sb4j-ca4h"),
    parse=Layout(
        columns={
            "source_id": "Id",
            "name": "Name",
            "occurred": "DateStart",
            "occurred_end": "DateEnd",
            "discovered": "DateAware",
            "reported": "DateSubmitted",
            "residents": "WashingtoniansAffected",
            "sector": "IndustryType",
            "business": "BusinessType",
            "cause": "DataBreachCause",
            "description": "CyberattackType",
        },
        key=("source_id",),
        ignored=(
            *("EntityState", "Year", "YearText", "WashingtoniansAffectedRange"),
            *("BreachLifecycleRange", "DaysToContainBreach", "DaysToIdentifyBreach", "DaysBreachLifecycle"),
            *("DiscoveredInProgress", "DaysOfExposure", "DaysElapsedBetweenEndAndDiscovery"),
            *("EndedOnDayDiscovered", "DaysElapsedBeforeNotification", "DaysOfExposureRange"),
        ),
        foreign={"InformationType": "the companion dataset with one row per notice and data type"},
        adjust=_narrow_sector,
    ),
)
