"""Which spellings in the catalogues may be a supplier. Here a missed match costs more than a false one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from threatres.normalize import vocabulary
from threatres.normalize.domains import label_of, own_domain
from threatres.normalize.names import (
    GENERIC_WORDS,
    LEGAL_FORMS,
    MIN_KEY_LENGTH,
    SMALL_WORDS,
    SOFT_FORMS,
    Name,
    core_tokens,
    fold,
    is_generic,
    parse_name,
)
from threatres.normalize.rarity import SHORTEST_WORD
from threatres.screening.model import Supplier, is_prose
from threatres.screening.rules import likeness
from threatres.screening.rules.masks import fitting_masks
from threatres.screening.rules.spellings import Spelling, SpellingIndex, Words

HIT, POSSIBLE = "hit", "possible"
_FAMILY_ENDINGS = vocabulary.words("family_endings")
_FORMS = LEGAL_FORMS | SOFT_FORMS | SMALL_WORDS
_SHORTEST_CUT_KEY = 10
_SHORTEST_LABEL = 2
# Where Japanese and Chinese characters start in Unicode. Two of them can be a whole name.
_FIRST_IDEOGRAPH = "\u3040"


class MatchRule(Enum):
    """Strongest first. The value is the reason that a user reads."""

    DOMAIN = "same domain"
    NAME = "same name"
    ALIAS = "another name of the victim"
    SPELLS_DOMAIN = "the name spells the domain"
    SHARED_NAME = "same name, which others may have too"
    SHARED_DOMAIN = "same domain, which others have too"
    DOMAIN_LIKE = "the name and the domain are alike"
    TYPO = "a letter or two apart"
    FORM = "a longer or shorter form of the name"
    ON_BEHALF = "named in a filing for or about another"
    RELATED = "perhaps a related organisation"
    MASK = "fits a masked title"
    TIED = "tied to the supplier"

    @property
    def is_sure(self) -> bool:
        return self in (MatchRule.DOMAIN, MatchRule.NAME, MatchRule.ALIAS, MatchRule.SPELLS_DOMAIN)

    @property
    def is_same_name(self) -> bool:
        return self.is_sure or self is MatchRule.SHARED_NAME


_RANK = {rule: rank for rank, rule in enumerate(MatchRule)}
RuleMatches = Iterator[tuple[MatchRule, Iterable[Spelling]]]


class SpellingMatch(NamedTuple):
    rule: MatchRule
    observations: tuple[int, ...]


def why_unchecked(supplier: Supplier) -> str | None:
    """Why a supplier with no match cannot be called clear, or None when it can."""
    names = list(map(parse_name, supplier.names))
    if supplier.domains or any(_is_usable(name) and _is_specific(name) for name in names):
        return None
    if not names:
        return "no name, and no domain of its own"
    if names[0].masked or names[0].placeholder or names[0].descriptive or _is_not_a_name(names[0]):
        return "that is no organisation's name, and there is no domain of its own"
    return f"the name is too {'generic' if is_generic(names[0].tokens) else 'short'} to check without a domain"


def why_unwatchable(supplier: Supplier) -> str | None:
    """Why no record can ever match a supplier. A short or generic name can match, though finding none proves little."""
    names = map(parse_name, supplier.names)
    return None if any(_is_usable(name) and not _is_not_a_name(name) for name in names) else why_unchecked(supplier)


def match_suppliers(
    suppliers: Collection[Supplier], spellings: Sequence[Spelling]
) -> dict[Supplier, list[SpellingMatch]]:
    """Each supplier's matches, strongest first."""
    names = {supplier: list(filter(_is_usable, map(parse_name, supplier.names))) for supplier in suppliers}
    cores = {words for found in names.values() for name in found if (words := _core(name))}
    index = SpellingIndex(spellings, {word for words in cores for word in words})
    alike, masks = _look_alikes(cores, index), _fitting_masked_titles(names, index)
    matches = {}
    for supplier, own in names.items():
        found = [*_by_domain(supplier, own, index), (MatchRule.MASK, masks.get(supplier, ()))]
        for name in own:
            found += [*_by_name(name, index), *alike.get(_core(name), ())]
        strongest: dict[str, MatchRule] = {}
        ruled = ((_weakened(rule, spelling), spelling.observations) for rule, matched in found for spelling in matched)
        for rule, observations in sorted(ruled, key=lambda pair: _RANK[pair[0]]):
            strongest.setdefault(observations, rule)
        if strongest:
            matches[supplier] = [SpellingMatch(rule, tuple(map(int, seqs.split()))) for seqs, rule in strongest.items()]
    return matches


def _weakened(rule: MatchRule, spelling: Spelling) -> MatchRule:
    """Weaken a match on a filer for another party, who may not be the one breached, or on a description."""
    if spelling.parties and rule is not MatchRule.DOMAIN and not spelling.parties[0].startswith("its"):
        return MatchRule.ON_BEHALF
    return MatchRule.SHARED_NAME if spelling.descriptive and rule.is_sure and rule is not MatchRule.DOMAIN else rule


def _is_usable(name: Name) -> bool:
    """A common word or a legal form alone matches nobody."""
    common = name.key in GENERIC_WORDS or _FORMS.issuperset(name.tokens)
    return len(name.key) > 1 and not (name.placeholder or name.masked or name.descriptive or common)


def _is_specific(name: Name) -> bool:
    """Whether finding no match for a name means anything."""
    long_enough = len(name.key) >= MIN_KEY_LENGTH or max(name.key) >= _FIRST_IDEOGRAPH
    return long_enough and not is_generic(name.tokens) and not _is_not_a_name(name)


def _is_not_a_name(name: Name) -> bool:
    """A number, a spreadsheet's `#VALUE!`, a sentence, or a page on a shared host."""
    is_error = name.display.startswith("#") and name.display.endswith(("!", "?"))
    return name.key.isdigit() or is_error or name.is_address or is_prose(name.display)


def _core(name: Name) -> Words:
    if name.is_address:
        domain = own_domain(name.host, name.key)
        return (label_of(domain),) if domain else ()
    return tuple(core_tokens(name.tokens))


def _by_domain(supplier: Supplier, names: Sequence[Name], index: SpellingIndex) -> RuleMatches:
    only_addresses = all(name.is_address for name in names)
    for domain in supplier.domains:
        yield (
            MatchRule.SHARED_DOMAIN if index.is_shared_domain(domain) else MatchRule.DOMAIN,
            index.by_domain.get(domain, ()),
        )
        if (label := label_of(domain)) in GENERIC_WORDS or len(label) < (
            _SHORTEST_LABEL if only_addresses else MIN_KEY_LENGTH
        ):
            continue
        named = index.by_key.get(label, ())
        sure = only_addresses and len(label) > MIN_KEY_LENGTH
        yield (
            MatchRule.SPELLS_DOMAIN if sure else MatchRule.DOMAIN_LIKE,
            [spelling for spelling in named if not is_generic(spelling.tokens.split())],
        )
        if len(label) > MIN_KEY_LENGTH:
            yield MatchRule.DOMAIN_LIKE, [*index.by_core.get(label, ()), *index.by_alias.get(label, ())]
        yield MatchRule.FORM, _cut_off_titles(domain.replace(".", "").replace("-", ""), index)


def _by_name(name: Name, index: SpellingIndex) -> RuleMatches:
    same = index.by_key.get(name.key, ())
    spelled = index.by_label.get(name.key, ())
    # Initials are ambiguous once the catalogues give them two domains.
    ambiguous = (
        len(name.key) < MIN_KEY_LENGTH
        and len({spelling.domain for spelling in (*same, *spelled) if spelling.domain}) > 1
    )
    sure = not (ambiguous or name.cut or is_generic(name.tokens) or index.is_kind_of_organisation(_core(name)))
    yield MatchRule.NAME if sure else MatchRule.SHARED_NAME, same
    yield MatchRule.SPELLS_DOMAIN, [spelling for spelling in spelled if sure and _is_own_address(name.key, spelling)]
    yield MatchRule.DOMAIN_LIKE, spelled
    yield (
        MatchRule.ALIAS if sure and len(name.key) > MIN_KEY_LENGTH else MatchRule.SHARED_NAME,
        index.by_alias.get(name.key, ()),
    )
    for alias in name.aliases:
        if len(alias) > MIN_KEY_LENGTH and alias not in GENERIC_WORDS:
            named = [*index.by_key.get(alias, ()), *index.by_alias.get(alias, ())]
            yield (
                MatchRule.ALIAS,
                [spelling for spelling in named if spelling.key == alias and not is_generic(spelling.tokens.split())],
            )
            yield MatchRule.SHARED_NAME, [*named, *index.by_label.get(alias, ())]
    for remark in (*name.remarks, *name.parties):
        if len(remark) > MIN_KEY_LENGTH and remark not in GENERIC_WORDS:
            yield MatchRule.RELATED, index.by_key.get(remark, ())
    if not name.is_address:
        core = "".join(_core(name))
        alike = index.by_core.get(core, ()) if len(core) >= SHORTEST_WORD and core not in GENERIC_WORDS else ()
        yield (
            MatchRule.NAME,
            [spelling for spelling in alike if sure and _differ_only_in_form(name.tokens, spelling.tokens.split())],
        )
        if sure and _FAMILY_ENDINGS.isdisjoint(name.tokens):
            yield MatchRule.SPELLS_DOMAIN, [spelling for spelling in alike if _is_own_address(core, spelling)]
        yield MatchRule.FORM, alike
    yield MatchRule.FORM, _cut_off_titles(name.key, index)
    if name.cut and len(name.key) >= _SHORTEST_CUT_KEY:
        yield (
            MatchRule.FORM,
            [spelling for core in index.cores_starting_with(name.key) for spelling in index.by_core[core]],
        )
    yield MatchRule.ON_BEHALF, index.by_remark.get(name.key, ())
    yield MatchRule.ON_BEHALF, index.filed_for(name.key) if sure else index.by_party.get(name.key, ())


def _is_own_address(key: str, spelling: Spelling) -> bool:
    """Whether the title is the name's own address. Initials count only under .com."""
    return spelling.is_address and (len(key) >= MIN_KEY_LENGTH or spelling.domain == f"{key}.com")


def _differ_only_in_form(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether one name is the other with small words or a form such as `AG` added."""
    shorter, longer = sorted((set(ours), set(theirs)), key=len)
    return shorter <= longer and _FAMILY_ENDINGS.isdisjoint(longer - shorter)


def _cut_off_titles(key: str, index: SpellingIndex) -> list[Spelling]:
    return [
        spelling for end in range(_SHORTEST_CUT_KEY, len(key) + 1) for spelling in index.by_cut_key.get(key[:end], ())
    ]


def _look_alikes(cores: Collection[Words], index: SpellingIndex) -> dict[Words, list[tuple[MatchRule, list[Spelling]]]]:
    searches = {
        MatchRule.TYPO: likeness.misspellings,
        MatchRule.FORM: likeness.longer_and_shorter,
        MatchRule.RELATED: likeness.relatives,
    }

    def alike(words: Words) -> Iterator[tuple[MatchRule, str]]:
        return ((rule, other) for rule, search in searches.items() for other in sorted(set(search(words, index))))

    return {words: [(rule, index.by_core[other]) for rule, other in alike(words)] for words in cores}


def _fitting_masked_titles(
    names: Mapping[Supplier, Sequence[Name]], index: SpellingIndex
) -> dict[Supplier, list[Spelling]]:
    owners: dict[str, list[Supplier]] = {}
    for supplier, own in names.items():
        written = (text for name in own for text in (fold(name.display), " ".join(name.tokens)))
        for text in {*written, *supplier.domains, *map(label_of, supplier.domains)}:
            owners.setdefault(text, []).append(supplier)
    fits: dict[Supplier, list[Spelling]] = {}
    for mask, text in fitting_masks(index.by_mask, owners):
        for supplier in owners[text]:
            fits.setdefault(supplier, []).extend(index.by_mask[mask])
    return fits
