"""What the US states' lists of breach notices share."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from threatres.model.records import Fields
from threatres.sources.declaration import Endpoint, Source

# These lists have no row id, and one filer can report several breaches on one day.
KEY = ("name", "reported", "occurred")


def state_notices(
    name: str, title: str, licence: str = "None stated; a state's public record", **declared: Any
) -> Source:
    return Source(name=name, title=title, kind="notice", reliability="A", licence=licence, credit=title, **declared)


def table_page(url: str) -> Endpoint:
    """A page that shows the whole list."""
    return Endpoint(latest=url, hosts=(urlsplit(url).netloc,), refresh_hours=24, save_by_hand=f"the page {url}")


def list_flagged_data(fields: Fields, flags: Mapping[str, str]) -> None:
    """Turn the columns that say yes or no, each about one type of data, into `data_types`."""
    if breached := [data for flag, data in flags.items() if fields.pop(flag, "").lower() in ("yes", "true", "1")]:
        fields["data_types"] = breached
