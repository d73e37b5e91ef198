"""The rule that joins a name to a longer form of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import (
    FIRM,
    NEAR,
    NEVER,
    STRONG,
    EvidenceLevel,
    listed_side_by_side,
)
from threatres.incidents.rules.victims import candidates
from threatres.incidents.rules.victims.candidates import (
    Overlap,
    OverlappingKeys,
)
from threatres.incidents.rules.victims.comparing import (
    added_words,
    likeness_of,
    local_circumstances,
    lost_words,
    split_at,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_words import (
    DISTINGUISHING_ENDINGS,
    PUBLIC_BODIES,
    marks_another_body,
)
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    VictimOutcome,
    WeighedLikeness,
)
from threatres.incidents.rules.victims.weights import DISTINCTIVE, SPECIFIC, is_rare, name_weight
from threatres.normalize.names import (
    SMALL_WORDS,
    is_generic,
    is_headline,
)
from threatres.normalize.vocabulary import spellings, words

_BLAND_WORDS = words("bland_words")
_FEW_ADDED_WORDS = 2
# Longer names that differ only in this many last letters are spellings of one name.
_ENDING_LENGTH = 3


def _longer_name(index: VictimIndex, pair: OverlappingKeys) -> Iterable[NameLikeness]:
    return _words_inserted(index, pair) if pair.overlap is Overlap.RARE_WORD else _words_attached(index, pair)


def _words_inserted(index: VictimIndex, pair: OverlappingKeys) -> Iterator[NameLikeness]:
    """`Norvale Clinic` and `Norvale Memorial Clinic`."""
    short, long = index.cores[pair.short], index.cores[pair.long]
    if len(short) > 1 and not pair.long.startswith(pair.short) and not lost_words(short, long):
        added = added_words(short, long)
        if added and not marks_another_body(added):
            needs = NEAR if len(added) <= _FEW_ADDED_WORDS and PUBLIC_BODIES.isdisjoint(added) else FIRM
            yield likeness_of(index, (pair.short, pair.long), needs)._replace(scattered=True)


def _words_attached(index: VictimIndex, pair: OverlappingKeys) -> Iterator[NameLikeness]:
    """`Norvale` and `Norvale Freight`, or `Norvale Freight` and `Coastal Norvale Freight`."""
    if not (parts := _shared_and_added(index, pair)):
        return
    shared, added = parts[0], [word for word in parts[1] if word not in SMALL_WORDS]
    if (needs := _attached_needs(index, shared, added, pair.overlap is Overlap.END)) is not None:
        adds_little = _BLAND_WORDS.issuperset(added) and PUBLIC_BODIES.isdisjoint(added)
        circumstances = local_circumstances(index, shared) if adds_little else ()
        for lefts in index.groups_spelling(pair.short):
            for rights in index.groups_spelling(pair.long):
                yield NameLikeness(needs, lefts, rights, f"{pair.short}, {pair.long}", circumstances)


def _shared_and_added(index: VictimIndex, pair: OverlappingKeys) -> tuple[Sequence[str], Sequence[str]] | None:
    """The words that the two keys share, and those that the longer adds. None unless they part between words."""
    if longer := index.names.get(pair.long):
        if pair.overlap is Overlap.START:
            return split_at(longer.tokens, len(pair.short))
        parts = split_at(longer.tokens, len(pair.long) - len(pair.short))
        return (parts[1], parts[0]) if parts else None
    # The longer key is a domain's label.
    return index.names[pair.short].tokens, [pair.long[len(pair.short) :]]


def _attached_needs(
    index: VictimIndex, shared: Sequence[str], added: Sequence[str], added_in_front: bool
) -> EvidenceLevel | None:
    """None when this rule does not apply."""
    weight = name_weight(index.rarity, shared)
    if is_generic(shared) or (added_in_front and weight < DISTINCTIVE):
        return STRONG if len(shared) > 1 else None
    if DISTINGUISHING_ENDINGS.issuperset(added):
        return None
    adds_state_to_county = not added_in_front and shared[-1] == "county" and " ".join(added) in spellings("states")
    if _BLAND_WORDS.issuperset(added) or adds_state_to_county:
        return NEAR if weight >= SPECIFIC else FIRM
    if marks_another_body(added):
        return NEVER
    # `Norvale` is short for `Norvale Health Services`, but a town is not short for its school or its police.
    adds_trade = not added_in_front and is_generic(added) and PUBLIC_BODIES.isdisjoint([*shared, *added])
    return NEAR if adds_trade and any(is_rare(index.rarity, word) for word in shared) else FIRM


def _judge_longer_names(corpus: Corpus, likenesses: Iterable[WeighedLikeness]) -> Iterator[VictimOutcome]:
    """A name with several longer forms in one incident is their parent. It is linked to them, or they would merge."""
    by_short_name: dict[int, list[WeighedLikeness]] = defaultdict(list)
    for weighed in likenesses:
        if weighed.evidence.level:
            by_short_name[weighed.likeness.lefts[0]].append(weighed)
    for longer_forms in by_short_name.values():
        # A scattered likeness is the weaker kind. The others count against it, and it does not count against them.
        among_all = _are_siblings(corpus, longer_forms)
        among_attached = _are_siblings(corpus, (form for form in longer_forms if not form.likeness.scattered))
        for weighed in longer_forms:
            level, likeness = weighed.evidence.level, weighed.likeness
            has_siblings = among_all if likeness.scattered else among_attached
            if level >= likeness.needs and not (
                has_siblings or listed_side_by_side(corpus, likeness.lefts, likeness.rights)
            ):
                yield weighed.joined()
            elif level >= FIRM or likeness.needs is not STRONG:
                yield weighed.related()


def _are_siblings(corpus: Corpus, longer_forms: Iterable[WeighedLikeness]) -> bool:
    records = (corpus.records[form.evidence.right] for form in longer_forms if form.evidence.level >= FIRM)
    # A group's headlines about one victim are not branches of it.
    keys = sorted({record.name.key for record in records if not (record.actor and is_headline(record.name))})
    longest = max(keys, key=len, default="")
    return any(key[:-_ENDING_LENGTH] not in longest for key in keys)


LONGER_NAME = VictimRule(
    name="longer_name",
    sentence="one name is a longer form of the other",
    branches=(
        VictimBranch(
            name="added_words",
            candidates=candidates.overlapping,
            needs="near if the name has a rare word and little is added; strong for a generic name; otherwise firm",
            test=_longer_name,
            judge=_judge_longer_names,
            strength=0.5,
        ),
    ),
)
