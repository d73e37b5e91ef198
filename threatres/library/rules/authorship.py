"""Decides who wrote a work by a vote among lists of authors that disagree.

A claimant is whoever gave a list, such as a bookseller. Lists omit an author far more often than they add a wrong one.
So the vote is on each name and not on whole lists, and a list of one name counts little against a second author.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import DamerauLevenshtein

from threatres.library.text.person_names import compatible, is_person, is_short_form, person_name

# A co-author is credited with at least this share of the votes for and against.
CO_AUTHOR_SHARE = 0.4
# The vote against a co-author by a claimant who gives only one name. Other claimants have a vote of 1.
LONE_NAME_WEIGHT = 0.2
# A rival goes to review with more than this share of the leading candidate's claimants.
_RIVAL_SHARE = 0.5
# A spelling can be the one shown if it is at least this common, relative to the commonest.
_COMMON_SPELLING_SHARE = 0.25
# In a shorter name, one different letter makes another name.
_MIN_TYPO_LENGTH = 5


@dataclass
class AuthorCandidate:
    """One possible author, with every spelling that the claimants use."""

    spellings: Counter[str] = field(default_factory=Counter)
    claimants: set[str] = field(default_factory=set)
    # Its positions in the lists that have more than one name.
    positions: list[int] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Of the common spellings, the one that most others are a short form of."""
        parsed = {name: person_name(name) for name in self.spellings}
        support = {
            name: sum(count for other, count in self.spellings.items() if is_short_form(parsed[other], form))
            for name, form in parsed.items()
        }
        counts = {name: count for name, count in self.spellings.items() if parsed[name].given} or self.spellings
        common = [name for name, count in counts.items() if count >= _COMMON_SPELLING_SHARE * max(counts.values())]
        return min(common, key=lambda name: (-support[name], -self.spellings[name], name))

    @property
    def first_spelling(self) -> str:
        return next(iter(self.spellings))

    @property
    def mean_position(self) -> float:
        return sum(self.positions) / len(self.positions) if self.positions else 0


@dataclass
class AuthorVote:
    # In the order in which the lists give them.
    credited: list[AuthorCandidate]
    # Rivals with too much support to dismiss. A person has to choose.
    disputed: list[AuthorCandidate]
    claimants: int


def vote(claims: Mapping[str, Sequence[Sequence[str]]]) -> AuthorVote:
    """`claims` maps each claimant to the lists of names that it gave."""
    candidates = _candidates(claims)
    if not candidates:
        return AuthorVote([], [], 0)
    names_given = Counter(claimant for candidate in candidates for claimant in candidate.claimants)
    leader, *others = sorted(candidates, key=lambda candidate: -len(candidate.claimants))
    credited, disputed = [leader], []
    for candidate in others:
        votes_for = len(candidate.claimants)
        votes_against = sum(
            1 if count > 1 else LONE_NAME_WEIGHT
            for claimant, count in names_given.items()
            if claimant not in candidate.claimants
        )
        is_rival = not any(candidate.claimants & author.claimants for author in credited)
        if is_rival:
            if votes_for > _RIVAL_SHARE * len(leader.claimants):
                disputed.append(candidate)
        elif votes_for >= CO_AUTHOR_SHARE * (votes_for + votes_against):
            credited.append(candidate)
    if any(len(rival.claimants) == len(leader.claimants) for rival in disputed):
        credited, disputed = [], [*credited, *disputed]
    credited.sort(key=lambda author: author.mean_position)
    return AuthorVote(credited, disputed, len(names_given))


def _candidates(claims: Mapping[str, Sequence[Sequence[str]]]) -> list[AuthorCandidate]:
    """Group the spellings into authors. Common spellings go first, and bare surnames last."""
    lists = [(claimant, names) for claimant in sorted(claims) for names in claims[claimant]]
    counts = Counter(name for _, name in {(claimant, name) for claimant, names in lists for name in names})
    candidates: list[AuthorCandidate] = []
    meant_by: dict[str, list[AuthorCandidate]] = {}
    for name in sorted(counts, key=lambda name: (not person_name(name).given, -counts[name], name)):
        author = next((known for known in candidates if _same_author(name, known.first_spelling)), None)
        if author is None:
            if run_together := _authors_inside(name, candidates):
                meant_by[name] = run_together
                continue
            candidates.append(author := AuthorCandidate())
        meant_by[name] = [author]
        author.spellings[name] = counts[name]
    for claimant, names in lists:
        listed = [candidate for name in names for candidate in meant_by[name]]
        for position, candidate in enumerate(listed):
            candidate.claimants.add(claimant)
            if len(listed) > 1:
                candidate.positions.append(position)
    return candidates


def _same_author(left_name: str, right_name: str) -> bool:
    """Whether two names on one work are the same author. Unlike across works, short forms and typos are accepted."""
    left, right = person_name(left_name), person_name(right_name)
    if not (is_person(left_name) and is_person(right_name)):
        return left == right
    suffixes_differ = left.suffix and right.suffix and left.suffix != right.suffix
    if suffixes_differ or not _equal_or_typo(left.surname, right.surname):
        return False
    if compatible(left._replace(surname=right.surname), right):
        # Several extra given names are probably another author's name, run together with this one.
        return len(left.given) <= max(len(right.given), 1) + 1
    if left.surname != right.surname:
        return False
    left_first, right_first = left.given[0], right.given[0]
    uses_middle_name = len(left_first) > 1 and (left_first in right.given[1:] or right_first in left.given[1:])
    is_variant = (
        left_first.startswith(right_first)
        or right_first.startswith(left_first)
        or _equal_or_typo(left_first, right_first)
    )
    return uses_middle_name or (is_variant and left.given[1:2] in ((), right.given[1:2]))


def _equal_or_typo(left: str, right: str) -> bool:
    if left == right:
        return True
    return min(len(left), len(right)) >= _MIN_TYPO_LENGTH and DamerauLevenshtein.distance(left, right) == 1


def _authors_inside(name: str, candidates: Sequence[AuthorCandidate]) -> list[AuthorCandidate]:
    """The known authors in a name such as `Ada Quill Tobias Varga`, or `Varga Tobias` without its comma."""
    form = person_name(name)
    known = [(candidate, person_name(candidate.first_spelling)) for candidate in candidates]
    inside = [
        candidate
        for candidate, author in known
        if author.surname in form.given and author.given and author.given[0] in (*form.given, form.surname)
    ]
    if not inside:
        return []
    at_end = [candidate for candidate, author in known if author.surname == form.surname and candidate not in inside]
    return inside + at_end[:1]
