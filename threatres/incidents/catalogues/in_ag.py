"""Indiana's breach notices, from its PDF for each year or from tables extracted from those."""

import re
from urllib.parse import urljoin, urlsplit

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.model.errors import BadPayload
from threatres.model.records import Fields
from threatres.sources.declaration import Endpoint, Index, ListedPeriod, Listing
from threatres.sources.layout import Layout
from threatres.tables.markup import parse_html
from threatres.tables.unpack import decode

_HOST = "www.in.gov"
_REPORTS = f"https://{_HOST}/attorneygeneral/consumer-protection-division/id-theft-prevention/security-breaches/"
# Earlier reports have several layouts, some of them without lines between the cells.
_FIRST_YEAR = "2022"
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")

_PAGE_HEADERS = {"Name of Company or Organization", "Matter: Name", "Respondent", "State o. Indiana"}
# The office's own label for the matter, and its footnote asterisks, which would look like a masked name.
_LABEL = re.compile(r" ?[-‐–] ?(?:Data|Security) ?Breach$|\*+$")


def _clean_name(fields: Fields) -> str | None:
    name = fields.get("name", "")
    if name in _PAGE_HEADERS:
        return "a page header in place of a name"
    if name.replace(" ", "") == "UnknownRespondent":
        fields["not_a_victim"] = "unnamed"
    fields["name"] = _LABEL.sub("", name) if len(name) < 500 else name
    return None


def _yearly_reports(page: bytes) -> Listing:
    """The PDF of each year. Its name changes as the year goes on."""
    urls = {}
    # Of several links with a year, the one with the shortest text is that year's report, and so comes last.
    for link in sorted(parse_html(decode(page)).css("a[href]"), key=lambda link: -len(link.text().strip())):
        address = urlsplit(urljoin(_REPORTS, link.attributes["href"]))
        year = _YEAR.search(link.text())
        if year and year[0] >= _FIRST_YEAR and address.hostname == _HOST and address.path.lower().endswith(".pdf"):
            urls[year[0]] = address._replace(scheme="https").geturl()
    if not urls:
        raise BadPayload("a page that links to no yearly report")
    return Listing(tuple(ListedPeriod(year, url=url) for year, url in sorted(urls.items())))


SOURCE = state_notices(
    "in_ag",
    "Indiana Attorney General",
    fresh_days=120,
    endpoint=Endpoint(
        latest="",
        index=Index(_REPORTS, _yearly_reports),
        refresh_hours=24,
        revisit_days=30,
        hosts=(_HOST,),
        save_by_hand=f"each year's PDF from {_REPORTS}",
    ),
    parse=Layout(
        columns={
            "name": ("Name of Company or Organization", "Matter: Name", "Respondent"),
            "reported": ("Date of Notification", "Notific Sent", "Notification Sent"),
            "occurred": ("Date of the Breach", "Date of Breach", "Breach Occ", "Breach Occurred"),
            "residents": ("IN Affected", "Number of Indiana Residents Affected"),
            "affected": ("Total Affected", "Number of Consumers Affected Nationwide"),
        },
        key=KEY,
        # Some extracts have lost the spaces in names.
        fallback_key=KEY,
        # The reports are sorted by name, so a row's number changes.
        ignored=("Row No.",),
        adjust=_clean_name,
    ),
)
