"""IPsum: addresses, each with the number of blocklists that it is on. These records do not count as sightings."""

import re

from threatres.infrastructure.model.addresses import address_key
from threatres.infrastructure.model.entity_types import ADDRESS
from threatres.infrastructure.sources.common import header_date, keyed_record, reject
from threatres.model.groups import INFRASTRUCTURE
from threatres.model.records import Parsed
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, unpack

_ROW = re.compile(r"(\S+)\s+(\d{1,4})")
_HEADER_CHARACTERS = 1000


def parse(data: bytes) -> Parsed:
    text = decode(unpack(data))
    updated = re.search(r"^# Last update: (.+)", text[:_HEADER_CHARACTERS], re.MULTILINE)
    parsed = Parsed(as_of=header_date(updated[1]) if updated else None)
    for position, line in enumerate(map(str.strip, text.splitlines()), 1):
        if (row := _ROW.fullmatch(line)) and (key := address_key(row[1])):
            parsed.records.append(keyed_record(ADDRESS, key, blocklists=int(row[2])))
        elif line and not line.startswith("#"):
            reject(parsed, position, "not an address followed by a count", line)
    return parsed


SOURCE = Source(
    name="ipsum",
    title="IPsum",
    kind="reference",
    group=INFRASTRUCTURE,
    licence="The Unlicense",
    credit="IPsum (https://github.com/stamparm/ipsum)",
    reliability="C",
    enabled=False,
    endpoint=Endpoint(
        latest="https://raw.githubusercontent.com/stamparm/ipsum/master/ipsum.txt",
        hosts=("raw.githubusercontent.com",),
        refresh_hours=24,
    ),
    parse=parse,
)
