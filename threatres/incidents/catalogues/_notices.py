"""What the US states' lists of breach notices share."""

from typing import Any

from threatres.sources.declaration import Source

# These lists have no row id, and one filer can report several breaches on one day.
KEY = ("name", "reported", "occurred")


def state_notices(name: str, title: str, **declared: Any) -> Source:
    terms: dict[str, Any] = {"licence": "None stated; a state's public record", "credit": title}
    return Source(name=name, title=title, kind="notice", reliability="A", **terms | declared)
