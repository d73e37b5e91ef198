"""Which spellings in the catalogues may be a supplier. Here a missed match costs more than a false one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from threatres.normalize import vocabulary
from threatres.normalize.domains import label_of
from threatres.normalize.names import MIN_KEY_LENGTH, Name, is_generic, parse_name
from threatres.screening.model import Supplier, is_prose
from threatres.screening.rules import likeness, respellings
from threatres.screening.rules.domain_titles import domain_titles
from threatres.screening.rules.index import SpellingIndex
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.masks import maskable_texts
from threatres.screening.rules.readings import Certainty, Reading, readings, without_notes
from threatres.screening.rules.spellings import Part, Spelling
from threatres.screening.rules.words import COMMON_WORDS, FORMS, NEUTRAL_WORDS, Words, are_initials, is_plain

HIT, POSSIBLE = "hit", "possible"
_FAMILY_ENDINGS = vocabulary.words("family_endings")


class MatchRule(Enum):
    """Strongest first. The value is the reason that a user reads."""

    DOMAIN = "same domain"
    NAME = "same name"
    ALIAS = "another name of the victim"
    SPELLS_DOMAIN = "the name spells the domain"
    INITIALS = "its initials, which the domain confirms"
    SHARED_NAME = "same name, which others may have too"
    SHARED_DOMAIN = "same domain, which others have too"
    LISTED_DOMAIN = "its domain is one of several in a record's title"
    KNOWN_AS = "a record gives this as another name of the supplier"
    FORM = "a longer or shorter form of the name"
    DOMAIN_LIKE = "the name and the domain are alike"
    TYPO = "a letter or two apart"
    ON_BEHALF = "named in a record for or about another"
    RELATED = "perhaps a related organisation"
    MASK = "fits a masked title"
    TIED = "tied to the supplier"

    @property
    def is_sure(self) -> bool:
        return _RANK[self] < _RANK[MatchRule.SHARED_NAME]

    @property
    def is_same_name(self) -> bool:
        return _RANK[self] <= _RANK[MatchRule.SHARED_NAME]

    @property
    def is_mention(self) -> bool:
        """Whether the record names the supplier, but belongs to another victim."""
        return self in (MatchRule.LISTED_DOMAIN, MatchRule.ON_BEHALF)


_RANK = {rule: rank for rank, rule in enumerate(MatchRule)}
_SEARCHES = (
    (MatchRule.FORM, likeness.shorter_forms),
    (MatchRule.FORM, likeness.longer_forms),
    (MatchRule.FORM, respellings.respelled_endings),
    (MatchRule.TYPO, respellings.misspellings),
    (MatchRule.RELATED, likeness.same_brand),
)
RuleMatches = Iterator[tuple[MatchRule, Spelling]]
# A spelling that has another name of the supplier, and the observations that give it that name.
_OtherName = tuple[Spelling, tuple[int, ...]]
_NEEDS_NO_RECORD: tuple[int, ...] = ()


class SpellingMatch(NamedTuple):
    rule: MatchRule
    observations: tuple[int, ...]
    # The record is filed for another, so the rest of its victim's incidents have nothing to do with the supplier.
    is_for_another: bool = False
    # For a match on another name of the supplier, the observations that give that name. It needs one to be visible.
    given_by: tuple[int, ...] = ()


def match_suppliers(suppliers: Mapping[Supplier, Lookups], index: SpellingIndex) -> dict[Supplier, list[SpellingMatch]]:
    """Each supplier's matches, strongest first. What is searched for is added to the supplier's look-ups."""
    read = {supplier: readings(supplier) for supplier in suppliers}
    found, known_as = {}, {}
    for supplier, lookups in suppliers.items():
        index.lookups = lookups
        found[supplier] = matches = list(_matches(supplier, read[supplier], index))
        known_as[supplier] = _known_as(_other_keys(matches, read[supplier]), index)
        lookups.masks_of |= maskable_texts(supplier, read[supplier])
    for supplier, spelling in _fitting_masked_titles(suppliers, index):
        found[supplier].append((MatchRule.MASK, spelling))
    return {supplier: _strongest(matches, known_as[supplier], read[supplier]) for supplier, matches in found.items()}


def _strongest(
    matches: Iterable[tuple[MatchRule, Spelling]], known_as: Iterable[_OtherName], found: Sequence[Reading]
) -> list[SpellingMatch]:
    """Each spelling by its strongest rule. If that needs another record, it also comes by the next that needs none.

    Within a rule, first comes the one that starts most like the supplier, then the plainest.
    """
    typed = found[0].name.key if found else ""
    ruled = [(_weakened(rule, spelling), spelling, _NEEDS_NO_RECORD) for rule, spelling in matches]
    ruled += [(_weakened(MatchRule.KNOWN_AS, spelling), spelling, given_by) for spelling, given_by in known_as]
    ruled.sort(key=lambda row: (_RANK[row[0]], -Prefix.similarity(typed, row[1].key), _plainness(row[1]), row[2]))
    strongest, settled = [], set[str]()
    for rule, spelling, given_by in ruled:
        if spelling.observations not in settled:
            is_for_another = rule.is_mention or _is_filed_for_another(spelling)
            strongest.append(SpellingMatch(rule, _observations(spelling), is_for_another, given_by))
            if not given_by:
                settled.add(spelling.observations)
    return strongest


def _observations(spelling: Spelling) -> tuple[int, ...]:
    return tuple(map(int, spelling.observations.split()))


def _plainness(spelling: Spelling) -> tuple[int, bool, str, str, str]:
    """Orders spellings whatever the order in which the store gave them."""
    extras = [*(spelling.aliases or ()), *(spelling.remarks or ()), *(spelling.parties or ()), *(spelling.listed or ())]
    details = f"{extras}{spelling.domain}{spelling.mask}{spelling.cut}"
    # A name that a person gave to one record can equal the title of another.
    return len(spelling.key), bool(extras), spelling.tokens, details, min(spelling.observations.split())


def _is_filed_for_another(spelling: Spelling) -> bool:
    return bool(spelling.parties and not spelling.parties[0].startswith("its"))


def _weakened(rule: MatchRule, spelling: Spelling) -> MatchRule:
    """Weaken a match on a filer for another party, who may not be the one breached, a description or a cut title."""
    if rule is MatchRule.DOMAIN:
        return rule
    if _is_filed_for_another(spelling):
        return max(rule, MatchRule.ON_BEHALF, key=_RANK.__getitem__)
    if spelling.cut and rule.is_same_name:
        return MatchRule.FORM
    return MatchRule.SHARED_NAME if spelling.descriptive and rule.is_sure else rule


def _matches(supplier: Supplier, found: Sequence[Reading], index: SpellingIndex) -> RuleMatches:
    yield from _by_domain(supplier, found, index)
    searched: set[Words] = set()
    for reading in found:
        matches = _same_name(reading, index)
        if reading.certainty is Certainty.UMLAUT:
            yield from (match for match in (*matches, *_look_alikes(reading, index)) if match[1].has_umlaut)
            continue
        yield from matches
        if reading.words and reading.words not in searched:
            searched.add(reading.words)
            yield from _look_alikes(reading, index)
        if reading.certainty is Certainty.SURE and not reading.name.is_address:
            yield from ((MatchRule.DOMAIN_LIKE, title) for title in domain_titles(reading.name.tokens, index))


def _by_domain(supplier: Supplier, found: Sequence[Reading], index: SpellingIndex) -> RuleMatches:
    names = [reading for reading in found if reading.certainty is Certainty.SURE and not reading.name.is_address]
    for domain in supplier.domains:
        rule = MatchRule.SHARED_DOMAIN if index.is_shared_domain(domain) else MatchRule.DOMAIN
        yield from ((rule, spelling) for spelling in index.with_domain(domain))
        yield from ((MatchRule.LISTED_DOMAIN, spelling) for spelling in index.listing_domain(domain))
        yield from _cut_off_titles(domain.replace(".", "").replace("-", ""), index)
        label = label_of(domain)
        is_initials = any(are_initials(label, reading.name.tokens) for reading in names)
        for part, spelling in index.named(label):
            if part is Part.NAME and spelling.key == label and not is_generic(spelling.tokens.split()):
                if is_initials:
                    # Many organisations have the same initials. The one that is known by them has the .com.
                    yield MatchRule.INITIALS if domain == f"{label}.com" else MatchRule.DOMAIN_LIKE, spelling
                elif not names and len(label) > MIN_KEY_LENGTH:
                    yield MatchRule.SPELLS_DOMAIN, spelling


def _same_name(reading: Reading, index: SpellingIndex) -> RuleMatches:
    name, core = reading.name, "".join(reading.words)
    entries = index.named(name.key) + (index.named(core) if core != name.key else [])
    if reading.certainty is Certainty.FRAGMENT and len(reading.words) == 1 and not index.is_brand(core):
        # `Summit` in brackets says too little, but `Summit Group` may be that very victim.
        yield from ((MatchRule.RELATED, spelling) for _, spelling in entries if spelling.key == name.key != core)
        return
    if entries:
        # Initials are ambiguous once the catalogues give them two domains.
        domains = {spelling.domain for part, spelling in entries if part is not Part.MENTION} - {None}
        is_ambiguous = name.cut or name.descriptive or (len(name.key) < MIN_KEY_LENGTH and len(domains) > 1)
        is_shared = is_generic(name.tokens) or _is_common_county(reading.words)
        is_sure = not (is_ambiguous or is_shared or index.is_kind_of_organisation(reading.words))
        for part, spelling in entries:
            rule = _same_name_rule(reading, part, spelling)
            if reading.certainty in (Certainty.LIKELY, Certainty.FRAGMENT) and rule.is_same_name:
                rule = MatchRule.FORM if reading.certainty is Certainty.LIKELY else MatchRule.RELATED
            yield MatchRule.SHARED_NAME if rule.is_sure and not is_sure else rule, spelling
    yield from _cut_off_titles(name.key, index)
    if not is_plain(name.tokens):
        yield from ((MatchRule.ON_BEHALF, spelling) for spelling in index.filed_for(name.key))


def _is_common_county(words: Words) -> bool:
    """Many states have a `Jackson County`."""
    return len(words) == 2 and words[0] in COMMON_WORDS and words[1] in ("county", "township")


def _same_name_rule(reading: Reading, part: Part, spelling: Spelling) -> MatchRule:
    name = reading.name
    if part is Part.MENTION:
        return MatchRule.ON_BEHALF
    if part is Part.ALIAS:
        is_exact = name.key in (*(spelling.aliases or ()), *(spelling.remarks or ()))
        if not (is_exact or _differ_only_in_form(reading, reading.words)):
            return MatchRule.FORM
        return MatchRule.ALIAS if len(name.key) > MIN_KEY_LENGTH else MatchRule.SHARED_NAME
    if part is Part.LABEL:
        is_tied = are_initials(name.key, spelling.tokens.split()) and spelling.domain == f"{name.key}.com"
        return MatchRule.INITIALS if is_tied else MatchRule.DOMAIN_LIKE
    same_name = MatchRule.ALIAS if spelling.is_given else MatchRule.NAME
    if spelling.key == name.key:
        return same_name
    if name.is_address:
        return MatchRule.DOMAIN_LIKE
    if spelling.is_address:
        # Initials and common words count only under .com.
        word = reading.words[0]
        is_distinct = len(reading.words) > 1 or (len(word) >= MIN_KEY_LENGTH and word not in COMMON_WORDS)
        is_own = is_distinct or spelling.domain == f"{word}.com"
        is_whole = _FAMILY_ENDINGS.isdisjoint(name.tokens) or label_of(spelling.domain or "") == name.key
        return MatchRule.SPELLS_DOMAIN if is_own and is_whole else MatchRule.DOMAIN_LIKE
    return same_name if _differ_only_in_form(reading, spelling.tokens.split()) else MatchRule.FORM


def _differ_only_in_form(reading: Reading, theirs: Sequence[str]) -> bool:
    """For names with the same main words: whether one only adds small words or a form such as `AG` to the other."""
    if "".join(reading.words) in COMMON_WORDS:
        return False
    ours = reading.name.tokens
    shorter, longer = sorted((FORMS.intersection(ours), FORMS.intersection(theirs)), key=len)
    is_long = sum(len(word) for word in ours if word not in FORMS) >= MIN_KEY_LENGTH - 1
    return is_long and shorter <= longer and _FAMILY_ENDINGS.isdisjoint(longer - shorter)


def _cut_off_titles(key: str, index: SpellingIndex) -> RuleMatches:
    return ((MatchRule.FORM, spelling) for spelling in index.cut_from(key))


def _look_alikes(reading: Reading, index: SpellingIndex) -> RuleMatches:
    words = reading.words
    is_fragment = reading.certainty is Certainty.FRAGMENT
    if is_fragment and not index.is_distinctive(words):
        return
    for rule, search in _SEARCHES[: 2 if is_fragment else None]:
        for core in search(words, index):
            is_weak = core != "".join(words) and (core in COMMON_WORDS or len(core) < MIN_KEY_LENGTH)
            for part, spelling in index.with_core(core):
                if is_weak and not _is_just(core, part, spelling, words):
                    continue
                if part is not Part.MENTION:
                    yield MatchRule.RELATED if is_fragment else rule, spelling
                elif rule is MatchRule.FORM and index.is_distinctive(words):
                    yield MatchRule.ON_BEHALF, spelling


def _is_just(word: str, part: Part, spelling: Spelling, supplier: Words) -> bool:
    """Whether a victim is known by a common word or by initials alone, so that it may be the supplier's brand."""
    if spelling.is_address or part is Part.LABEL:
        # Anyone may hold such a domain, except under .com.
        return spelling.domain == f"{word}.com"
    return (
        word not in COMMON_WORDS or "".join(supplier).startswith(spelling.key) or NEUTRAL_WORDS.issuperset(supplier[1:])
    )


def _other_keys(matches: Iterable[tuple[MatchRule, Spelling]], found: Sequence[Reading]) -> dict[str, set[int]]:
    """The other names that the supplier's own records give, such as its initials spelled out, and who gives each."""
    typed, given_by = {reading.name.key for reading in found}, dict[str, set[int]]()
    for rule, spelling in matches:
        if rule.is_same_name and not (spelling.parties or spelling.mask or spelling.cut or spelling.descriptive):
            keys = [] if spelling.is_address or is_generic(spelling.tokens.split()) else [spelling.key]
            for alias in spelling.aliases or ():
                # After a rename, a title can run both names together.
                keys += alias, spelling.key + alias, alias + spelling.key
            for key in keys:
                if key not in typed and not is_plain([key]):
                    given_by.setdefault(key, set()).update(_observations(spelling))
    return given_by


def _known_as(other_keys: Mapping[str, set[int]], index: SpellingIndex) -> list[_OtherName]:
    return [
        (spelling, tuple(sorted(given_by)))
        for key, given_by in other_keys.items()
        for part, spelling in index.named(key)
        if key == spelling.key or part is Part.ALIAS or (spelling.is_address and key == label_of(spelling.domain or ""))
    ]


def _fitting_masked_titles(
    suppliers: Mapping[Supplier, Lookups], index: SpellingIndex
) -> Iterator[tuple[Supplier, Spelling]]:
    owners: dict[str, list[Supplier]] = {}
    for supplier, lookups in suppliers.items():
        for text in lookups.masks_of:
            owners.setdefault(text, []).append(supplier)
    return ((supplier, spelling) for text, spelling in index.masked(owners) for supplier in owners[text])


# Where Japanese and Chinese characters start in Unicode. Two of them can be a whole name.
_FIRST_IDEOGRAPH = "\u3040"
_LOST_LETTER = re.compile(r"\?\w|\w\? \w|\ufffd")


def why_unchecked(supplier: Supplier) -> str | None:
    """Why a supplier with no match cannot be called clear, or None when it can."""
    if not supplier.domains and any(map(_LOST_LETTER.search, supplier.names)):
        return "its name seems to have lost a letter, as when a sheet is not saved as UTF-8"
    if supplier.domains or any(map(_is_specific, _searched_names(supplier))):
        return None
    if not supplier.names:
        return "no name, and no domain of its own"
    name = parse_name(without_notes(supplier.names[0]))
    if name.masked or name.placeholder or name.descriptive or _is_not_a_name(name):
        return "that is no organisation's name, and there is no domain of its own"
    return f"the name is too {'generic' if is_generic(name.tokens) else 'short'} to check without a domain"


def why_unwatchable(supplier: Supplier) -> str | None:
    """Why no record can ever match a supplier. A short or generic name can match, though finding none proves little."""
    return None if _searched_names(supplier) else why_unchecked(supplier)


def _searched_names(supplier: Supplier) -> list[Name]:
    names = (reading.name for reading in readings(supplier) if reading.certainty is Certainty.SURE)
    return [name for name in names if not _is_not_a_name(name)]


def _is_specific(name: Name) -> bool:
    long_enough = len(name.key) >= MIN_KEY_LENGTH or max(name.key) >= _FIRST_IDEOGRAPH
    return long_enough and not (name.descriptive or is_generic(name.tokens))


def _is_not_a_name(name: Name) -> bool:
    """A number, a spreadsheet's `#VALUE!`, a sentence, or a page on a shared host."""
    is_error = name.display.startswith("#") and name.display.endswith(("!", "?"))
    return name.key.isdigit() or is_error or name.is_address or is_prose(name.display)
