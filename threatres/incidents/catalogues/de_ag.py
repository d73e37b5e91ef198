"""Delaware's breach notices, from its Socrata portal or from copies of the older table."""

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.incidents.catalogues._socrata import socrata
from threatres.model.records import DATE_FIELDS, Fields
from threatres.sources import cells
from threatres.sources.layout import Layout

_PLACEHOLDER_DATE = "1971-01-01"


def _drop_placeholder_dates(fields: Fields) -> None:
    for name in DATE_FIELDS:
        if fields.get(name) == _PLACEHOLDER_DATE:
            del fields[name]


SOURCE = state_notices(
    "de_ag",
    "Delaware Attorney General",
    fresh_days=90,
    endpoint=socrata("data.delaware.gov", "dir6-wx8v"),
    parse=Layout(
        columns={
            "name": ("company_name", "Organization Name"),
            "occurred": ("date_of_breach", "Date(s) of Breach"),
            "discovered": "breach_discovered",
            "reported": ("date_of_notice", "Reported Date"),
            "modified": "supplemental_notification_date",
            "residents": ("de_residents_affected", "Number of Potentially Affected Delaware Residents"),
            "affected": "total_affected",
            "data_types": "information_breached",
            "reference": "sample_of_notice.url",
        },
        key=KEY,
        # The older table writes its two dates in opposite orders.
        dayfirst=("reported",),
        ignored=(
            *(":id", "sample_of_notice"),
            *("supplemental_de_residents_affected", "supplemental_total_affected"),
        ),
        readers={"data_types": cells.whole_item},
        adjust=_drop_placeholder_dates,
    ),
)
