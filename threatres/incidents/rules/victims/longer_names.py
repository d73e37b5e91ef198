"""The rule that joins a name to a longer form of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from threatres.incidents.rules.circumstances import filed_separately, listed_side_by_side, same_year
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, NEAR, NEVER, NONE, STRONG, EvidenceLevel
from threatres.incidents.rules.periods import YEAR
from threatres.incidents.rules.victims import name_parts
from threatres.incidents.rules.victims.comparing import (
    MANY_WORDS,
    added_words,
    likeness_of,
    local_circumstances,
    lost_words,
    split_at,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.keys import is_place
from threatres.incidents.rules.victims.name_parts import Overlap, OverlappingKeys
from threatres.incidents.rules.victims.name_words import (
    DISTINGUISHING_ENDINGS,
    PUBLIC_BODIES,
    TRADE_WORDS,
    marks_another_body,
)
from threatres.incidents.rules.victims.outcomes import (
    Containment,
    NameLikeness,
    VictimOutcome,
    WeighedLikeness,
)
from threatres.incidents.rules.victims.weights import DISTINCTIVE, SPECIFIC, is_rare, name_weight
from threatres.normalize.domains import tenant_of
from threatres.normalize.intervals import gap
from threatres.normalize.names import (
    SMALL_WORDS,
    is_generic,
    is_headline,
)
from threatres.normalize.vocabulary import spellings, words

_BLAND_WORDS = words("bland_words")
_COMPASS_WORDS = words("compass_words")
_THE_US = frozenset({"us", "usa"})
# A name that starts or ends more names than this is that of a family of firms.
_MOST_FORMS_OF_ONE_FIRM = 3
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
        # A long name may stand whole inside a longer one, among initials that number nothing.
        is_whole = len(short) >= MANY_WORDS and pair.short in pair.long
        if added and not marks_another_body([word for word in added if len(word) > 1] if is_whole else added):
            adds_little = (is_whole or len(added) <= _FEW_ADDED_WORDS) and PUBLIC_BODIES.isdisjoint(added)
            likeness = likeness_of(index, (pair.short, pair.long), NEAR if adds_little else FIRM)
            yield likeness._replace(scattered=True, containment=Containment(pair.short, pair.long))


def _words_attached(index: VictimIndex, pair: OverlappingKeys) -> Iterator[NameLikeness]:
    """`Norvale` and `Norvale Freight`, or `Norvale Freight` and `Coastal Norvale Freight`."""
    if not (parts := _shared_and_added(index, pair)):
        return
    shared, added = parts[0], [word for word in parts[1] if word not in SMALL_WORDS]
    if (needs := _attached_needs(index, shared, added, pair.overlap is Overlap.END)) is not None:
        adds_little = _BLAND_WORDS.issuperset(added) and PUBLIC_BODIES.isdisjoint(added)
        circumstances = local_circumstances(index, shared) if adds_little else ()
        circumstances += (same_year,) if (adds_little or len(shared) > 1) and _THE_US.isdisjoint(added) else ()
        text, containment = f"{pair.short}, {pair.long}", Containment(pair.short, pair.long)
        for lefts in index.groups_spelling(pair.short):
            is_name = lefts is index.by_key.get(pair.short)
            least = NONE if is_name or len(shared) > 1 else _label_needs(index.corpus, lefts)
            for rights in index.groups_spelling(pair.long):
                yield NameLikeness(max(needs, least), lefts, rights, text, circumstances, containment=containment)


def _label_needs(corpus: Corpus, nodes: list[int]) -> EvidenceLevel:
    """The least evidence for taking a domain's one word as the start of a longer name."""
    if all(tenant_of(corpus.reports[node].domain or corpus.records[node].name.host) for node in nodes):
        # These are bodies under the domain, such as a state's agencies.
        return STRONG
    # Directories list very many small sites that are named by one word.
    return FIRM if all(corpus.reports[node].kind == "directory" for node in nodes) else NONE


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
    if is_place(shared):
        return STRONG
    adds_state_to_county = not added_in_front and shared[-1] == "county" and " ".join(added) in spellings("states")
    if _BLAND_WORDS.issuperset(added) or adds_state_to_county:
        return NEAR if weight >= SPECIFIC else FIRM
    if marks_another_body(added):
        return NEVER
    # `Norvale` is short for `Norvale Health Services`, but a town is not short for its school or its police.
    adds_trade = not added_in_front and TRADE_WORDS.issuperset(added) and PUBLIC_BODIES.isdisjoint([*shared, *added])
    is_specific = any(is_rare(index.rarity, word) for word in shared) or (
        weight >= DISTINCTIVE and _COMPASS_WORDS.isdisjoint(added)
    )
    return NEAR if adds_trade and is_specific else FIRM


def _judge_longer_names(corpus: Corpus, likenesses: Iterable[WeighedLikeness]) -> Iterator[VictimOutcome]:
    """A name with several longer forms in one incident is their parent. It is linked to them, or they would merge."""
    by_short_name: dict[int, list[WeighedLikeness]] = defaultdict(list)
    for weighed in likenesses:
        by_short_name[weighed.likeness.lefts[0]].append(weighed)
    for all_forms in by_short_name.values():
        longer_forms = [form for form in all_forms if form.evidence.level]
        is_family_name = len(all_forms) > _MOST_FORMS_OF_ONE_FIRM
        for weighed in longer_forms:
            level, likeness = weighed.evidence.level, weighed.likeness
            has_siblings = len(longer_forms) > 1 and _are_siblings(
                [
                    corpus.records[form.evidence.right].name.key
                    for form in longer_forms
                    if _is_rival(corpus, form, weighed, is_family_name)
                ]
            )
            if level >= likeness.needs and not (
                has_siblings
                or (
                    likeness.needs is FIRM
                    and filed_separately(corpus, likeness.lefts, likeness.rights, weighed.evidence)
                )
                or listed_side_by_side(corpus, likeness.lefts, likeness.rights)
            ):
                yield weighed.joined()
            elif level >= FIRM or likeness.needs is not STRONG:
                yield weighed.related()


def _is_rival(corpus: Corpus, other: WeighedLikeness, form: WeighedLikeness, is_family_name: bool) -> bool:
    """Whether another longer form of a name may be a sibling of this one."""
    record, other_record = corpus.records[form.evidence.right], corpus.records[other.evidence.right]
    # A scattered likeness is the weaker kind. The others count against it, and it does not count against them.
    if other.evidence.level < FIRM or (other.likeness.scattered and not form.likeness.scattered):
        return False
    if other_record.actor and is_headline(other_record.name):
        # A group's headlines about one victim are not branches of it.
        return False
    if is_family_name:
        return True
    # Reporters and the firm itself use different words for its trade over the years.
    is_loose = corpus.reports[other.evidence.right].kind == "press" and other.likeness.needs is NEAR
    is_other_incident = record.date and other_record.date and gap(record.date, other_record.date) > YEAR
    return not (is_loose or (is_other_incident and form.likeness.needs is NEAR))


def _are_siblings(keys: Sequence[str]) -> bool:
    longest = max(sorted(keys), key=len, default="")
    return any(key[:-_ENDING_LENGTH] not in longest for key in keys)


LONGER_NAME = VictimRule(
    name="longer_name",
    sentence="one name is a longer form of the other",
    branches=(
        VictimBranch(
            name="added_words",
            candidates=name_parts.overlapping,
            needs="near if the name has a rare word and little is added; strong for a generic name; otherwise firm",
            test=_longer_name,
            judge=_judge_longer_names,
            strength=0.5,
        ),
    ),
)
