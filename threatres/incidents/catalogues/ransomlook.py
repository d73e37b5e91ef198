"""RansomLook. Its group and post routes embed criminal pages, so only the lists are requested."""

from datetime import date

from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout

SOURCE = Source(
    name="ransomlook",
    title="RansomLook",
    kind="claim",
    licence="CC BY 4.0",
    credit="RansomLook (https://www.ransomlook.io)",
    reliability="C",
    fresh_days=3,
    endpoint=Endpoint(
        latest="https://www.ransomlook.io/api/recent",
        whole_list=False,
        # The month is matched as a text prefix, so it must be zero-padded.
        month=lambda first: f"https://www.ransomlook.io/api/posts/{first:%Y/%m}",
        first_month=date(2020, 1, 1),
        hosts=("www.ransomlook.io",),
    ),
    parse=Layout(
        columns={
            "name": "post_title",
            "actor": "group_name",
            "reported": "discovered",
            "description": "description",
            "leak_address": "link",
        },
        key=("name", "actor"),
        ignored=("magnet", "screen", "private", "misp_uuid"),
    ),
)
