"""Massachusetts' breach notices, from its PDF for each year or from tables extracted from those."""

import re
from datetime import date

from threatres.incidents.catalogues._notices import list_flagged_data, state_notices
from threatres.model.records import Fields
from threatres.normalize.dates import parse_date
from threatres.sources.declaration import Endpoint
from threatres.sources.layout import Layout

_REPORT = "https://www.mass.gov/doc/data-breach-report-{}/download"
# The columns that say Yes or No, each with the data that it asks about.
_DATA_FLAGS = {
    "SSN Breached": "Social Security number",
    "Medical Records Breached": "Medical records",
    "Financial Account Breached": "Financial account",
    "Driver's License Breached": "Driver's license",
    "Credit/Debit Numbers Breached": "Credit or debit card",
}


def _breach_number(cell: str) -> str:
    """The PDF wraps `2024-1249` over two lines, and a spreadsheet takes `2024-11` for a month."""
    number = cell.replace(" ", "")
    return (
        number if re.fullmatch(r"\d{4}-\d+", number) else parse_date(cell)[:7].replace("-0", "-") or number.strip("-")
    )


def _clean_row(fields: Fields) -> str | None:
    list_flagged_data(fields, _DATA_FLAGS)
    fields["name"] = fields.get("name", "").removeprefix("Business Name*").strip("- ")
    return "withdrawn as a duplicate" if fields["name"].upper().startswith("DUPLICATE OF") else None


SOURCE = state_notices(
    "ma_ocabr",
    "Massachusetts Office of Consumer Affairs and Business Regulation",
    licence="Mass.gov site terms",
    fresh_days=45,
    endpoint=Endpoint(
        latest="",
        year=_REPORT.format,
        # Earlier reports have other columns.
        first_month=date(2024, 1, 1),
        # A year's report appears some days into January.
        missing_is_empty=True,
        refresh_hours=24,
        revisit_days=7,
        hosts=("www.mass.gov",),
        save_by_hand=f"each year's PDF from {_REPORT.format('YYYY')}",
    ),
    parse=Layout(
        columns={
            "source_id": "Breach Number",
            "name": "Reporting Organization Name",
            "reported": "Date Reported to OCA",
            "sector": "Reporting Organization Type",
            "residents": "MA Residents Affected",
            **{flag: flag for flag in _DATA_FLAGS},
            "Driver's License Breached": ("Driver's License Breached", "Drivers Licenses Breached"),
        },
        key=("source_id",),
        ignored=("Address",),
        readers={"source_id": _breach_number},
        adjust=_clean_row,
    ),
)
