"""Ransomfeed: its JSON API, its RSS feed, its own export, and CSV copies with ransomwatch's columns."""

import html
import re
from dataclasses import replace
from zoneinfo import ZoneInfo

from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Index, Listing, Source
from threatres.sources.layout import Layout
from threatres.tables.headers import header_key
from threatres.tables.reader import Table
from threatres.tables.unpack import decode, read_json, read_xml, unpack

_LAYOUT = Layout(
    columns={
        "name": ("victim", "post_title"),
        "actor": ("gang", "group_name"),
        "reported": ("date", "discovered"),
        "domain": "website",
        "country": "country",
        "region": "region",
        "sector": "work_sector",
        "description": ("description", "descr"),
    },
    key=("name", "actor", "reported"),
    ignored=("id", "hash", "guid", "city", "dataset_pub", "victim_notes", "fortibleed_leak"),
)
# The API and the export write Italian local time. Copies are in UTC, and the RSS feed names its zone.
_API_LAYOUT = replace(_LAYOUT, zone=ZoneInfo("Europe/Rome"))


def _rss_table(data: bytes) -> Table:
    # Parsed as text, because the feed has declared ISO-8859-1 while sending UTF-8.
    items = read_xml(decode(data)).iter("item")
    rows = []
    for item in items:
        text = item.findtext("description", "")
        prose = (re.search(pattern, text) for pattern in (r"comes from <b>([^<]*)", r"website</b>: <i>([^<]*)"))
        tags = [item.findtext(tag, "") for tag in ("title", "category", "pubDate")]
        rows.append(tags + [html.unescape(found[1]) if found else "" for found in prose])
    return Table(["victim", "gang", "date", "country", "website"], rows)


def parse(data: bytes) -> Parsed:
    data = unpack(data)
    if "<rss" in decode(data[:1000]):
        return _LAYOUT.parse(_rss_table(data))
    table = _LAYOUT.read(data)
    return (_API_LAYOUT if "gang" in map(header_key, table.header) else _LAYOUT).parse(table)


def _stated_total(data: bytes) -> Listing:
    return Listing(total=int(read_json(decode(data))["total"]))


SOURCE = Source(
    name="ransomfeed",
    title="Ransomfeed",
    kind="claim",
    licence="None named; its feeds are free to all, commercial use included",
    credit="Ransomfeed (https://ransomfeed.it)",
    reliability="C",
    copies=("ransomwatch",),
    fresh_days=3,
    endpoint=Endpoint(
        latest="https://api.ransomfeed.it/offset/500",
        whole_list=False,
        # The API gives no more than this. The rest is only in an export that is closed to programs.
        history="https://api.ransomfeed.it/offset/1000",
        index=Index("https://api.ransomfeed.it/stats", _stated_total, refresh_hours=24),
        save_by_hand="https://www.ransomfeed.it/export-data.php",
        hosts=("api.ransomfeed.it",),
        seconds_between_requests=12,
    ),
    parse=parse,
)
