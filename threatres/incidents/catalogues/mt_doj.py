"""Montana's breach notices: one HTML table, or a saved copy of it."""

import re

from threatres.incidents.catalogues._notices import KEY, state_notices, table_page
from threatres.model.records import Parsed
from threatres.sources.layout import Layout

_LAYOUT = Layout(
    columns={
        "name": "Business Name",
        "occurred": "Start of Breach",
        "occurred_end": "End of Breach",
        "reported": "Date Reported",
        "residents": "Montanans Affected",
    },
    key=KEY,
    ignored=("Notification Documents",),
)
_LOADS_ROWS_LATER = re.compile(rb"""defer_row_limit["']?\s*:\s*["']?(true|[1-9])""")


def parse(data: bytes) -> Parsed:
    parsed = _LAYOUT(data)
    if _LOADS_ROWS_LATER.search(data):
        parsed.notes.append("The page has only its first rows, and its script loads the rest: those were NOT read")
    return parsed


SOURCE = state_notices(
    "mt_doj",
    "Montana Department of Justice",
    # Notices are listed months after their date.
    fresh_days=240,
    endpoint=table_page("https://dojmt.gov/office-of-consumer-protection/reported-data-breaches/"),
    parse=parse,
)
