"""Texas's breach reports. It lists only current ones, so history builds up by polling."""

import html
import json
import re
from typing import Any

from threatres.incidents.catalogues._notices import state_notices
from threatres.model.errors import BadPayload
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Step, Steps
from threatres.sources.layout import Layout
from threatres.tables.reader import json_table
from threatres.tables.unpack import decode, read_json, unpack

_SITE = "https://oag.my.site.com/datasecuritybreachreport"
_PAGE = f"{_SITE}/apex/DataSecurityReportsPage"
_ACTION, _METHOD = "DataSecurityReports", "getDatareports"
_STATUS_OK = 200

_LAYOUT = Layout(
    # Each pair is the name in the service's reply, then the heading on the page.
    columns={
        "source_id": "Id",
        "name": ("Business_Name__c", "Entity or Individual Name"),
        "reported": ("Published_at_AG_website_Date__c", "Date Published at OAG Website"),
        "residents": ("Number_of_Texans_affected_by_the_breach__c", "Number of Texans Affected"),
        "data_types": ("Types_of_Personal_Information_Involved__c", "Type(s) of Information Affected"),
    },
    key=("source_id",),
    # The page shows no id.
    fallback_key=("name", "reported"),
    ignored=None,
    readers={"name": html.unescape, "data_types": lambda cell: _data_types(html.unescape(cell))},
    drops_times=True,
)
# A report's ids, and the fields that the page shows. The reply has others, which the office does not publish.
_PUBLISHED = {*_LAYOUT.headers, "Name", "Notice_of_Breach_provided_to_consumers__c", "Method_of_Noticee__c"}


def _data_types(cell: str) -> list[str] | str:
    """Only semicolons part them, since one holds a comma."""
    return [item.strip() for item in cell.split(";") if item.strip()] or ""


def _steps(url: str) -> Steps:
    """Call the method that the page's own script calls, with the values that the page hands to it."""
    page = decode((yield Step(url)))
    if not (start := re.search(r"RemotingProviderImpl\(\s*", page)):
        raise BadPayload("a page without the script that loads the reports")
    remoting = json.JSONDecoder().raw_decode(page, start.end())[0]
    (method,) = (method for method in remoting["actions"][_ACTION]["ms"] if method["name"] == _METHOD)
    context = {name: method[name] for name in ("csrf", "authorization", "ns", "ver")} | {"vid": remoting["vf"]["vid"]}
    call = {"action": _ACTION, "method": _METHOD, "data": [False], "type": "rpc", "tid": 1, "ctx": context}
    headers = {"Content-Type": "application/json", "X-Requested-With": "XMLHttpRequest", "Referer": url}
    reply = yield Step(f"{_SITE}/apexremote", json.dumps([call]).encode(), headers)
    published = [{name: report[name] for name in report if name in _PUBLISHED} for report in _reports(decode(reply))]
    return json.dumps(published, indent=0).encode()


def _reports(reply: str) -> list[dict[str, Any]]:
    (answer,) = read_json(reply)
    if answer["statusCode"] != _STATUS_OK:
        raise BadPayload(f"the service's reply has the status {answer['statusCode']}")
    return list(answer["result"])


def parse(data: bytes) -> Parsed:
    text = decode(unpack(data))
    is_whole_reply = re.match(r"\s*\[", text) and '"statusCode"' in text
    return _LAYOUT.parse(json_table(_reports(text))) if is_whole_reply else _LAYOUT(data)


SOURCE = state_notices(
    "tx_ag",
    "Texas Attorney General",
    fresh_days=21,
    endpoint=Endpoint(
        latest=_PAGE, steps=_steps, hosts=("oag.my.site.com",), refresh_hours=6, save_by_hand=f"the table at {_PAGE}"
    ),
    parse=parse,
)
