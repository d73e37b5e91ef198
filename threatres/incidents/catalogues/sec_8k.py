"""Material cybersecurity incidents filed with the SEC under Item 1.05 of Form 8-K, from EDGAR's full-text search."""

import re
from calendar import monthrange
from datetime import date
from typing import Any

from threatres.model.errors import BadPayload
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout
from threatres.tables.reader import json_table
from threatres.tables.unpack import decode, read_json, unpack

_SEARCH = "https://efts.sec.gov/LATEST/search-index?q=%22Item%201.05%22&forms=8-K&dateRange=custom"
_TICKERS_AND_CIK = re.compile(r"(?: \([A-Z0-9][A-Z0-9., -]{0,200}\))? \(CIK \d+\)$")
_LAYOUT = Layout(
    columns={
        "source_id": ("adsh", "accession_raw"),
        "name": ("filer", "company_edgar"),
        "reported": ("file_date", "filing_date"),
        # The day of the decision that the incident is material. An amendment keeps it, which ties it to its original.
        "discovered": ("period_ending", "period_of_report"),
        "cik": "cik",
        "description": "incident_description",
    },
    key=("source_id",),
    ignored=None,
    readers={"name": lambda cell: _TICKERS_AND_CIK.sub("", cell), "cik": lambda cell: cell.lstrip("0")},
)


def parse(data: bytes) -> Parsed:
    text = decode(unpack(data))
    reply = read_json(text) if re.match(r"\s*\{", text) and '"hits"' in text else None
    if reply is None:
        return _LAYOUT(data)
    if reply.get("timed_out") or reply.get("_shards", {}).get("failed"):
        raise BadPayload("the search timed out or failed in part, so its results are incomplete")
    hits = (hit["_source"] for hit in reply["hits"]["hits"])
    # The search also finds documents that only mention the item.
    return _LAYOUT.parse(json_table([_with_filer(hit) for hit in hits if "1.05" in (hit.get("items") or ())]))


def _with_filer(hit: dict[str, Any]) -> dict[str, Any]:
    """Add the filer's name and CIK. A joint filing is recorded under its first filer."""
    return hit | {"filer": (hit.get("display_names") or [""])[0], "cik": (hit.get("ciks") or [""])[0]}


def _next_page(url: str, data: bytes) -> str | None:
    hits = read_json(decode(data))["hits"]
    search, _, start = url.rpartition("&from=")
    read = int(start) + len(hits["hits"])
    return f"{search}&from={read}" if hits["hits"] and read < hits["total"]["value"] else None


def _month(first: date) -> str:
    return f"{_SEARCH}&startdt={first}&enddt={first.replace(day=monthrange(first.year, first.month)[1])}&from=0"


SOURCE = Source(
    name="sec_8k",
    title="SEC Form 8-K, Item 1.05",
    kind="notice",
    licence="Free to copy; citation requested",
    credit="US Securities and Exchange Commission, EDGAR",
    reliability="A",
    fresh_days=120,
    endpoint=Endpoint(
        latest=_SEARCH + "&startdt={month_ago}&enddt={today}&from=0",
        whole_list=False,
        may_be_empty=True,
        month=_month,
        first_month=date(2023, 12, 1),
        next_page=_next_page,
        needs_contact=True,
        hosts=("efts.sec.gov",),
    ),
    parse=parse,
)
