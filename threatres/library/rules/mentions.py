"""Which known entities a document names. Everything in it is text: no address is ever looked up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from threatres.library.model import CONCEPT, PERSON, PLACE, DocumentType
from threatres.library.rules.phrases import Phrase, find_phrases, phrase_key
from threatres.library.text.indicators import Indicators, about_security
from threatres.library.text.person_names import PersonName, compatible, fits, is_person, person_name
from threatres.library.text.work_keys import text_words
from threatres.model.entities import VICTIM
from threatres.normalize.domains import is_shared, registrable_domain
from threatres.normalize.names import MIN_KEY_LENGTH
from threatres.normalize.vocabulary import words

# How far each type of document is believed about threats (addresses, domains, victims, actors), and about the rest.
WEIGHTS = {
    DocumentType.THREAT_REPORT: (0.95, 0.8),
    DocumentType.INDICATOR_LIST: (0.8, 0.5),
    DocumentType.OTHER: (0.6, 0.8),
    DocumentType.BOOK: (0.4, 0.9),
}
# How surely the words mean the entity.
CERTAIN, LIKELY, POSSIBLE = 1.0, 0.85, 0.6

_THREAT_CUES = frozenset({"ransomware", "group", "gang", "apt", "malware", "backdoor", "operators", "affiliates"})
_DISTINCTIVE = re.compile(r"[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]")
# A longer word in capitals is a heading or legal text.
_LONGEST_ACRONYM = 5
# Countries that are also given names, or share their name with somewhere else.
_DOUBTFUL_PLACES = frozenset({"chad", "georgia", "jersey", "jordan", "guinea"})


class Target(NamedTuple):
    id: str
    type: str


class Mention(NamedTuple):
    target: Target
    confidence: float
    # Each form in which it is written, with how often.
    forms: Counter[str]


class _Hit(NamedTuple):
    target: Target
    strength: float
    form: str
    times: int


class Gazetteer:
    """The names to look for. A name that two entities of one type share means neither."""

    def __init__(self, names: Iterable[tuple[Target, str]], hosts: Iterable[tuple[Target, str]] = ()) -> None:
        """`hosts` are the keys of sighted addresses, of known domains, and of victims' own domains."""
        self.names: dict[str, set[Target]] = {}
        self.people: dict[str, list[tuple[PersonName, Target]]] = {}
        self.concepts: dict[tuple[str, ...], set[Target]] = {}
        self.hosts: dict[str, set[Target]] = {}
        for target, name in names:
            if target.type == PERSON:
                form = person_name(name)
                self.people.setdefault(form.surname, []).extend([(form, target)] if is_person(name) else [])
            elif target.type == CONCEPT and not name.isupper():
                self.concepts.setdefault(tuple(text_words(name)), set()).add(target)
            else:
                self.names.setdefault(phrase_key(name), set()).add(target)
        self.add_hosts(hosts)

    def add_hosts(self, hosts: Iterable[tuple[Target, str]]) -> None:
        for target, host in hosts:
            self.hosts.setdefault(host, set()).add(target)


def find_mentions(text: str, kind: DocumentType, indicators: Indicators, known: Gazetteer) -> list[Mention]:
    if kind not in WEIGHTS:
        return []
    search = _Search(text, kind, known)
    hits = [*search.people(), *search.names(), *search.concepts(), *_hosts(indicators, known.hosts)]
    strength: dict[Target, float] = {}
    forms: dict[Target, Counter[str]] = {}
    for hit in hits:
        strength[hit.target] = max(hit.strength, strength.get(hit.target, 0))
        forms.setdefault(hit.target, Counter())[hit.form] += hit.times
    return [
        Mention(target, round(sure * WEIGHTS[kind][target.type in (PERSON, PLACE, CONCEPT)], 2), forms[target])
        for target, sure in strength.items()
    ]


def _unambiguous(targets: Iterable[Target]) -> list[Target]:
    types = Counter(target.type for target in targets)
    return sorted(target for target in targets if types[target.type] == 1)


def _hosts(indicators: Indicators, known: Mapping[str, set[Target]]) -> Iterator[_Hit]:
    for host, times in (indicators.addresses + indicators.domains).items():
        hits = [_Hit(target, CERTAIN, host, times) for target in _unambiguous(known.get(host, ()))]
        if (domain := registrable_domain(host)) != host and not is_shared(domain):
            hits += [_Hit(target, LIKELY, host, times) for target in _unambiguous(known.get(domain, ()))]
        # A page on a public site is a citation or a dead drop, and says nothing of the site's owner.
        is_cited = host in indicators.only_pages and host.removeprefix("www.") == domain
        yield from (hit for hit in hits if not (is_cited and hit.target.type == VICTIM))


class _Search:
    def __init__(self, text: str, kind: DocumentType, known: Gazetteer) -> None:
        self._text, self._kind, self._known = text, kind, known
        self._phrases = find_phrases(text)
        # The surnames of the people named in full. In this document, `Tesla` is then no company.
        self._surnames = set[str]()

    @cached_property
    def _words(self) -> list[str]:
        return text_words(self._text)

    @cached_property
    def _as_written(self) -> set[str]:
        return {word.strip('.,;:!?"”') for word in set(self._text.split())}

    @cached_property
    def _about_threats(self) -> bool:
        return self._kind is not DocumentType.BOOK or about_security(self._words)

    def _is_ordinary(self, word: str) -> bool:
        word = word.lower()
        return word in words("ordinary_words") or word in words("sentence_openers") or word in self._as_written

    def people(self) -> Iterator[_Hit]:
        """A surname alone, or with initials, counts only for the one person who is named in full under it."""
        written: dict[str, Counter[tuple[PersonName, str]]] = {}
        for phrase in self._phrases:
            for end, key in enumerate(phrase.keys, 1):
                if key in self._known.people and phrase.closes(end):
                    form = phrase.text(self._start_of_name(phrase, end), end)
                    written.setdefault(key, Counter())[person_name(form), form] += phrase.times
        for surname, forms in written.items():
            full = {name: self._holders(name) for name, _ in forms if name.fullness[0] or len(name.given) > 1}
            for (name, form), times in forms.items():
                meant = [holders for other, holders in full.items() if other == name or compatible(name, other)]
                holders = full.get(name) or (meant[0] if meant and all(one == meant[0] for one in meant) else [])
                if len(holders) == 1 and (name.given or not self._is_ordinary(form)):
                    self._surnames.add(surname)
                    # With a name cut to its initial, it is more easily a namesake.
                    whole = (name, holders[0]) in self._known.people[surname]
                    yield _Hit(holders[0], LIKELY if whole and name.given else POSSIBLE, form, times)

    def _start_of_name(self, phrase: Phrase, end: int) -> int:
        at = end - 1
        while not phrase.opens(at):
            at -= 1
        # `Inventor Nikola Tesla`.
        while end - at > 2 and len(phrase.keys[at]) > 1 and self._is_ordinary(phrase.words[at]):
            at += 1
        return at

    def _holders(self, name: PersonName) -> list[Target]:
        """Initials alone are too little to tell a known person from an unknown one, unless that is all they use.

        So is a name without its middle name: the Albert Hall is not Albert Neely Hall.
        """
        known = (one for one in self._known.people.get(name.surname, ()) if len(one[0].given) <= len(name.given))
        return sorted({target for form, target in known if (fits(name, form) if name.fullness[0] else name == form)})

    def names(self) -> Iterator[_Hit]:
        for phrase in self._phrases:
            taken = set[int]()
            for at, end in phrase.spans():
                targets = self._known.names.get("".join(phrase.keys[at:end]))
                if targets and taken.isdisjoint(range(at, end)) and phrase.keys[at] and phrase.keys[end - 1]:
                    taken.update(range(at, end))
                    is_threat = any(target.type not in (VICTIM, PLACE, CONCEPT) for target in targets)
                    for target in _unambiguous(targets):
                        strength = self._strength(target, phrase, at, end)
                        # A company that shares a group's name needs its legal form.
                        if strength and not (is_threat and target.type == VICTIM and strength < CERTAIN):
                            yield _Hit(target, strength, phrase.text(at, end), phrase.times)

    def _strength(self, target: Target, phrase: Phrase, at: int, end: int) -> float | None:
        form, alone = phrase.text(at, end), phrase.opens(at) and phrase.closes(end)
        one_word = end - at == 1
        if target.type == CONCEPT:
            return CERTAIN if form.isupper() else None
        if one_word and phrase.keys[at] in self._surnames:
            return None
        if target.type == PLACE:
            doubtful = phrase.keys[at] in _DOUBTFUL_PLACES and not re.search(rf"\b(?:in|from) {form}\b", self._text)
            # `O Man` is not Oman, though `U S A` is a country.
            broken = len(phrase.keys[at]) == 1 and len(phrase.keys[end - 1]) > 1
            return CERTAIN if (alone or not one_word) and not doubtful and not broken else None
        cues = words("legal_forms") if target.type == VICTIM else _THREAT_CUES
        if phrase.following(end) in cues and (phrase.opens(at) or not one_word or _DISTINCTIVE.search(form)):
            return CERTAIN
        if not self._about_threats or len(phrase_key(form)) < MIN_KEY_LENGTH or form.isdigit():
            return None
        if not one_word or _DISTINCTIVE.search(form):
            plain = all(map(self._is_ordinary, phrase.words[at:end])) and not one_word
            return None if plain and not alone else POSSIBLE if plain else LIKELY
        shouted = target.type == VICTIM and form.isupper() and len(form) > _LONGEST_ACRONYM
        return POSSIBLE if alone and not shouted and not self._is_ordinary(form) else None

    def concepts(self) -> Iterator[_Hit]:
        """A user's terms, in any case, and in the plural."""
        if not self._known.concepts:
            return
        present, joined = set(self._words), f" {'  '.join(self._words)} "
        for term, targets in self._known.concepts.items():
            for form in ((*term[:-1], term[-1] + ending) for ending in ("", "s", "es") if term):
                if present.issuperset(form) and (times := joined.count(f" {'  '.join(form)} ")):
                    yield from (_Hit(target, CERTAIN, " ".join(form), times) for target in _unambiguous(targets))
