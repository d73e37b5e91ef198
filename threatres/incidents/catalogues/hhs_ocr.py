"""The US health department's breach portal. It has no usable endpoint, so its CSV exports are imported."""

from threatres.model.records import Parsed
from threatres.sources.declaration import Source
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
    parse=parse,
)
