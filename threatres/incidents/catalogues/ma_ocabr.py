"""Massachusetts' breach notices, from tables extracted from its yearly PDF."""

import re

from threatres.incidents.catalogues._notices import state_notices
from threatres.model.records import Fields
from threatres.normalize.dates import parse_date
from threatres.sources.layout import Layout

# The columns that say Yes or No, each with the data that it asks about.
_DATA_FLAGS = {
    "SSN Breached": "Social Security number",
    "Medical Records Breached": "Medical records",
    "Financial Account Breached": "Financial account",
    "Driver's License Breached": "Driver's license",
}


def _breach_number(cell: str) -> str:
    """The PDF wraps `2024-1249` over two lines, and a spreadsheet takes `2024-11` for a month."""
    number = cell.replace(" ", "")
    return (
        number if re.fullmatch(r"\d{4}-\d+", number) else parse_date(cell)[:7].replace("-0", "-") or number.strip("-")
    )


def _clean_row(fields: Fields) -> str | None:
    if breached := [data for flag, data in _DATA_FLAGS.items() if fields.pop(flag, "").lower() == "yes"]:
        fields["data_types"] = breached
    fields["name"] = fields.get("name", "").removeprefix("Business Name*").strip("- ")
    return "withdrawn as a duplicate" if fields["name"].upper().startswith("DUPLICATE OF") else None


SOURCE = state_notices(
    "ma_ocabr",
    "Massachusetts Office of Consumer Affairs and Business Regulation",
    licence="Mass.gov site terms",
    parse=Layout(
        columns={
            "source_id": "Breach Number",
            "name": "Reporting Organization Name",
            "reported": "Date Reported to OCA",
            "sector": "Reporting Organization Type",
            "residents": "MA Residents Affected",
            **{flag: flag for flag in _DATA_FLAGS},
        },
        key=("source_id",),
        ignored=("Address",),
        readers={"source_id": _breach_number},
        adjust=_clean_row,
    ),
)
