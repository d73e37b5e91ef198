"""South Carolina's breach notices: one HTML table, or a saved copy of it."""

from threatres.incidents.catalogues._notices import state_notices, table_page
from threatres.sources.layout import Layout

SOURCE = state_notices(
    "sc_dca",
    "South Carolina Department of Consumer Affairs",
    fresh_days=45,
    endpoint=table_page("https://consumer.sc.gov/identity-theft-unit/security-breach-notices"),
    parse=Layout(
        columns={"name": "Organization Name", "reported": "Date Reported", "residents": "Affected SC Residents"},
        key=("name", "reported"),
        mends_dates=True,
    ),
)
