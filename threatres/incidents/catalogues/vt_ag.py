"""Vermont's breach notices since April 2026: one HTML table, or a saved copy of it."""

from threatres.incidents.catalogues._notices import state_notices, table_page
from threatres.sources.layout import Layout

SOURCE = state_notices(
    "vt_ag",
    "Vermont Attorney General",
    fresh_days=30,
    endpoint=table_page("https://ago.vermont.gov/categories/security-breach-notices"),
    parse=Layout(
        columns={
            "name": "Reporting Organization Name",
            "reported": "Date Reported to AGO",
            "sector": "Reporting Organization Type",
            "residents": "Number of VT Residents Affected",
            "data_types": "Categories of Data Breached",
        },
        key=("name", "reported"),
        mends_dates=True,
    ),
)
