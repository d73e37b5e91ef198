"""ransomware.live. Off by default: its terms forbid republishing, and commercial use needs written approval."""

from datetime import date

from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout

SOURCE = Source(
    name="ransomware_live",
    title="Ransomware.live",
    kind="claim",
    licence="Ransomware.live terms: no republishing; commercial use needs written approval",
    credit="Ransomware.live (https://www.ransomware.live)",
    reliability="B",
    enabled=False,
    redistributable=False,
    copies=("ransomwatch",),
    fresh_days=3,
    endpoint=Endpoint(
        latest="https://api.ransomware.live/v2/recentvictims",
        whole_list=False,
        history="https://data.ransomware.live/posts.json",
        month=lambda first: f"https://api.ransomware.live/v2/victims/{first:%Y/%m}",
        first_month=date(2020, 1, 1),
        missing_is_empty=True,
        hosts=("api.ransomware.live", "data.ransomware.live"),
        seconds_between_requests=60,
    ),
    parse=Layout(
        # Each pair is the name in API v2, then the name in v1 and in the full download.
        columns={
            "name": ("victim", "post_title"),
            "actor": ("group", "group_name"),
            "reported": "discovered",
            # The post's own date or an estimate: the nearest that this source has to a breach date.
            "occurred": ("attackdate", "published"),
            "domain": ("domain", "website"),
            "country": "country",
            "sector": "activity",
            "description": "description",
            "leak_address": ("claim_url", "post_url"),
        },
        key=("name", "actor", "reported"),
        ignored=(
            *("url", "screenshot", "duplicates", "extrainfos", "infostealer", "press"),
            *("updates", "modifications", "data_size", "ransom"),
        ),
    ),
)
