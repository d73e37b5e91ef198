"""Oregon's breach notices: one HTML table, or a saved copy of it."""

import re

from threatres.incidents.catalogues._notices import KEY, state_notices, table_page
from threatres.model.records import Parsed
from threatres.sources.layout import Layout
from threatres.tables.markup import html_tables
from threatres.tables.reader import Table
from threatres.tables.unpack import decode, unpack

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
    header, *rows = next(iter(html_tables(page, "table#grid")), None) or [[]]
    return Table(header, [row + [""] * (len(header) - len(row)) for row in rows if row != header and any(row[1:])])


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
    endpoint=table_page("https://justice.oregon.gov/consumer/DataBreach/"),
    parse=parse,
)
