"""Open Library: authors, works and editions, as API replies or as lines of its dumps."""

import re
from typing import Any

from threatres.library.model.entity_types import PERSON, WORK
from threatres.library.settings import LibrarySettings
from threatres.library.sources.records import non_empty, type_checked
from threatres.library.text.person_names import natural_name
from threatres.library.text.work_keys import isbn13, year_of
from threatres.model.errors import BadPayload
from threatres.model.groups import LIBRARY
from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Record, Rejected
from threatres.settings import Settings
from threatres.sources.declaration import Endpoint, Source
from threatres.tables.unpack import decode, read_json, unpack

# `library add` recognises these files by this pattern.
SIGNATURE = re.compile(rb'^/type/\w+\t/\w+/OL\d|^\s*\{.*"key": ?"/(?:authors|works|books)/OL\d', re.DOTALL)
# A line of a dump has the type, key, revision and date before its JSON.
_DUMP_COLUMNS_BEFORE_JSON = 4
_MAX_SUBJECTS = 20


def _parse(data: bytes) -> Parsed:
    text = decode(unpack(data)).strip()
    if text.startswith("/type/"):
        items: list[Any] = [
            line.split("\t", _DUMP_COLUMNS_BEFORE_JSON)[-1] for line in text.split("\n") if line.strip()
        ]
    else:
        reply = read_json(text)
        items = reply.get("entries", [reply])
    parsed = Parsed()
    for position, item in enumerate(items, 1):
        try:
            parsed.records += map(type_checked, _records(read_json(item) if isinstance(item, str) else item))
        except (BadPayload, LookupError, TypeError, AttributeError) as fault:
            parsed.rejected.append(
                Rejected(position, f"not an Open Library record: {fault}", str(item)[:MAX_EXCERPT_LENGTH])
            )
    return parsed


def _records(item: dict[str, Any]) -> list[Record]:
    key = _id(item)
    if item["type"]["key"] == "/type/author":
        names = [item.get("name") or item["personal_name"], *item.get("alternate_names", ())]
        name, *aliases = dict.fromkeys(map(natural_name, names))
        ids = item.get("remote_ids", {})
        fields = non_empty(
            name=name,
            aliases=aliases,
            born=year_of(item.get("birth_date", "")),
            died=year_of(item.get("death_date", "")),
            openlibrary_id=key,
            wikidata_id=ids.get("wikidata"),
            viaf_id=ids.get("viaf"),
            not_a_person=item.get("entity_type") in ("org", "event"),
        )
        return [Record(key, fields, PERSON)]
    if item["type"]["key"] not in ("/type/work", "/type/edition"):
        return []
    authors = [entry.get("author", entry) for entry in item.get("authors", ()) if "author" in entry or "key" in entry]
    fields = non_empty(
        title=item["title"],
        isbn=sorted(set(filter(None, map(isbn13, [*item.get("isbn_13", ()), *item.get("isbn_10", ())])))),
        # Anyone can edit Open Library, so these are only proposed, and are kept apart from `authors`.
        listed_authors=list(map(_id, authors)),
        year=year_of(item.get("publish_date") or item.get("first_publish_date", "")),
        publisher=next(iter(item.get("publishers", ())), ""),
        subjects=[subject for subject in item.get("subjects", ()) if isinstance(subject, str)][:_MAX_SUBJECTS],
        openlibrary_id=key,
    )
    return [Record(key, fields, WORK)]


def _id(item: dict[str, str] | str) -> str:
    return (item if isinstance(item, str) else item["key"]).rpartition("/")[2]


def _urls(settings: Settings) -> list[str]:
    folders = {"A": "authors", "W": "works", "M": "books"}
    wanted = settings.section(LibrarySettings).openlibrary
    return [f"https://openlibrary.org/{folders[key[-1]]}/{key}.json" for key in wanted]


SOURCE = Source(
    name="openlibrary",
    title="Open Library",
    kind="reference",
    licence="The Internet Archive asserts no new rights over Open Library's data",
    credit="Open Library (https://openlibrary.org)",
    reliability="C",
    group=LIBRARY,
    parse=_parse,
    enabled=False,
    endpoint=Endpoint(latest="", more=_urls, hosts=("openlibrary.org",), refresh_hours=30 * 24),
)
