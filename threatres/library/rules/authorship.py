"""Who wrote a work, from lists of authors that disagree.

Lists go wrong far more often by leaving an author out than by adding one, so the vote is on each name and not on
whole lists, and a list that gives only one name is weak evidence against the others.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import DamerauLevenshtein

from threatres.library.text.person_names import compatible, fits, is_person, person_name

# A name is credited when its claimants are at least this share of those who could be expected to list it.
CO_AUTHOR_SHARE = 0.4
# How much a claimant who gives one name counts against a second.
LONE_NAME_WEIGHT = 0.2


@dataclass
class Candidate:
    """One author, as all claimants spell them."""

    spellings: Counter[str] = field(default_factory=Counter)
    claimants: set[str] = field(default_factory=set)
    # Its places in the lists that have more than one name.
    places: list[int] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The fullest spelling that enough claimants agree with."""
        forms = {name: person_name(name) for name in self.spellings}
        agreeing = {
            name: sum(count for other, count in self.spellings.items() if fits(forms[other], form))
            for name, form in forms.items()
        }
        named = {name: count for name, count in self.spellings.items() if forms[name].given} or self.spellings
        pool = [name for name, count in named.items() if count >= max(named.values()) / 4]
        return min(pool, key=lambda name: (-agreeing[name], -self.spellings[name], name))


@dataclass
class Vote:
    # In the order of the title page.
    credited: list[Candidate]
    # Rivals with too much support to dismiss. A person has to choose.
    disputed: list[Candidate]
    claimants: int


def vote(claims: Mapping[str, Sequence[Sequence[str]]]) -> Vote:
    """`claims` maps each claimant to the lists of names that it gave."""
    candidates = _candidates(claims)
    if not candidates:
        return Vote([], [], 0)
    names_given = Counter(claimant for one in candidates for claimant in one.claimants)
    first, *others = sorted(candidates, key=lambda one: -len(one.claimants))
    credited, disputed = [first], []
    for one in others:
        against = sum(
            1 if count > 1 else LONE_NAME_WEIGHT
            for claimant, count in names_given.items()
            if claimant not in one.claimants
        )
        if not any(one.claimants & author.claimants for author in credited):
            disputed += [one] if len(one.claimants) > len(first.claimants) / 2 else []
        elif len(one.claimants) >= CO_AUTHOR_SHARE * (len(one.claimants) + against):
            credited.append(one)
    if any(len(one.claimants) == len(first.claimants) for one in disputed):
        credited, disputed = [], [*credited, *disputed]
    credited.sort(key=lambda one: sum(one.places) / len(one.places) if one.places else 0)
    return Vote(credited, disputed, len(names_given))


def _candidates(claims: Mapping[str, Sequence[Sequence[str]]]) -> list[Candidate]:
    lists = [(claimant, names) for claimant in sorted(claims) for names in claims[claimant]]
    counts = Counter(name for _, name in {(claimant, name) for claimant, names in lists for name in names})
    candidates: list[Candidate] = []
    meant: dict[str, list[Candidate]] = {}
    for name in sorted(counts, key=lambda name: (not person_name(name).given, -counts[name], name)):
        alike = [one for one in candidates if _same_author(name, next(iter(one.spellings)))]
        if not alike and (inside := _run_together(name, candidates)):
            meant[name] = inside
            continue
        if not alike:
            candidates.append(Candidate())
        meant[name] = alike[:1] or candidates[-1:]
        meant[name][0].spellings[name] = counts[name]
    for claimant, names in lists:
        listed = [one for name in names for one in meant[name]]
        for place, one in enumerate(listed):
            one.claimants.add(claimant)
            one.places += [place] if len(listed) > 1 else []
    return candidates


def _same_author(one: str, other: str) -> bool:
    """On one work, a short form or a slip of one letter is the same author, which it would not be across works."""
    left, right = person_name(one), person_name(other)
    if not (is_person(one) and is_person(other)):
        return left == right
    if not _nearly(left.surname, right.surname) or (left.suffix and right.suffix and left.suffix != right.suffix):
        return False
    if compatible(left._replace(surname=right.surname), right):
        # Several given names more are likely another author's name, run together with this one.
        return len(left.given) <= max(2, len(right.given) + 1)
    if left.surname != right.surname:
        return False
    first, second = left.given[0], right.given[0]
    goes_by_middle_name = len(first) > 1 and (first in right.given[1:] or second in left.given[1:])
    variant = first.startswith(second) or second.startswith(first) or _nearly(first, second)
    return goes_by_middle_name or (variant and left.given[1:2] in ((), right.given[1:2]))


def _nearly(one: str, other: str) -> bool:
    return one == other or (min(len(one), len(other)) > 4 and DamerauLevenshtein.distance(one, other) == 1)


def _run_together(name: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The better attested authors inside a name that is several run together, or one reversed without a comma."""
    form = person_name(name)
    known = [(one, person_name(next(iter(one.spellings)))) for one in candidates]
    inside = [
        one
        for one, its in known
        if its.surname in form.given and its.given and its.given[0] in (*form.given, form.surname)
    ]
    return inside and inside + [one for one, its in known if its.surname == form.surname and one not in inside][:1]
