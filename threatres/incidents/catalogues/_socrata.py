"""A table on a Socrata open data portal."""

import re

from threatres.sources.declaration import Endpoint
from threatres.tables.unpack import decode, read_json

PAGE_SIZE = 5000


def socrata(host: str, dataset: str) -> Endpoint:
    # Without an order, pages can repeat and skip rows.
    latest = f"https://{host}/resource/{dataset}.json?$order=:id&$limit={PAGE_SIZE}&$offset=0"
    return Endpoint(
        latest=latest,
        next_page=_next_page,
        hosts=(host,),
        refresh_hours=6,
        save_by_hand=f"the CSV export of https://{host}/d/{dataset}",
    )


def _next_page(url: str, data: bytes) -> str | None:
    if len(read_json(decode(data))) < PAGE_SIZE:
        return None
    return re.sub(r"(?<=\$offset=)\d+", lambda offset: str(int(offset[0]) + PAGE_SIZE), url)
