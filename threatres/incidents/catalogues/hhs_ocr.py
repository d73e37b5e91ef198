"""The US health department's breach portal. It exports its open cases and its archive as two CSV files."""

from threatres.incidents.catalogues._hhs_portal import ARCHIVE, OPEN_CASES, export_steps
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout
from threatres.tables.headers import header_key
from threatres.tables.reader import Table

_LAYOUT = Layout(
    columns={
        "name": "Name of Covered Entity",
        "region": "State",
        "affected": "Individuals Affected",
        "reported": "Breach Submission Date",
        "cause": "Type of Breach",
        "description": "Web Description",
    },
    # The count is left out because it is revised in place.
    key=("name", "region", "reported"),
    ignored=("Covered Entity Type", "Location of Breached Information", "Business Associate Present"),
    foreign={"Name of Part 2 Program": "the portal's list of substance use treatment programmes"},
    # The portal lists only breaches of protected health information.
    constants={"country": "US", "sector": "Healthcare", "data_types": ["Health information"]},
)


def parse(data: bytes) -> Parsed:
    table = _LAYOUT.read(data)
    return _LAYOUT.parse(table._replace(header=[_heading(table, position) for position in range(len(table.header))]))


def _heading(table: Table, position: int) -> str:
    """Some exports write a Java object's name over two headers. The column's values show which header it was."""
    if not header_key(table.header[position]).startswith("javaxfaces"):
        return table.header[position]
    answers = sum(row[position].strip().lower() in ("yes", "no", "") for row in table.rows)
    return "Business Associate Present" if answers > len(table.rows) / 2 else "Name of Covered Entity"


SOURCE = Source(
    name="hhs_ocr",
    title="HHS Office for Civil Rights",
    kind="notice",
    licence="US federal work, public domain",
    credit="US Department of Health and Human Services, Office for Civil Rights breach portal",
    reliability="A",
    # Breaches are posted weeks after they are submitted.
    fresh_days=60,
    endpoint=Endpoint(
        latest=OPEN_CASES,
        history=ARCHIVE,
        steps=export_steps,
        refresh_hours=24,
        # A case gets its description when it moves to the archive.
        revisit_days=7,
        timeout_seconds=300,
        hosts=("ocrportal.hhs.gov",),
        seconds_between_requests=2,
        save_by_hand=f'"Export as CSV" from both tabs of {OPEN_CASES}',
    ),
    parse=parse,
)
