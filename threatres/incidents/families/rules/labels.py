"""Words what a relative is to an organisation, and who says so."""

from threatres.incidents.families.rules.paths import Path
from threatres.organisations.model.listings import StoredListing
from threatres.organisations.model.ties import IndexedTie, Relation

# What the right end of a tie is: to the organisation itself, and to another that is named next.
_WORDS = {
    Relation.PARENT: ("its parent", "the parent of"),
    Relation.SUBSIDIARY: ("its subsidiary", "a subsidiary of"),
    Relation.BRAND: ("its brand or business", "a brand or business of"),
    Relation.BRAND_OWNER: ("its owner or operator", "the owner or operator of"),
    Relation.FORMER_NAME: ("its former name", "a former name of"),
    Relation.LATER_NAME: ("its later name", "a later name of"),
}


def path_label(path: Path) -> str:
    """Such as `a subsidiary of Norvale, its parent since 2016, according to Wikidata organisations`."""
    first, *further = (stated.tie for stated in path)
    steps = [f"{_WORDS[first.relation][0]}{_period(first)}"]
    steps += (f"{_WORDS[tie.relation][1]} {tie.left.name}{_period(tie)}" for tie in further)
    sources = " and ".join(dict.fromkeys(stated.source_title for stated in path))
    return f"{', '.join(reversed(steps))}, according to {sources}"


def same_organisation_label(stored: StoredListing) -> str:
    return f"the same organisation, listed as {stored.listing.name} in {stored.source_title}"


def _period(tie: IndexedTie) -> str:
    """The dates of a rename are those of the former name. Its start is often only the start of the list."""
    if tie.relation is Relation.LATER_NAME:
        return tie.until and f" since {tie.until}"
    if tie.relation is Relation.FORMER_NAME or not tie.since:
        return tie.until and f" until {tie.until}"
    return f" from {tie.since} to {tie.until}" if tie.until else f" since {tie.since}"
