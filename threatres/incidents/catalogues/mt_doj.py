"""Montana's breach notices, from saved copies of its table."""

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.sources.layout import Layout

SOURCE = state_notices(
    "mt_doj",
    "Montana Department of Justice",
    parse=Layout(
        columns={
            "name": "Business Name",
            "occurred": "Start of Breach",
            "occurred_end": "End of Breach",
            "reported": "Date Reported",
            "residents": "Montanans Affected",
        },
        key=KEY,
    ),
)
