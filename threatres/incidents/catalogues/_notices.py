"""What the US states' lists of breach notices share."""

from typing import Any

from threatres.sources.declaration import Source

# These lists have no row id, and one filer can report several breaches on one day.
KEY = ("name", "reported", "occurred")


def state_notices(
    name: str, title: str, licence: str = "None stated; a state's public record", **declared: Any
) -> Source:
    return Source(name=name, title=title, kind="notice", reliability="A", licence=licence, credit=title, **declared)
