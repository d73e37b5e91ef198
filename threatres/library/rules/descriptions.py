"""How the library's entities are shown: the title, the golden values and the marking."""

from collections.abc import Mapping, Sequence
from typing import Any

from threatres.library.model import AUTHORITY_IDS
from threatres.library.text.person_names import person_name
from threatres.model.entities import Description
from threatres.model.groups import LIBRARY
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.consolidation import Fact, Policy, consolidate, lowest, most_trusted, union

_TITLE_ORDER = ("the document", None, "title page", "file name")
_WORK_POLICIES: dict[str, Policy] = {
    **dict.fromkeys(("title", "authors_from", "document_type", "language", "publisher"), most_trusted),
    **dict.fromkeys(("pages", "words", "openlibrary_id"), most_trusted),
    **dict.fromkeys(("isbn", "file", "subjects"), union),
    "year": lowest,
}
_NAME_POLICIES: dict[str, Policy] = {
    **dict.fromkeys(("name", "born", "died", "description", "country", *AUTHORITY_IDS), most_trusted),
    "aliases": union,
}


def describe_work(
    records: Sequence[Observation], authors: Sequence[str], decided_title: str, markings: Mapping[str, Tlp]
) -> Description:
    """`authors` are the credited names, in order."""

    def credited(facts: list[Fact]) -> list[Fact]:
        stated = dict(reversed(facts))
        return [(name, stated[name]) for name in authors if name in stated]

    def trust(one: Observation) -> tuple[Any, ...]:
        origin = one.fields.get("title_from")
        rank = _TITLE_ORDER.index(origin) if origin in _TITLE_ORDER else 0
        return one.source != LIBRARY, rank, -len(one.fields.get("title", ""))

    stated = any(name in one.fields.get("authors", ()) for one in records for name in authors)
    policies = _WORK_POLICIES | ({"authors": credited} if stated else {})
    golden, provenance = consolidate(sorted(records, key=trust), policies)
    untitled = f"ISBN {golden['isbn'][0]}" if "isbn" in golden else f"Untitled {golden.get('document_type', 'work')}"
    return _described(decided_title or golden.get("title", untitled), records, markings, golden, provenance)


def describe_name(records: Sequence[Observation], markings: Mapping[str, Tlp]) -> Description:
    """A person, a place or a concept. A person is shown under the fullest name that their own works give."""

    def fullness(fields: Fields) -> tuple[Any, ...]:
        name = fields["name"]
        spelt_out, *rest = person_name(name).fullness
        return bool(spelt_out) and "work_key" in fields, spelt_out, *rest, not name.isascii(), len(name)

    people = any("work_key" in one.fields for one in records)
    ordered = sorted(records, key=lambda one: fullness(one.fields), reverse=True) if people else records
    golden, provenance = consolidate(ordered, _NAME_POLICIES)
    return _described(golden["name"], records, markings, golden, provenance)


def _described(
    title: str, records: Sequence[Observation], markings: Mapping[str, Tlp], golden: Fields, provenance: Fields
) -> Description:
    def marking(one: Observation) -> Tlp:
        of_source, own = markings[one.source], one.fields.get("tlp")
        own = Tlp(own) if own in TLP_RANK else of_source
        # AMBER is only what an unmarked document gets. A source that was set higher holds for all of them.
        return own if of_source is Tlp.AMBER else strictest([own, of_source])

    tlp = strictest(map(marking, records))
    return Description(title, sorted({one.source for one in records}), tlp, golden, provenance)
