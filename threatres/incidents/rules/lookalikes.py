"""Names that are alike without being equal, each with the evidence that it needs before it counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein, Prefix

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import Circumstance, Level, same_group, same_region, same_regulator
from threatres.normalize.domains import label_of
from threatres.normalize.names import (
    GENERIC_WORDS,
    MIN_KEY_LENGTH,
    SMALL_WORDS,
    Name,
    core_tokens,
    is_generic,
    split_words,
)
from threatres.normalize.places import country_code, nation_of_domain
from threatres.normalize.rarity import Rarity
from threatres.normalize.similarity import extension_pairs, typo_pairs
from threatres.normalize.vocabulary import spellings, words

_FORMS = ("inc", "llc", "llp", "ltd", "corp", "gmbh", "srl", "group")
_FORM_IN_LABEL = re.compile(rf"(?<=....)(?:{'|'.join(_FORMS)})$")
_DIGITS = re.compile(r"\d+")
# Endings that can be all that tells two firms apart.
_FUSING = frozenset({"company", "companies", "group", "groupe", "grupo", "gruppo", "holding", "holdings", "sa"})
_FUSING |= {"international", "worldwide", "spa", "ag", "kg", "ab", "as", "se", "sl", "com"}
_PUBLIC_BODIES = frozenset(
    {"city", "county", "town", "school", "schools", "police", "college", "university", "library"}
)
_PUBLIC_BODIES |= {"hospital", "district", "department", "council"}
_BLAND = words("bland_words")
_UNITS = words("unit_words")
_FEW_HOLDERS = 6
# A key this long that ends inside another's word was cut to fit a column.
_CUT_LENGTH = 24
# By `Rarity.weight`: a rare word and another, or several ordinary ones.
_TELLING, _UNMISTAKABLE = 4, 6


class Lookalike(NamedTuple):
    rule: str
    needs: Level
    lefts: list[int]
    rights: list[int]
    text: str
    # What counts as `NEAR` for this likeness when no dates are.
    circumstances: tuple[Circumstance, ...] = ()
    # The shorter name's words are spread through the longer, and are not its beginning or its end.
    scattered: bool = False


class Spellings:
    """Records by name key and by domain, and the likenesses among those."""

    def __init__(
        self,
        corpus: Corpus,
        named: Mapping[str, list[int]],
        hosted: Mapping[str, list[int]],
        with_domain: set[str],
        annotated: Sequence[int],
    ) -> None:
        """`with_domain` are the keys that come with a domain, and `annotated` the records that give a second name."""
        self.corpus, self.named, self.hosted, self.annotated = corpus, named, hosted, annotated
        self.names = {key: corpus.records[nodes[0]].name for key, nodes in named.items()}
        self.cores = {key: core_tokens(name.tokens) for key, name in self.names.items()}
        self.rarity = Rarity(name.tokens for name in self.names.values())
        self.labels: dict[str, list[str]] = defaultdict(list)
        for domain in hosted:
            self.labels[label := label_of(domain)].append(domain)
            if label.endswith(_FORMS) and (bare := _FORM_IN_LABEL.sub("", label)) != label:
                self.labels[bare].append(domain)
        self.labels = dict(self.labels)
        # A name that comes with a domain needs no other tie to one, and any other would disagree with it.
        self._with_domain = with_domain & named.keys()

    def lookalikes(self) -> Iterator[Lookalike]:
        yield from self._aliases()
        yield from self._variants()
        yield from self._contained()
        keys = self.named.keys() | self.labels.keys()
        for left, right in sorted(typo_pairs(keys)):
            yield from self._typo(left, right)
        for short, long in extension_pairs(keys):
            yield from self._longer(short, long, False)
        for short, long in extension_pairs([key[::-1] for key in self.named]):
            yield from self._longer(short[::-1], long[::-1], True)

    def bearers(self, key: str) -> list[list[int]]:
        """The records of each name and domain that spells this key."""
        named = [self.named[key]] if key in self.named else []
        return (
            named if key in self._with_domain else named + [self.hosted[domain] for domain in self.labels.get(key, ())]
        )

    def _aliases(self) -> Iterator[Lookalike]:
        givers: dict[tuple[str, bool], dict[str, list[int]]] = defaultdict(dict)
        for node in self.annotated:
            name = self.corpus.records[node].name
            if name.key in self.named or name.is_address:
                for other in (*name.aliases, *(remark for remark in name.remarks if _is_own(name, remark))):
                    givers[other, other in name.aliases].setdefault(name.key, []).append(node)
        for (alias, stated), by_name in givers.items():
            # A franchise's name, or an acronym, is given by many.
            sole = len(by_name) <= 3 and len({key[:8] for key in by_name}) == 1
            generic = alias in self.names and is_generic(self.names[alias].tokens)
            needs = Level.NONE if stated and len(alias) > 5 and not generic else Level.NEAR
            needs = needs if sole and len(alias) >= MIN_KEY_LENGTH else Level.FIRM
            for nodes in by_name.values():
                for others in self.bearers(alias):
                    by_domain = others is not self.named.get(alias)
                    yield Lookalike(
                        "alias", max(needs, Level(by_domain)), nodes, others, f"also known as {alias}", (same_group,)
                    )

    def _variants(self) -> Iterator[Lookalike]:
        by_core: dict[str, list[str]] = defaultdict(list)
        by_words: dict[str, list[str]] = defaultdict(list)
        for key, name in self.names.items():
            core = self.cores[key]
            joined = "".join(core)
            by_core[joined.removesuffix("s")].append(key)
            if len(core) > 1:
                by_words[" ".join(sorted(core))].append(key)
            if key not in self._with_domain and (
                key in self.labels or joined in self.labels or not name.display.lower().startswith(key[:2])
            ):
                yield from self._in_domain(name, core)
        for left, right in _pairs(by_core.values()):
            needs = self._variant_needs(self.names[left], self.names[right])
            yield Lookalike("name_variant", needs, *self._sides(left, right), self._circumstances(self.cores[left]))
        for left, right in _pairs(by_words.values()):
            one, other = self.cores[left], self.cores[right]
            if one != other:
                telling = self.rarity.weight(one) >= _UNMISTAKABLE or (len(one) > 2 and not is_generic(one))
                needs = Level.NEAR if telling else Level.FIRM
                yield Lookalike("word_order", needs, *self._sides(left, right), (same_region,))

    def _sides(self, left: str, right: str) -> tuple[list[int], list[int], str]:
        return self.named[left], self.named[right], f"{left}, {right}"

    def _contained(self) -> Iterator[Lookalike]:
        """Names with a rare word in common, where one has all the words of the other and others among them."""
        holders: dict[str, list[str]] = defaultdict(list)
        few = {word for word, names in self.rarity.names_with.items() if 1 < names <= _FEW_HOLDERS and len(word) > 3}
        few -= GENERIC_WORDS
        for key, name in self.names.items():
            for word in few.intersection(name.tokens):
                holders[word].append(key)
        for short, long in sorted(set(_pairs(sorted(keys, key=len) for keys in holders.values()))):
            shared, whole = self.cores[short], self.cores[long]
            if len(shared) < 2:
                continue
            lost = [word for word in shared if word not in whole and f"{word}s" not in whole]
            if len(lost) > 1:
                continue
            added = [word for word in whole if word not in shared and word.removesuffix("s") not in shared]
            if added and not (lost or long.startswith(short) or marks_another_body(added)):
                needs = Level.NEAR if len(added) <= 2 and _PUBLIC_BODIES.isdisjoint(added) else Level.FIRM
                yield Lookalike("longer_name", needs, *self._sides(short, long), scattered=True)
            elif len(lost) == len(added) == 1 and _one_stem(*lost, *added):
                # Martin and Martinez are two people.
                needs = Level.FIRM if GENERIC_WORDS.isdisjoint(lost + added) else Level.NEAR
                yield Lookalike("name_variant", needs, *self._sides(short, long), self._circumstances(shared))

    def _in_domain(self, name: Name, core: list[str]) -> Iterator[Lookalike]:
        spelled = "".join(split_words(name.display))
        forms = dict.fromkeys((name.key, "".join(core), spelled))
        domains = list(dict.fromkeys(domain for spelling in forms for domain in self.labels.get(spelling, ())))
        nodes = self.named[name.key]
        weight = self.rarity.weight(core)
        telling = not is_generic(core) and weight >= 3 and (len(core) > 1 or len(core[0]) > 5)
        # A domain does not say which of the towns of that name it is.
        telling = telling and (_PUBLIC_BODIES.isdisjoint(core) or (weight >= _TELLING and "schools" not in core))
        for domain in domains:
            exact = label_of(domain) in (name.key, spelled) or (len(core) > 1 and label_of(domain) in forms)
            # A national domain of a short name is often another country's namesake.
            alone = len(domains) == 1 and (weight > _TELLING or not nation_of_domain(domain))
            needs = Level.NONE if telling and exact and alone else Level.NEAR
            yield Lookalike("name_in_domain", needs, nodes, self.hosted[domain], f"{name.key}, {domain}", (same_group,))

    def _variant_needs(self, one: Name, other: Name) -> Level:
        core, other_core = core_tokens(one.tokens), core_tokens(other.tokens)
        endings = [_FUSING.intersection(name.tokens) - set(core) for name in (one, other)]
        weight = 0 if is_generic(core) else self.rarity.weight(core)
        if all(endings) and endings[0].isdisjoint(endings[1]):
            return Level.NEVER
        if endings[0] != endings[1]:
            long_or_partners = len(core) > 2 or ("and", "company") in (one.tokens[-2:], other.tokens[-2:])
            sure = weight >= _TELLING and long_or_partners and endings[0] ^ endings[1] == {"company"}
        else:
            sure = weight >= _TELLING and len(core) > 1 and ("".join(core) == "".join(other_core) or weight > _TELLING)
        # Towns of one name are many, and each words its schools in its own way.
        sure = sure and (one.tokens[-1] == other.tokens[-1] or "schools" not in (core[-1], other_core[-1]))
        return Level.NONE if sure else Level.NEAR if weight >= 3 or len(core) > 2 else Level.FIRM

    def _typo(self, left: str, right: str) -> Iterator[Lookalike]:
        placed = [key in self._with_domain or key not in self.named for key in (left, right)]
        if all(placed) or _DIGITS.findall(left) != _DIGITS.findall(right):
            return
        edits = Levenshtein.editops(left, right)
        slips = [
            {_token_at(self.names[key].tokens, at) for at in places}
            for key, places in ((left, [e.src_pos for e in edits]), (right, [e.dest_pos for e in edits]))
            if key in self.names
        ]
        slipped = set().union(*slips)
        if max(map(len, slipped)) < 5 and len(edits) > 1 and sorted(left) != sorted(right):
            return
        # Initials tell firms apart, and so do two words that both exist.
        if any(len(word) <= 3 and word not in SMALL_WORDS for word in slipped) and not _only_spacing(slips):
            return
        if len(slips) == 2 and is_generic(slipped) and not any(f"{word}s" in slipped for word in slipped):
            return
        # Two edits can turn one short word into another.
        needs = Level.STRONG if OSA.distance(left, right) > 1 and min(map(len, slipped)) < 6 else Level.FIRM
        if len(slips) == 2 and min(map(len, slipped)) >= 6:
            counts = sorted(self.rarity.names_with[word] for word in slipped)
            rest = [token for token in self.names[left].tokens if token not in slipped]
            if counts[0] <= 2 and (len(rest) > 2 or not is_generic(rest)) and not GENERIC_WORDS.isdisjoint(slipped):
                needs = Level.NONE
            elif self.rarity.weight(self.names[left].tokens) >= _TELLING and OSA.distance(left, right) == 1:
                needs = Level.NEAR
        for lefts in self.bearers(left):
            for rights in self.bearers(right):
                yield Lookalike("typo", needs, lefts, rights, f"{left}, {right}", (same_region,))

    def _longer(self, short: str, long: str, at_end: bool) -> Iterator[Lookalike]:
        name, longer = self.names.get(short), self.names.get(long)
        if len(short) < MIN_KEY_LENGTH or not (name or longer):
            return
        if longer:
            split = _split_at(longer.tokens, len(long) - len(short) if at_end else len(short))
            if not split:
                if name and not at_end and len(short) >= _CUT_LENGTH and len(long) > len(short) + 1:
                    yield Lookalike("cut_off", Level.NEAR, *self._sides(short, long), (same_regulator,))
                return
            shared, added = split[::-1] if at_end else split
        elif name and (rest := long[len(short) :]) in self.rarity.names_with and len(rest) > 2:
            shared, added = name.tokens, (rest,)
        else:
            return
        needs = self._longer_needs(shared, added, at_end)
        if needs is not None:
            circumstances = (
                self._circumstances(shared)
                if _BLAND.issuperset(set(added) - SMALL_WORDS) and _PUBLIC_BODIES.isdisjoint(added)
                else ()
            )
            for lefts in self.bearers(short):
                for rights in self.bearers(long):
                    yield Lookalike("longer_name", needs, lefts, rights, f"{short}, {long}", circumstances)

    def _circumstances(self, shared: Sequence[str]) -> tuple[Circumstance, ...]:
        """Filing with the same regulator says little, so it needs a name of several words that is hard to mistake."""
        telling = len(shared) > 1 and self.rarity.weight(shared) >= _TELLING and not is_generic(shared)
        return (same_region, same_regulator) if telling else (same_region,)

    def _longer_needs(self, shared: Sequence[str], added: Sequence[str], at_end: bool) -> Level | None:
        added = [word for word in added if word not in SMALL_WORDS]
        weight = self.rarity.weight(shared)
        if is_generic(shared) or (at_end and weight < _TELLING):
            return Level.STRONG if len(shared) > 1 else None
        if _FUSING.issuperset(added):
            return None
        if _BLAND.issuperset(added) or (
            not at_end and " ".join(added) in spellings("states") and shared[-1] == "county"
        ):
            return Level.NEAR if weight >= 3 else Level.FIRM
        if marks_another_body(added):
            return Level.NEVER
        # `Norvale` is short for `Norvale Health Services`, but a town is not short for its school or its police.
        trade = is_generic(added) and _PUBLIC_BODIES.isdisjoint([*shared, *added])
        return Level.NEAR if trade and not at_end and any(map(self.rarity.is_rare, shared)) else Level.FIRM


def marks_another_body(added: Sequence[str]) -> bool:
    """Whether these words, added to a name, number it or make it a national branch, a staff plan or the like."""
    counted = any(word.isdigit() or len(word) == 1 or word in ("ii", "iii", "iv") for word in added)
    abroad = (len(place := " ".join(added)) > 3 or place == "uk") and country_code(place)
    return bool(counted or abroad) or not _UNITS.isdisjoint(added)


def _pairs(blocks: Iterable[list[str]]) -> list[tuple[str, str]]:
    return [pair for keys in blocks if len(keys) > 1 for pair in combinations(keys[:12], 2)]


def _is_own(name: Name, remark: str) -> bool:
    """Whether a bracket holds the organisation's own brand, and not its vendor or parent."""
    return name.is_address or any(
        len(word) > 3 and word not in GENERIC_WORDS and word in remark for word in name.tokens
    )


def _one_stem(one: str, other: str) -> bool:
    """Whether two words are forms of one, as `Tech` and `Technology`, or `Supply` and `Supplies`."""
    stem = Prefix.similarity(one, other)
    return (one + other).isalpha() and stem >= max(3, min(len(one), len(other)) - (stem > 4) - (stem > 7))


def _only_spacing(slips: list[set[str]]) -> bool:
    """Whether a short word is only a piece of the long one that the other name has there."""
    return len(slips) == 2 and any(len(side) == 1 and len(min(side)) > 5 for side in slips)


def _token_at(tokens: Sequence[str], position: int) -> str:
    for token in tokens:
        if (position := position - len(token)) < 0:
            break
    return token


def _split_at(tokens: tuple[str, ...], position: int) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """The words before and after a position in their key, unless that is inside a word."""
    for count, token in enumerate(tokens, 1):
        if (position := position - len(token)) <= 0:
            return None if position else (tokens[:count], tokens[count:])
    return None
