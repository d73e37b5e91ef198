"""Oregon's breach notices: one HTML table, or a saved copy of it."""

import re

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.model.errors import BadPayload
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint
from threatres.sources.layout import Layout
from threatres.tables.reader import Table
from threatres.tables.unpack import MAX_XML_ELEMENTS, decode, unpack

_LAYOUT = Layout(
    columns={
        "name": "Organization",
        "reported": "Reported Date",
        "occurred": "Dates of Breach",
        "discovered": "Dates of Discovery",
        "affected": "Number Affected",
    },
    key=KEY,
    ignored=("Notice Sent",),
    dates_run_on=True,
)
# The page's exact headings are not known, so a column is recognised by the first of these words in its heading.
_HEADINGS = {
    "organi": "Organization",
    "reported": "Reported Date",
    "discover": "Dates of Discovery",
    "notice": "Notice Sent",
    "affected": "Number Affected",
    "breach": "Dates of Breach",
}
_GRID = re.compile(r"""<table\b[^<>]*\bid=["']?grid["'\s>]""", re.IGNORECASE)


def _grid(page: str) -> Table:
    from selectolax.lexbor import LexborHTMLParser

    if "</table>" not in page.lower():
        raise BadPayload("a truncated page: its table does not end")
    if page.count("<") > MAX_XML_ELEMENTS:
        raise BadPayload(f"a page with more than the limit of {MAX_XML_ELEMENTS:,} tags")
    lines = LexborHTMLParser(page).css("table#grid tr")
    header, *rows = [[cell.text(separator=" ") for cell in line.css("th, td")] for line in lines]
    return Table(header, [row + [""] * (len(header) - len(row)) for row in rows if row != header and row[1:]])


def parse(data: bytes) -> Parsed:
    data = unpack(data)
    grid = _GRID.search(text := decode(data))
    table = _grid(text[grid.start() :]) if grid else _LAYOUT.read(data)
    header = [next((_HEADINGS[word] for word in _HEADINGS if word in cell.lower()), cell) for cell in table.header]
    return _LAYOUT.parse(table._replace(header=header))


SOURCE = state_notices(
    "or_doj",
    "Oregon Department of Justice",
    fresh_days=30,
    endpoint=Endpoint(latest="https://justice.oregon.gov/consumer/DataBreach/", hosts=("justice.oregon.gov",)),
    parse=parse,
)
