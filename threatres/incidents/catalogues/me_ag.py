"""Maine's breach notices, from its two archived workbooks or copies of them. The database itself is withdrawn."""

import re

from threatres.incidents.catalogues._notices import KEY, list_flagged_data, state_notices
from threatres.model.records import Fields, Parsed
from threatres.sources import cells
from threatres.sources.layout import MAX_NAME_LENGTH, Layout
from threatres.tables.headers import header_key, known_names
from threatres.tables.reader import read_table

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
# The newer workbook's columns that say true or false, each with the data that it asks about.
_DATA_FLAGS = {
    "Social Security Number": "Social Security number",
    "Driver's license number or non-driver identification card number": "Driver's license",
    "Financial account number or credit or debit card number, in combination with the security code, access code, "
    "password, or PIN for the account": "Financial account or payment card",
}


def _clean_row(fields: Fields) -> None:
    """Cut the address from the name, and list the data that the flags name."""
    list_flagged_data(fields, _DATA_FLAGS)
    stated = _CHANNEL.sub("", fields.get("name", "")[: MAX_NAME_LENGTH + 1])
    name = stated
    if (address := _ADDRESS.search(stated)) and address.start():
        name = " ".join([stated[: address.start()].rstrip(", "), *_ON_BEHALF.findall(stated, address.start())])
    fields["name"] = name.strip(", ")


_COPIES = Layout(
    columns={
        "name": ("Name of Company", "02_03_01_Entity Name"),
        "occurred": ("Date of the Breach", "03_01_04_Date(s) Breach Occurred (start)"),
        "reported": ("Date of Notification", "Completed Date"),
        "residents": ("ME Affected", "03_01_02_Total number of Maine residents affected"),
        "affected": "03_01_01_Total number of persons affected (including Maine residents)",
    },
    key=KEY,
    adjust=_clean_row,
)
_WORKBOOKS = Layout(
    # Each pair is the heading in the older workbook, then that in the newer one.
    columns={
        "name": ("Company Whose Data Was Breached", "Entity Name"),
        "occurred": ("Date of Breach", "Date(s) Breach Occurred"),
        "discovered": "Date Breach Discovered",
        "reported": ("Date of Notification", "Completed Date"),
        "residents": ("Number of Maine Residents Affected", "Total number of Maine residents affected"),
        "affected": "Total number of persons affected (including Maine residents)",
        "data_types": "Type of Information",
        **{flag: flag for flag in _DATA_FLAGS},
    },
    key=KEY,
    # The newer workbook also has each filer's address and contacts.
    ignored=None,
    # Copies have only the day of a notice, and must give the same key.
    drops_times=True,
    readers={"data_types": cells.whole_item},
    adjust=_clean_row,
)


def parse(data: bytes) -> Parsed:
    table = read_table(data, [*_COPIES.headers, *_WORKBOOKS.headers], tolerant=True)
    is_workbook = known_names(table.header, set(map(header_key, _WORKBOOKS.headers_of("name"))))
    return (_WORKBOOKS if is_workbook else _COPIES).parse(table)


SOURCE = state_notices("me_ag", "Maine Attorney General", parse=parse)
