"""North Dakota's breach notices, which are no longer online."""

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.sources.layout import Layout

SOURCE = state_notices(
    "nd_ag",
    "North Dakota Attorney General",
    parse=Layout(
        columns={
            "name": "Business Name",
            "alias": "Doing Business As",
            "occurred": "Date of Breach",
            "reported": "Date Reported",
            "residents": "ND Residents Affected",
        },
        key=KEY,
        ignored=("Notification Document",),
        dates_run_on=True,
    ),
)
