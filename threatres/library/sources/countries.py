"""The countries of ISO 3166, so that documents have places to mention. The list is loaded with the first document."""

from pathlib import Path

from threatres.library.model import PLACE
from threatres.library.sources.records import filled
from threatres.model.groups import LIBRARY
from threatres.model.records import Parsed, Record
from threatres.normalize.vocabulary import spellings
from threatres.sources.declaration import Source
from threatres.tables.unpack import decode, read_json


def installed_list() -> Path:
    import pycountry

    return Path(pycountry.DATABASE_DIR) / "iso3166-1.json"


def _parse(data: bytes) -> Parsed:
    parsed = Parsed()
    for country in read_json(decode(data))["3166-1"]:
        code = country["alpha_2"]
        everyday = [name.title() for name, its in spellings("countries").items() if its == code and len(name) > 4]
        stated = [country[field] for field in ("common_name", "name", "official_name") if field in country]
        name, *aliases = dict.fromkeys([*stated, *everyday])
        parsed.records.append(Record(code, filled(name=name, aliases=aliases, country=code), PLACE))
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
