"""Wikidata's organisations that have a web site, and a parent, a subsidiary, a stock listing or an SEC number.

The queries are the same for every installation. They ask for pages of all such items, and never for a name.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from threatres.model.errors import BadPayload
from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Rejected
from threatres.normalize.places import country_code
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.sources.common import reference_list, weekly
from threatres.sources.json_values import json_objects, read_document, text

ITEMS_PER_PAGE = 2000
# One row for each value, since asking for several properties in one row multiplies their values. Ties are read from
# whole statements, because `wdt:` drops their dates. Owned by (P127) is left out: it includes mere shareholders.
_QUERY = """SELECT ?item ?field ?value ?other ?since ?until WHERE {
  { SELECT DISTINCT ?item WHERE {
      { ?item wdt:P749 [] } UNION { ?item wdt:P355 [] } UNION { ?item wdt:P414 [] } UNION { ?item wdt:P5531 [] }
      ?item wdt:P856 [] .
      FILTER(STRENDS(STR(?item), "%(digit)d"))
    } ORDER BY ?item LIMIT %(limit)d OFFSET %(offset)d }
  { ?item rdfs:label ?value . FILTER(LANG(?value) IN ("en", "mul")) BIND("name" AS ?field) }
  UNION { ?item skos:altLabel ?value . FILTER(LANG(?value) IN ("en", "mul")) BIND("alias" AS ?field) }
  UNION { ?item wdt:P856 ?value . BIND("website" AS ?field) }
  UNION { ?item wdt:P17/wdt:P297 ?value . BIND("country" AS ?field) }
  UNION { ?item wdt:P452/rdfs:label ?value . FILTER(LANG(?value) = "en") BIND("industry" AS ?field) }
  UNION {
    { ?item p:P749 ?statement . ?statement ps:P749 ?other . BIND("parent" AS ?field) }
    UNION { ?item p:P355 ?statement . ?statement ps:P355 ?other . BIND("subsidiary" AS ?field) }
    ?other rdfs:label ?value . FILTER(LANG(?value) IN ("en", "mul"))
    FILTER NOT EXISTS { ?statement wikibase:rank wikibase:DeprecatedRank }
    OPTIONAL { ?statement pq:P580 ?since } OPTIONAL { ?statement pq:P582 ?until }
  }
  UNION {
    ?item p:P1448 ?statement . ?statement ps:P1448 ?value .
    FILTER NOT EXISTS { ?statement wikibase:rank wikibase:DeprecatedRank }
    OPTIONAL { ?statement pq:P580 ?since } OPTIONAL { ?statement pq:P582 ?until }
    BIND("official_name" AS ?field)
  }
}"""
_OFFSET = re.compile(r"(?<=OFFSET )\d+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ALL_DIGITS = range(10)


class _Value(NamedTuple):
    """One row of a reply. Items are given by their Q-number."""

    item: str
    field: str
    value: str
    other: str
    since: str
    until: str


def _values_by_item(data: bytes) -> dict[str, list[_Value]]:
    match read_document(data):
        case {"head": {"vars": list(variables)}, "results": {"bindings": list(rows)}}:
            if missing := [name for name in _Value._fields if name not in variables]:
                raise BadPayload(f"the reply to another query: it has no variable ?{missing[0]}")
        case _:
            raise BadPayload("not a reply from Wikidata's query service: it has no 'results'")
    by_item: dict[str, list[_Value]] = {}
    for value in map(_read_value, json_objects(rows)):
        by_item.setdefault(value.item, []).append(value)
    return by_item


def _read_value(row: Mapping[str, object]) -> _Value:
    """A variable that is not bound has no key at all."""
    terms = (row.get(name) for name in _Value._fields)
    item, field, value, other, since, until = (
        text(term.get("value")) if isinstance(term, dict) else "" for term in terms
    )
    return _Value(item.rpartition("/")[2], field, value, other.rpartition("/")[2], _date(since), _date(until))


def _date(timestamp: str) -> str:
    """Wikidata writes a bare year as its first of January, and an unknown date as an address."""
    day = _DAY.match(timestamp)
    return day[0].removesuffix("-01-01") if day else ""


def _parse(data: bytes) -> Parsed:
    parsed = Parsed()
    for position, (item, values) in enumerate(_values_by_item(data).items(), 1):
        # Many items have no name in English. That is usual, so they are left out and not quarantined.
        if listing := _listing(values):
            try:
                parsed.records.append(listing.as_record(item))
            except ValueError as error:
                parsed.rejected.append(Rejected(position, str(error), f"{item} {listing.name}"[:MAX_EXCERPT_LENGTH]))
    return parsed


def _listing(values: Sequence[_Value]) -> Listing | None:
    def stated(field: str) -> list[str]:
        return sorted({row.value for row in values if row.field == field and row.value and not row.until})

    names = list(dict.fromkeys([*stated("name"), *stated("official_name")]))
    if not names:
        return None
    relations = {"parent": Relation.PARENT, "subsidiary": Relation.SUBSIDIARY, "official_name": Relation.FORMER_NAME}
    ties = [
        StatedTie(relations[row.field], row.value, row.other, row.since, row.until)
        for row in values
        if row.field in relations and (row.other or row.until)
    ]
    countries = stated("country")
    return Listing(
        names[0],
        aliases=sorted({*names[1:], *stated("alias")} - {names[0]}),
        websites=stated("website"),
        country=country_code(countries[0]) if len(countries) == 1 else "",
        sector=", ".join(stated("industry")),
        ties=ties,
    )


def _address(query: str) -> str:
    return f"https://query.wikidata.org/sparql?{urlencode({'format': 'json', 'query': query})}"


def _first_pages() -> list[str]:
    """Items are split by the last digit of their number, so that a failure costs only a tenth of the pages."""
    queries = (_QUERY % {"digit": digit, "limit": ITEMS_PER_PAGE, "offset": 0} for digit in _ALL_DIGITS)
    return [_address(" ".join(query.split())) for query in queries]


def _next_page(address: str, data: bytes) -> str | None:
    if len(_values_by_item(data)) < ITEMS_PER_PAGE:
        return None
    (query,) = parse_qs(urlsplit(address).query)["query"]
    return _address(_OFFSET.sub(lambda offset: str(int(offset[0]) + ITEMS_PER_PAGE), query))


SOURCE = reference_list(
    name="wikidata_organisations",
    title="Wikidata organisations",
    licence="CC0",
    credit="Wikidata (https://www.wikidata.org)",
    reliability="B",
    enabled=False,
    endpoint=weekly(
        "",
        more=lambda _: _first_pages(),
        hosts=("query.wikidata.org",),
        seconds_between_requests=5,
        needs_contact=True,
        next_page=_next_page,
    ),
    parse=_parse,
)
