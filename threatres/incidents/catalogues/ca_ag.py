"""California's breach notices."""

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.sources.declaration import Endpoint
from threatres.sources.layout import Layout

_EXPORT = "https://oag.ca.gov/privacy/databreach/list-export"

SOURCE = state_notices(
    "ca_ag",
    "California Attorney General",
    licence="Public domain",
    fresh_days=14,
    endpoint=Endpoint(
        latest=_EXPORT,
        hosts=("oag.ca.gov",),
        seconds_between_requests=10,
        refresh_hours=24,
        timeout_seconds=180,
        save_by_hand=_EXPORT,
    ),
    parse=Layout(
        columns={
            "name": "Organization Name",
            "reported": "Reported Date",
            "occurred": ("Date(s) of Breach (if known)", "Date(s) of Breach"),
        },
        key=KEY,
        dates_run_on=True,
    ),
)
