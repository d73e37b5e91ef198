"""Washington State's breach notices, from its Socrata portal."""

from threatres.incidents.catalogues._socrata import socrata
from threatres.sources.declaration import Source
from threatres.sources.layout import Layout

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
            "cause": "DataBreachCause",
            "description": "CyberattackType",
        },
        key=("source_id",),
        ignored=(
            *("BusinessType", "EntityState", "Year", "YearText", "WashingtoniansAffectedRange"),
            *("BreachLifecycleRange", "DaysToContainBreach", "DaysToIdentifyBreach", "DaysBreachLifecycle"),
            *("DiscoveredInProgress", "DaysOfExposure", "DaysElapsedBetweenEndAndDiscovery"),
            *("EndedOnDayDiscovered", "DaysElapsedBeforeNotification", "DaysOfExposureRange"),
        ),
        foreign={"InformationType": "the companion dataset with one row per notice and data type"},
    ),
)
