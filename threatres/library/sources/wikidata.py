"""Wikidata items, in the shape of Special:EntityData, of the dumps or of the REST API."""

import re
from typing import Any

from threatres.library.model.entity_types import PERSON, PLACE
from threatres.library.settings import LibrarySettings
from threatres.library.sources.records import non_empty, type_checked
from threatres.model.errors import BadPayload
from threatres.model.groups import LIBRARY
from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Record, Rejected
from threatres.settings import Settings
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

# `library add` recognises these files by this pattern.
SIGNATURE = re.compile(rb'^\s*[{\[](?=.*"type": ?"item")(?=.*"labels": ?\{)', re.DOTALL)

_HUMAN = "Q5"
_INSTANCE_OF, _COORDINATES, _BORN, _DIED, _OPEN_LIBRARY, _VIAF = "P31", "P625", "P569", "P570", "P648", "P214"
# Wikidata's code for a date that is exact to the year.
_YEAR_PRECISION = 9
# `mul` holds a name that is the same in many languages.
_LANGUAGES = ("en", "mul")


def _parse(data: bytes) -> Parsed:
    reply = read_json(decode(unpack(data)))
    items = reply if isinstance(reply, list) else reply["entities"].values() if "entities" in reply else [reply]
    parsed = Parsed()
    for position, item in enumerate(items, 1):
        try:
            parsed.records.append(type_checked(_record(item)))
        except (BadPayload, LookupError, TypeError, AttributeError) as fault:
            parsed.rejected.append(Rejected(position, f"not a Wikidata item: {fault}", str(item)[:MAX_EXCERPT_LENGTH]))
    return parsed


def _record(item: dict[str, Any]) -> Record:
    labels, aliases, descriptions = (item.get(part) or {} for part in ("labels", "aliases", "descriptions"))
    names = [labels[code] for code in _LANGUAGES if code in labels] or list(labels.values())[:1]
    if not names:
        raise BadPayload("it has no label")
    names += [alias for code in _LANGUAGES for alias in aliases.get(code, ())]
    name, *others = dict.fromkeys(map(_text, names))
    fields = non_empty(name=name, aliases=others, description=_text(descriptions.get("en", "")), wikidata_id=item["id"])
    if _HUMAN in [kind["id"] if isinstance(kind, dict) else kind for kind in _values(item, _INSTANCE_OF)]:
        fields |= non_empty(
            born=_year(_values(item, _BORN)),
            died=_year(_values(item, _DIED)),
            openlibrary_id=next(iter(_values(item, _OPEN_LIBRARY)), ""),
            viaf_id=next(iter(_values(item, _VIAF)), ""),
        )
    elif _values(item, _COORDINATES):
        return Record(item["id"], fields, PLACE)
    else:
        fields["not_a_person"] = True
    return Record(item["id"], fields, PERSON)


def _text(term: str | dict[str, str]) -> str:
    return term if isinstance(term, str) else term["value"]


def _values(item: dict[str, Any], code: str) -> list[Any]:
    """The values of one property, preferred ones first."""
    statements = (item.get("claims") or item.get("statements") or {}).get(code, ())
    values = (
        statement["mainsnak"].get("datavalue", {}).get("value")
        if "mainsnak" in statement
        else statement["value"].get("content")
        for statement in sorted(statements, key=lambda statement: statement.get("rank") != "preferred")
        if statement.get("rank") != "deprecated"
    )
    return list(filter(None, values))


def _year(times: list[dict[str, Any]]) -> int | None:
    exact = (time["time"] for time in times if time["precision"] >= _YEAR_PRECISION)
    return next((int(time[: time.index("-", 1)]) for time in exact), None)


def _urls(settings: Settings) -> list[str]:
    wanted = settings.section(LibrarySettings).wikidata
    return [f"https://www.wikidata.org/wiki/Special:EntityData/{item}.json" for item in wanted]


SOURCE = Source(
    name="wikidata",
    title="Wikidata",
    kind="reference",
    licence="CC0",
    credit="Wikidata (https://www.wikidata.org)",
    reliability="B",
    group=LIBRARY,
    parse=_parse,
    enabled=False,
    endpoint=Endpoint(latest="", more=_urls, hosts=("www.wikidata.org",), refresh_hours=30 * 24),
)
