"""Works out which mentions are of one vendor, and the one name that it goes by."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from threatres.incidents.vendors.model.mentions import Cue, PlacedMention, VendorMention
from threatres.incidents.vendors.rules.periods import are_close
from threatres.incidents.vendors.rules.phrases import MISSPELLING_SIMILARITY, STATE_WORDS, lead_of
from threatres.model.entities import Edge
from threatres.normalize import vocabulary
from threatres.normalize.names import Name, core_tokens, is_generic, parse_name
from threatres.organisations.rules.products import ProductMakers
from threatres.resolution.rules.clustering import cluster

VENDOR_NAME_WORDS = vocabulary.words("vendor_name_words")
# A shorter second name is probably initials, which unrelated firms share.
_MIN_SURE_ALIAS_LENGTH = 6
_LEGAL_ENDING = re.compile(r",? (?:Inc|LLC|L\.L\.C|LLP|Ltd|Limited|Corp|P\.?C|P\.?A|PLLC|L\.?P)\b\.?$")

Words = tuple[str, ...]


class VendorName(NamedTuple):
    name: str
    # The source of a record that gives this name.
    source: str


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> Words:
    """The words that identify a name. `The Quillon Group, LLC` gives `quillon`."""
    return name_words(parse_name(name))


def name_words(name: Name) -> Words:
    return tuple(core_tokens(name.tokens[:-1] if name.is_address else name.tokens))


def without_trade(words: Words) -> Words:
    """`ferrymark software solutions` gives `ferrymark`."""
    while len(words) > 1 and words[-1] in VENDOR_NAME_WORDS:
        words = words[:-1]
    return words


def with_maker(mention: VendorMention, makers: ProductMakers) -> VendorMention:
    """If the record gives no maker, add the one that the list of products has for the name or for its start."""
    parts = mention.name.split()
    starts = [" ".join(parts[:length]) for length in range(len(parts), 0, -1)]
    listed = [product.maker for product in map(makers.product_named, starts) if product]
    # Many makers have a common word as their name, so it stands for the maker only where a flaw is spoken of.
    if mention.cue in (Cue.EXPLOITED, Cue.NAMED_FLAW):
        listed += filter(None, map(makers.maker_named, starts))
    return mention._replace(maker=mention.maker or next(iter(listed), None))


def leads_of(names: Iterable[str]) -> set[str]:
    """Keys for looking names up. Two names that this module can join have at least one in common."""
    return {lead for name in names for lead in name_leads(parse_name(name))}


def name_leads(name: Name) -> set[str]:
    words = name_words(name)
    return {lead_of(words), "".join(words), name.key, *name.aliases} - {""}


def mention_leads(mention: VendorMention) -> set[str]:
    """The two readings of `A (B)` share a lead, so that they are always judged together."""
    other_reading = [mention.customer] if mention.cue is Cue.BEFORE_BRACKET and mention.customer else []
    return leads_of([*all_names(mention), *other_reading])


def own_names(mention: VendorMention) -> list[str]:
    """The names under which the vendor's own incident is looked for. The weakest cues are not worth the look-up."""
    if mention.cue in (Cue.NAMED_ATTACK, Cue.BEFORE_BRACKET):
        return []
    return [name for name in all_names(mention) if name == mention.name or _is_sure_alias(words_of(name))]


def all_names(mention: VendorMention) -> list[str]:
    return [mention.name, *mention.other_names, *([mention.maker] if mention.maker else [])]


def starts_with(longer: Words, shorter: Words) -> bool:
    """Whether one name is the other with more words, as `Quillon Hospitality` is. `Quillon of Ohio` is not."""
    return (
        longer[: len(shorter)] == shorter and not is_generic(shorter) and STATE_WORDS.isdisjoint(longer[len(shorter) :])
    )


def group_by_spelling(mentions: Sequence[PlacedMention]) -> list[list[PlacedMention]]:
    """One list for each vendor or product. Names that are only alike are joined if they are used at the same time."""
    by_words: dict[Words, list[PlacedMention]] = defaultdict(list)
    for placed in mentions:
        by_words[words_of(placed.mention.name)].append(placed)
    spellings = sorted(by_words)
    uses = [by_words[words] for words in spellings]
    edges = [Edge(1, left, right, "spelling") for left, right in _same_vendor(spellings, uses)]
    return [[placed for node in nodes for placed in uses[node]] for nodes in cluster(range(len(uses)), edges).clusters]


def _same_vendor(spellings: Sequence[Words], uses: Sequence[Sequence[PlacedMention]]) -> Iterator[tuple[int, int]]:
    by_lead: dict[str, list[int]] = defaultdict(list)
    for node, mentions in enumerate(uses):
        for lead in leads_of({name for placed in mentions for name in all_names(placed.mention)}):
            by_lead[lead].append(node)
    aliases = [{words_of(name) for placed in mentions for name in placed.mention.other_names} for mentions in uses]
    makers = [{words_of(placed.mention.maker) for placed in mentions if placed.mention.maker} for mentions in uses]
    for left, right in sorted({pair for nodes in by_lead.values() for pair in combinations(nodes, 2)}):
        first, second = spellings[left], spellings[right]
        shared = (aliases[left] | {first}) & (aliases[right] | {second})
        if ratio("".join(first), "".join(second)) >= MISSPELLING_SIMILARITY or any(map(_is_sure_alias, shared)):
            yield left, right
            continue
        is_alike = (
            bool(shared)
            or starts_with(second, first)
            or any(starts_with(second, maker) for maker in makers[left] if not makers[right])
            or any(starts_with(first, maker) for maker in makers[right] if not makers[left])
        )
        if is_alike and are_close((placed.event for placed in uses[left]), (placed.event for placed in uses[right])):
            yield left, right


def _is_sure_alias(words: Words) -> bool:
    return len("".join(words)) >= _MIN_SURE_ALIAS_LENGTH


def maker_key(mentions: Iterable[PlacedMention]) -> Words | None:
    """What the products of one maker share, whether it is written `Ferrymark` or `Ferrymark Software`."""
    makers = Counter(words_of(placed.mention.maker) for placed in least_marked(mentions) if placed.mention.maker)
    return without_trade(min(makers, key=lambda words: (-makers[words], words))) if makers else None


def vendor_name(mentions: Sequence[PlacedMention]) -> VendorName:
    """The fullest name of the maker, if these are of a product. Otherwise the commonest spelling."""
    visible = least_marked(mentions)
    if makers := [VendorName(placed.mention.maker, placed.source) for placed in visible if placed.mention.maker]:
        fullest = min(makers, key=lambda maker: (-len(words_of(maker.name)), maker))
        return fullest._replace(name=_LEGAL_ENDING.sub("", fullest.name))
    return commonest_spelling(visible)


def commonest_spelling(mentions: Sequence[PlacedMention]) -> VendorName:
    names = [VendorName(_LEGAL_ENDING.sub("", placed.mention.name), placed.source) for placed in mentions]
    uses = Counter(name for name, _ in names)
    return min(names, key=lambda spelled: (-uses[spelled.name], -len(spelled.name), spelled))


def least_marked(mentions: Iterable[PlacedMention]) -> list[PlacedMention]:
    """A name is taken only from these, so that every reader who sees any of the mentions may see the name."""
    mentions = list(mentions)
    lowest = min(placed.marking for placed in mentions)
    return [placed for placed in mentions if placed.marking == lowest]
