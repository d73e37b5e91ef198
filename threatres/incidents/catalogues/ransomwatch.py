"""ransomwatch: titles scraped from leak sites. The original stopped in June 2025, and this fork continues it."""

from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout

SOURCE = Source(
    name="ransomwatch",
    title="ransomwatch",
    kind="claim",
    licence="Unlicense",
    credit="ransomwatch by joshhighet, continued by GavinEke (github.com/joshhighet/ransomwatch)",
    reliability="C",
    fresh_days=14,
    endpoint=Endpoint(
        latest="https://raw.githubusercontent.com/GavinEke/OGransomwatch/main/posts.json",
        hosts=("raw.githubusercontent.com",),
    ),
    parse=Layout(
        columns={"name": "post_title", "actor": "group_name", "reported": "discovered"},
        key=("name", "actor", "reported"),
    ),
)
