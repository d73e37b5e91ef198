"""Chooses the title, golden values and TLP of each of the library's entities."""

from collections.abc import Mapping, Sequence

from threatres.library.model.entity_types import AUTHORITY_IDS
from threatres.library.text.person_names import Fullness, person_name
from threatres.model.entities import Description
from threatres.model.groups import LIBRARY
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.records import Fields, Observation
from threatres.resolution.rules.consolidation import Fact, Policy, consolidate, lowest, most_trusted, union

# Where a title came from, most trusted first. A catalogue row states no origin.
_TITLE_ORIGINS = ("the document", None, "title page", "file name")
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
    records: Sequence[Observation], authors: Sequence[str], decided_title: str | None, markings: Mapping[str, Tlp]
) -> Description:
    """`authors` are the credited names, in order. `markings` gives each source's TLP."""

    def credited(facts: list[Fact]) -> list[Fact]:
        stated = dict(reversed(facts))
        return [(name, stated[name]) for name in authors if name in stated]

    def trust_order(record: Observation) -> tuple[bool, int, int]:
        origin = record.fields.get("title_from")
        rank = _TITLE_ORIGINS.index(origin) if origin in _TITLE_ORIGINS else 0
        return record.source != LIBRARY, rank, -len(record.fields.get("title", ""))

    states_an_author = any(name in record.fields.get("authors", ()) for record in records for name in authors)
    policies = _WORK_POLICIES | ({"authors": credited} if states_an_author else {})
    golden, provenance = consolidate(sorted(records, key=trust_order), policies)
    untitled = f"ISBN {golden['isbn'][0]}" if "isbn" in golden else f"Untitled {golden.get('document_type', 'work')}"
    return _description(decided_title or golden.get("title", untitled), records, markings, golden, provenance)


def describe_name(records: Sequence[Observation], markings: Mapping[str, Tlp]) -> Description:
    """A person, a place or a concept. A person is shown under the fullest name that their own works give."""

    def preference(record: Observation) -> tuple[bool, Fullness, bool, int]:
        name = record.fields["name"]
        form = person_name(name)
        return form.has_spelt_out_name and "work_key" in record.fields, form.fullness, not name.isascii(), len(name)

    is_author = any("work_key" in record.fields for record in records)
    ordered = sorted(records, key=preference, reverse=True) if is_author else records
    golden, provenance = consolidate(ordered, _NAME_POLICIES)
    return _description(golden["name"], records, markings, golden, provenance)


def _description(
    title: str, records: Sequence[Observation], markings: Mapping[str, Tlp], golden: Fields, provenance: Fields
) -> Description:
    def marking(record: Observation) -> Tlp:
        of_source, own = markings[record.source], record.fields.get("tlp")
        own = Tlp(own) if own in TLP_RANK else of_source
        # A source's AMBER is a default, which a document's own TLP overrides. Any other level is a minimum.
        return own if of_source is Tlp.AMBER else strictest([own, of_source])

    tlp = strictest(map(marking, records))
    return Description(title, sorted({record.source for record in records}), tlp, golden, provenance)
