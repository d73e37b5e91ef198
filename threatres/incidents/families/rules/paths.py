"""How far a family reaches."""

from threatres.incidents.families.model import Member
from threatres.organisations.model.ties import IndexedTie, Relation, SourcedTie

_MOST_TIES = 3
_MOST_OWNERSHIP_TIES = 2
# Under a larger parent, such as a government, its other members have little to do with one another.
_MOST_SIBLINGS = 30
_UP = (Relation.PARENT, Relation.BRAND_OWNER)
_DOWN = (Relation.SUBSIDIARY, Relation.BRAND)

Path = tuple[SourcedTie, ...]


def next_ties(path: Path, member: Member) -> list[SourcedTie]:
    """The ties to follow from the member at the end of `path`."""
    relations = [stated.tie.relation for stated in path]
    # A brand is often a common word, so no tie is followed from one but the first.
    if len(path) == _MOST_TIES or Relation.BRAND in relations or any(_is_past_ownership(stated.tie) for stated in path):
        return []
    barred = {Relation.BRAND_OWNER} if path else set()
    if sum(relation in (*_UP, *_DOWN) for relation in relations) == _MOST_OWNERSHIP_TIES:
        barred.update(_UP, _DOWN)
    if any(relation in _DOWN for relation in relations):
        # The other owners of a joint venture are no family.
        barred.update(_UP)
    if any(relation in _UP for relation in relations) and _members_below(member) > _MOST_SIBLINGS:
        barred.update(_DOWN)
    if Relation.FORMER_NAME in relations:
        # Whoever else once had the name is someone else.
        barred.add(Relation.LATER_NAME)
    return [
        stated
        for stated in member.ties
        if stated.tie.relation not in barred
        and not (path and _is_past_ownership(stated.tie))
        and not is_reused_name(stated, Relation.LATER_NAME, member)
    ]


def is_reused_name(stated: SourcedTie, relation: Relation, bearer: Member) -> bool:
    """Whether a tie of this relation is to a former name which, in the same list, another organisation bears now."""
    by_name_only = not (stated.tie.left.record_id and stated.tie.right.record_id)
    others = (stored for stored in bearer.listings if stored.record_id != stated.stated_in)
    return stated.tie.relation is relation and by_name_only and any(stored.source == stated.source for stored in others)


def _is_past_ownership(tie: IndexedTie) -> bool:
    return bool(tie.until) and tie.relation in (*_UP, *_DOWN)


def _members_below(member: Member) -> int:
    return len({stated.tie.right.key for stated in member.ties if stated.tie.relation in _DOWN})
