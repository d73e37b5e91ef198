"""The countries of ISO 3166, as places that documents can mention. The first `library add` loads them."""

from pathlib import Path

from threatres.library.model.entity_types import PLACE
from threatres.library.sources.records import non_empty
from threatres.model.groups import LIBRARY
from threatres.model.records import Parsed, Record
from threatres.normalize.vocabulary import spellings
from threatres.sources.declaration import Source
from threatres.tables.unpack import decode, read_json

# Shorter spellings are abbreviations, such as `uk`, which would be wrong in title case.
_MIN_NAME_LENGTH = 5


def installed_list() -> Path:
    import pycountry

    return Path(pycountry.DATABASE_DIR) / "iso3166-1.json"


def _parse(data: bytes) -> Parsed:
    parsed = Parsed()
    for country in read_json(decode(data))["3166-1"]:
        code = country["alpha_2"]
        everyday = [
            spelling.title()
            for spelling, spelling_code in spellings("countries").items()
            if spelling_code == code and len(spelling) >= _MIN_NAME_LENGTH
        ]
        stated = [country[field] for field in ("common_name", "name", "official_name") if field in country]
        name, *aliases = dict.fromkeys([*stated, *everyday])
        parsed.records.append(Record(code, non_empty(name=name, aliases=aliases, country=code), PLACE))
    return parsed


SOURCE = Source(
    name="countries",
    title="ISO 3166 countries",
    kind="reference",
    licence="LGPL 2.1",
    credit="Debian's iso-codes, as shipped with pycountry",
    reliability="A",
    group=LIBRARY,
    parse=_parse,
)
