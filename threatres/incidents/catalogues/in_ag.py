"""Indiana's breach notices, from tables extracted from its PDF reports."""

import re

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.model.records import Fields
from threatres.sources.layout import Layout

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


SOURCE = state_notices(
    "in_ag",
    "Indiana Attorney General",
    parse=Layout(
        columns={
            "name": "Name of Company or Organization",
            "reported": "Date of Notification",
            "occurred": ("Date of the Breach", "Date of Breach"),
            "residents": ("IN Affected", "Number of Indiana Residents Affected"),
            "affected": ("Total Affected", "Number of Consumers Affected Nationwide"),
        },
        key=KEY,
        adjust=_clean_name,
    ),
)
