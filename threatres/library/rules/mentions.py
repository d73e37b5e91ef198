"""Finds the known entities that a document names. Addresses are compared as text, and never contacted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from threatres.library.model.entity_types import CONCEPT, PERSON, PLACE, DocumentType
from threatres.library.rules.phrases import Phrase, find_phrases, phrase_key
from threatres.library.text.indicators import Indicators, about_security
from threatres.library.text.person_names import (
    FULL_NAME_PARTS,
    PersonName,
    compatible,
    is_person,
    is_short_form,
    person_name,
)
from threatres.library.text.work_keys import text_words
from threatres.model.entities import VICTIM
from threatres.normalize.domains import is_shared, registrable_domain
from threatres.normalize.names import MIN_KEY_LENGTH
from threatres.normalize.vocabulary import words


class DocumentWeights(NamedTuple):
    """How much a mention in one type of document counts."""

    # For addresses, domains, victims, actors and malware.
    security: float
    # For people, places and concepts.
    general: float


WEIGHTS = {
    DocumentType.THREAT_REPORT: DocumentWeights(security=0.95, general=0.8),
    DocumentType.INDICATOR_LIST: DocumentWeights(security=0.8, general=0.5),
    DocumentType.OTHER: DocumentWeights(security=0.6, general=0.8),
    DocumentType.BOOK: DocumentWeights(security=0.4, general=0.9),
}
# How certain it is that the words mean the entity.
CERTAIN, LIKELY, POSSIBLE = 1.0, 0.85, 0.6

# A digit beside a letter, or a capital inside a word, as in `APT29` and `LockBit`.
_DISTINCTIVE = re.compile(r"[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]")
# A longer word in capitals is a heading or legal text.
_LONGEST_ACRONYM = 5


class KnownEntity(NamedTuple):
    id: str
    type: str


class Mention(NamedTuple):
    entity: KnownEntity
    confidence: float
    # Each form in which the document writes it, with how often.
    forms: Counter[str]


class _MatchedForm(NamedTuple):
    """One way in which the document writes an entity."""

    entity: KnownEntity
    certainty: float
    form: str
    occurrences: int


class KnownNames:
    """An index of the names to look for."""

    def __init__(self, names: Iterable[tuple[KnownEntity, str]], hosts: Iterable[tuple[KnownEntity, str]] = ()) -> None:
        """`hosts` are the keys of sighted addresses, of known domains, and of victims' own domains."""
        self.names: dict[str, set[KnownEntity]] = {}
        self.people_by_surname: dict[str, list[tuple[PersonName, KnownEntity]]] = {}
        self.concepts: dict[tuple[str, ...], set[KnownEntity]] = {}
        self.hosts: dict[str, set[KnownEntity]] = {}
        for entity, name in names:
            if entity.type == PERSON:
                form = person_name(name)
                self.people_by_surname.setdefault(form.surname, []).extend([(form, entity)] if is_person(name) else [])
            elif entity.type == CONCEPT and not name.isupper():
                self.concepts.setdefault(tuple(text_words(name)), set()).add(entity)
            else:
                self.names.setdefault(phrase_key(name), set()).add(entity)
        self.add_hosts(hosts)

    def add_hosts(self, hosts: Iterable[tuple[KnownEntity, str]]) -> None:
        for entity, host in hosts:
            self.hosts.setdefault(host, set()).add(entity)


def find_mentions(text: str, document_type: DocumentType, indicators: Indicators, known: KnownNames) -> list[Mention]:
    if not (weights := WEIGHTS.get(document_type)):
        return []
    search = _DocumentSearch(text, document_type, known)
    # People go first, because `names` skips the surnames of the people that were found.
    matches = [*search.people(), *search.names(), *search.concepts(), *_hosts(indicators, known.hosts)]
    certainties: dict[KnownEntity, float] = {}
    forms: dict[KnownEntity, Counter[str]] = {}
    for match in matches:
        certainties[match.entity] = max(match.certainty, certainties.get(match.entity, 0))
        forms.setdefault(match.entity, Counter())[match.form] += match.occurrences
    mentions = []
    for entity, certainty in certainties.items():
        weight = weights.general if entity.type in (PERSON, PLACE, CONCEPT) else weights.security
        mentions.append(Mention(entity, round(certainty * weight, 2), forms[entity]))
    return mentions


def _unambiguous(entities: Iterable[KnownEntity]) -> list[KnownEntity]:
    """Of the entities that share a name, those that are the only one of their type."""
    types = Counter(entity.type for entity in entities)
    return sorted(entity for entity in entities if types[entity.type] == 1)


def _hosts(indicators: Indicators, known: Mapping[str, set[KnownEntity]]) -> Iterator[_MatchedForm]:
    for host, count in (indicators.addresses + indicators.domains).items():
        matches = [_MatchedForm(entity, CERTAIN, host, count) for entity in _unambiguous(known.get(host, ()))]
        if (domain := registrable_domain(host)) != host and not is_shared(domain):
            matches += [_MatchedForm(entity, LIKELY, host, count) for entity in _unambiguous(known.get(domain, ()))]
        # A link to a page on a victim's public site is about that page, so it is no mention of the victim.
        is_cited = host in indicators.only_in_urls and host.removeprefix("www.") == domain
        yield from (match for match in matches if not (is_cited and match.entity.type == VICTIM))


class _DocumentSearch:
    """Searches one document's text for known names."""

    def __init__(self, text: str, document_type: DocumentType, known: KnownNames) -> None:
        self._text, self._document_type, self._known = text, document_type, known
        self._phrases = find_phrases(text)
        # The surnames of the people that were found. After `Nikola Tesla`, a bare `Tesla` is not the company.
        self._surnames = set[str]()

    @cached_property
    def _words(self) -> list[str]:
        return text_words(self._text)

    @cached_property
    def _words_as_written(self) -> set[str]:
        return {word.strip('.,;:!?"”') for word in set(self._text.split())}

    @cached_property
    def _is_about_threats(self) -> bool:
        return self._document_type is not DocumentType.BOOK or about_security(self._words)

    def _is_ordinary(self, word: str) -> bool:
        """Whether it is an everyday word, or one that this document also writes in lower case."""
        word = word.lower()
        return word in words("ordinary_words") or word in words("sentence_openers") or word in self._words_as_written

    def people(self) -> Iterator[_MatchedForm]:
        """A bare surname, or one with an initial, counts only if the document names one person in full who fits it."""
        written: dict[str, Counter[tuple[PersonName, str]]] = {}
        for phrase in self._phrases:
            for end, key in enumerate(phrase.keys, 1):
                if key in self._known.people_by_surname and phrase.can_end_name(end):
                    form = phrase.text(self._start_of_name(phrase, end), end)
                    written.setdefault(key, Counter())[person_name(form), form] += phrase.occurrences
        for surname, forms in written.items():
            in_full = {
                name: self._people_named(name) for name, _ in forms if name.has_spelt_out_name or len(name.given) > 1
            }
            for (name, form), count in forms.items():
                options = [people for other, people in in_full.items() if other == name or compatible(name, other)]
                options_agree = options and all(people == options[0] for people in options)
                people = in_full.get(name) or (options[0] if options_agree else [])
                if len(people) == 1 and (name.given or not self._is_ordinary(form)):
                    self._surnames.add(surname)
                    # A shortened name is more likely to belong to someone else.
                    is_exact = (name, people[0]) in self._known.people_by_surname[surname]
                    yield _MatchedForm(people[0], LIKELY if is_exact and name.given else POSSIBLE, form, count)

    def _start_of_name(self, phrase: Phrase, end: int) -> int:
        start = end - 1
        while not phrase.can_start_name(start):
            start -= 1
        # Skip ordinary words before a given name and a surname, as in `Inventor Nikola Tesla`.
        while end - start > FULL_NAME_PARTS and len(phrase.keys[start]) > 1 and self._is_ordinary(phrase.words[start]):
            start += 1
        return start

    def _people_named(self, name: PersonName) -> list[KnownEntity]:
        """The known people that a written name can mean.

        Initials match only a person who is known by initials. Every middle name is needed, at least as an initial,
        because `Albert Hall` is seldom Albert Neely Hall.
        """
        return sorted(
            {
                person
                for known, person in self._known.people_by_surname.get(name.surname, ())
                if len(known.given) <= len(name.given)
                and (is_short_form(name, known) if name.has_spelt_out_name else name == known)
            }
        )

    def names(self) -> Iterator[_MatchedForm]:
        """Victims, threat entities, places and acronyms. Of overlapping names, the longest is taken."""
        for phrase in self._phrases:
            taken = set[int]()
            for start, end in phrase.spans():
                entities = self._known.names.get("".join(phrase.keys[start:end]))
                if entities and taken.isdisjoint(range(start, end)) and phrase.keys[start] and phrase.keys[end - 1]:
                    taken.update(range(start, end))
                    is_threat = any(entity.type not in (VICTIM, PLACE, CONCEPT) for entity in entities)
                    for entity in _unambiguous(entities):
                        certainty = self._certainty(entity, phrase, start, end)
                        # A company that shares its name with a threat entity counts only with its legal form.
                        if certainty and not (is_threat and entity.type == VICTIM and certainty < CERTAIN):
                            yield _MatchedForm(entity, certainty, phrase.text(start, end), phrase.occurrences)

    def _certainty(self, entity: KnownEntity, phrase: Phrase, start: int, end: int) -> float | None:
        """None if these words of the phrase do not mean the entity."""
        form, is_one_word = phrase.text(start, end), end - start == 1
        stands_alone = phrase.can_start_name(start) and phrase.can_end_name(end)
        if entity.type == CONCEPT:
            return CERTAIN if form.isupper() else None
        if is_one_word and phrase.keys[start] in self._surnames:
            return None
        if entity.type == PLACE:
            return CERTAIN if (stands_alone or not is_one_word) and self._is_place(phrase, start, end) else None
        cues = words("legal_forms" if entity.type == VICTIM else "threat_cues")
        is_distinctive = not is_one_word or _DISTINCTIVE.search(form)
        if phrase.word_after(end) in cues and (phrase.can_start_name(start) or is_distinctive):
            return CERTAIN
        if not self._is_about_threats or len(phrase_key(form)) < MIN_KEY_LENGTH or form.isdigit():
            return None
        if not is_one_word and all(map(self._is_ordinary, phrase.words[start:end])):
            return POSSIBLE if stands_alone else None
        if is_distinctive:
            return LIKELY
        is_heading = entity.type == VICTIM and form.isupper() and len(form) > _LONGEST_ACRONYM
        return POSSIBLE if stands_alone and not is_heading and not self._is_ordinary(form) else None

    def _is_place(self, phrase: Phrase, start: int, end: int) -> bool:
        # `O Man` is not Oman, though `U S A` is a country.
        if len(phrase.keys[start]) == 1 and len(phrase.keys[end - 1]) > 1:
            return False
        is_ambiguous = phrase.keys[start] in words("ambiguous_places")
        return not is_ambiguous or bool(re.search(rf"\b(?:in|from) {phrase.text(start, end)}\b", self._text))

    def concepts(self) -> Iterator[_MatchedForm]:
        """The user's terms, in any letter case, singular or plural."""
        if not self._known.concepts:
            return
        # Two spaces between words, so that `count` finds a term that directly follows itself.
        present, joined = set(self._words), f" {'  '.join(self._words)} "
        for term, entities in self._known.concepts.items():
            for form in ((*term[:-1], term[-1] + ending) for ending in ("", "s", "es") if term):
                if present.issuperset(form) and (count := joined.count(f" {'  '.join(form)} ")):
                    for entity in _unambiguous(entities):
                        yield _MatchedForm(entity, CERTAIN, " ".join(form), count)
