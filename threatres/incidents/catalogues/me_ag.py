"""Maine's breach notices, from its two archived workbooks. The database itself is withdrawn."""

import re

from threatres.incidents.catalogues._notices import KEY, state_notices
from threatres.model.records import Fields
from threatres.sources.layout import MAX_NAME_LENGTH, Layout

_STREET = r"(?:St|Street|Ave|Avenue|Road|Rd|Drive|Dr|Blvd|Boulevard|Way|Plaza|Parkway|Lane)\b"
# The older workbook follows a name with a street address, a post box, or a contact and telephone number.
_ADDRESS = re.compile(
    r"[,;] ?(?:\d+[A-Za-z]?(?:-\w+)?,? (?!(?i:inc|llc|ltd|lp)\b)\w|(?:One|Two|Three|Four|Five|Six|Ten) \w.*,|c/o )"
    r"|,? P\.? ?O\.? Box\b"
    rf"| ?(?<!\d)[\d-]+ (?:[\w.]+ ){{1,3}}{_STREET}.*\d{{5}}"
    r"|(?:, (?!Inc\b)[A-Z][a-z]+(?: [A-Z]\.)? [A-Z][a-z]+(?:, [^,]+)?)?"
    r",? (?:\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}|\d{10}$|\S+@\w+\.\w)"
)
# How the notice reached the office.
_CHANNEL = re.compile(r"\((?:paper|e-?mail|fax|mail|and|[ &/,])+\)", re.IGNORECASE)
_ON_BEHALF = re.compile(r"\((?:o/b/o|on behalf of) [^()]+\)")


def _cut_address(fields: Fields) -> None:
    stated = _CHANNEL.sub("", fields.get("name", "")[: MAX_NAME_LENGTH + 1])
    name = stated
    if (address := _ADDRESS.search(stated)) and address.start():
        name = " ".join([stated[: address.start()].rstrip(", "), *_ON_BEHALF.findall(stated, address.start())])
    fields["name"] = name.strip(", ")


SOURCE = state_notices(
    "me_ag",
    "Maine Attorney General",
    parse=Layout(
        columns={
            "name": ("Name of Company", "02_03_01_Entity Name"),
            "occurred": ("Date of the Breach", "03_01_04_Date(s) Breach Occurred (start)"),
            "reported": ("Date of Notification", "Completed Date"),
            "residents": ("ME Affected", "03_01_02_Total number of Maine residents affected"),
            "affected": "03_01_01_Total number of persons affected (including Maine residents)",
        },
        key=KEY,
        adjust=_cut_address,
    ),
)
