"""The requests that export a list from the HHS breach portal, which is a JavaServer Faces form.

The ids of its controls change with each deployment, so they are read from the page every time.
"""

import re
from collections.abc import Generator, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from threatres.model.errors import BadPayload
from threatres.sources.declaration import Step, Steps
from threatres.tables.markup import parse_html
from threatres.tables.unpack import decode, read_xml

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

OPEN_CASES = "https://ocrportal.hhs.gov/ocr/breach/breach_report_hip.jsf"
# The archive is a tab of the same page. The fragment only tells the two apart here, and is never sent.
ARCHIVE = f"{OPEN_CASES}#archive"
_FRONT_PAGE = "https://ocrportal.hhs.gov/ocr/breach/breach_frontpage.jsf"
_VIEW_STATE = "javax.faces.ViewState"
_LINK_PARAMETER = re.compile(r"\{\s*['\"]([\w:]+)['\"]\s*:")
_EXPORT_ICON = 'a img[title="Export as CSV"], a img[alt="CSV"]'
_OUR_GRID, _SISTER_GRID = "Name of Covered Entity", "Name of Part 2 Program"

Form = dict[str, str]


def export_steps(url: str) -> Steps:
    page = parse_html(decode((yield Step(OPEN_CASES))))
    # A new session can be sent to the front page first.
    way_in = next((link for link in page.css("a[onclick]") if "View HIPAA Breach Reports" in link.text()), None)
    if way_in and not page.css_first(_EXPORT_ICON):
        page = parse_html(decode((yield _post(_FRONT_PAGE, _form(page) | _click(way_in)))))
    form, link = _form(page), _export_link(page)
    if url == ARCHIVE:
        form, updated = yield from _open_archive(form)
        link = _export_link(updated) if updated.css_first(_EXPORT_ICON) else link
    return (yield _post(OPEN_CASES, form | _click(link)))


def _open_archive(form: Form) -> Generator[Step, bytes, tuple[Form, "LexborHTMLParser"]]:
    """Change to the archive's tab. Returns the form as it then stands, and the parts of the page that changed."""
    tabs = next((name.removesuffix("_activeIndex") for name in form if name.endswith("_activeIndex")), None)
    if not tabs:
        raise BadPayload("the portal's page has no tab for the archive")
    form = form | {f"{tabs}_activeIndex": "1"}
    change = {
        "javax.faces.partial.ajax": "true",
        "javax.faces.source": tabs,
        "javax.faces.partial.execute": tabs,
        "javax.faces.partial.render": "ocrForm:breachReports ocrForm:results",
        "javax.faces.behavior.event": "tabChange",
        "javax.faces.partial.event": "tabChange",
        f"{tabs}_newTab": f"{tabs}:archiveTab",
        f"{tabs}_tabindex": "1",
    }
    reply = decode((yield _post(OPEN_CASES, form | change, {"Faces-Request": "partial/ajax"})))
    parts = read_xml(reply).iter("update") if "<partial-response" in reply else ()
    updates = {part.get("id", ""): part.text or "" for part in parts}
    state = next((name for name in updates if _VIEW_STATE in name), None)
    if not state:
        raise BadPayload("the portal did not change to its archive")
    return form | {_VIEW_STATE: updates.pop(state)}, parse_html("".join(updates.values()))


def _form(page: "LexborHTMLParser") -> Form:
    hidden = (field.attributes for field in page.css("form#ocrForm input[type=hidden][name]"))
    form = {"ocrForm": "ocrForm"} | {str(field["name"]): field.get("value") or "" for field in hidden}
    if _VIEW_STATE not in form:
        raise BadPayload("a page without the portal's form")
    return form


def _export_link(page: "LexborHTMLParser") -> "LexborNode":
    """The portal has a second grid, of another law's breaches, with the same link and the same columns."""
    for icon in page.css(_EXPORT_ICON):
        ancestors = [icon]
        while parent := ancestors[-1].parent:
            ancestors.append(parent)
        texts = (ancestor.text() for ancestor in ancestors)
        if _OUR_GRID in next((text for text in texts if _OUR_GRID in text or _SISTER_GRID in text), _OUR_GRID):
            return next(ancestor for ancestor in ancestors if ancestor.tag == "a")
    raise BadPayload("the portal's page has no link that exports the HIPAA breach reports as CSV")


def _click(link: "LexborNode") -> Form:
    if not (parameter := _LINK_PARAMETER.search(link.attributes.get("onclick") or "")):
        raise BadPayload("a link on the portal's page no longer says what to send")
    return {parameter[1]: parameter[1]}


def _post(url: str, form: Form, headers: Mapping[str, str] | None = None) -> Step:
    return Step(url, urlencode(form).encode(), {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})})
