"""Cyberwatch: attacks reported in the press, independent of leak sites."""

from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout

SOURCE = Source(
    name="cyberwatch",
    title="Cyberwatch",
    kind="press",
    licence="None stated",
    credit="Cyberwatch by Casualtek (github.com/Casualtek/Cyberwatch)",
    reliability="B",
    redistributable=False,
    fresh_days=21,
    key_fields=("occurred", "domain"),
    endpoint=Endpoint(
        latest="https://raw.githubusercontent.com/Casualtek/Cyberwatch/main/cyberattacks.json",
        hosts=("raw.githubusercontent.com",),
        refresh_hours=6,
    ),
    parse=Layout(
        columns={
            "name": "victim",
            "domain": "domain",
            "country": "country",
            "occurred": "date",
            "reported": "added",
            "description": "summary",
            "reference": "url",
        },
        key=("name", "occurred"),
        ignored=("title",),
    ),
)
