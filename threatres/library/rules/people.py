"""Groups names into people. A short form joins a fuller name only if it fits no other person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from threatres.library.model.entity_types import AUTHORITY_IDS
from threatres.library.text.person_names import PersonName, compatible, is_short_form, person_name
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.records import Fields
from threatres.resolution.rules.clustering import DecidedEdges, MergeGuard, cluster

_SAME_IDENTIFIER = "same_identifier"
# The strength of a match, by what agrees.
_IDENTIFIER_STRENGTH, _SAME_NAME_STRENGTH, _SHORT_FORM_STRENGTH, _SURNAME_STRENGTH = 1, 0.9, 0.8, 0.6
# An ambiguous name goes to review with this many of its candidates.
_CANDIDATES_TO_REVIEW = 3
# Authorities often disagree on a year of birth by this much.
_BIRTH_YEAR_TOLERANCE = 1


class _PersonIdentity(NamedTuple):
    """The authority ids and birth years that tell namesakes apart. A name from a title page has neither."""

    ids: frozenset[tuple[str, str]] = frozenset()
    born: frozenset[int] = frozenset()


class _NameEntry(NamedTuple):
    """One name of a record that has an identity, or else all the records that have this name and no identity."""

    form: PersonName
    nodes: list[int]
    identity: _PersonIdentity | None
    is_alias: bool = False


def group_people(records: Mapping[int, Fields], variants: Sequence[Edge], decided: DecidedEdges) -> Grouping:
    """`variants` join the spellings of one author on one work: `left` is the chosen spelling, and `right` another."""
    identities = [_PersonIdentity()] * (max(records, default=-1) + 1)
    first_with_id: dict[tuple[str, str], int] = {}
    id_edges = []
    for node, fields in records.items():
        ids = [(scheme, fields[scheme]) for scheme in AUTHORITY_IDS if scheme in fields]
        identities[node] = _PersonIdentity(frozenset(ids), frozenset([fields["born"]] if "born" in fields else ()))
        for identifier in ids:
            if (first := first_with_id.setdefault(identifier, node)) != node:
                id_edges.append(Edge(_IDENTIFIER_STRENGTH, first, node, _SAME_IDENTIFIER, " ".join(identifier)))

    guard = MergeGuard(identities, _combine, _veto)
    # Cluster on ids and decisions first, so that two records of one person do not count as rival candidates.
    known = cluster(list(records), id_edges, decided, guard)
    person_of = {node: members[0] for members in known.clusters for node in members}
    other_spellings = {edge.right for edge in variants}
    chosen_spellings = {node: fields for node, fields in records.items() if node not in other_spellings}
    edges, declined = [*variants, *id_edges], []
    for entries in _by_surname(chosen_spellings, identities):
        for match in _SurnameGroup(entries, person_of).matches(records):
            if isinstance(match, Declined):
                declined.append(match)
            else:
                edges.append(match)
    grouping = cluster(list(records), edges, decided, guard)
    return grouping._replace(declined=[*grouping.declined, *declined])


def _by_surname(records: Mapping[int, Fields], identities: Sequence[_PersonIdentity]) -> Iterable[list[_NameEntry]]:
    by_surname: dict[str, list[_NameEntry]] = {}
    unidentified: dict[PersonName, list[int]] = {}
    for node, fields in records.items():
        form = person_name(fields["name"])
        if any(identity := identities[node]) or "aliases" in fields:
            by_surname.setdefault(form.surname, []).append(_NameEntry(form, [node], identity))
            for alias in dict.fromkeys(map(person_name, fields.get("aliases", ()))).keys() - {form}:
                by_surname.setdefault(alias.surname, []).append(_NameEntry(alias, [node], identity, is_alias=True))
        else:
            unidentified.setdefault(form, []).append(node)
    for form, nodes in unidentified.items():
        by_surname.setdefault(form.surname, []).append(_NameEntry(form, nodes, None))
    return by_surname.values()


class _SurnameGroup:
    """All the names that share one surname."""

    def __init__(self, entries: Sequence[_NameEntry], person_of: Mapping[int, int]) -> None:
        self._entries, self._person_of = entries, person_of
        self._by_initial: dict[str, list[_NameEntry]] = {}
        for entry in entries:
            self._by_initial.setdefault("".join(entry.form.given)[:1], []).append(entry)

    def matches(self, records: Mapping[int, Fields]) -> Iterator[Edge | Declined]:
        for entry in (entry for entry in self._entries if not entry.is_alias):
            candidates, first = self._candidates(entry), entry.nodes[0]
            doubt: str | None
            if self._has_rivals(candidates):
                doubt = f"ambiguous: it fits {len({self._person(candidate) for candidate in candidates})} people"
            else:
                doubt = self._doubt(entry, candidates[0]) if candidates else None
                for node in entry.nodes[1:]:
                    yield Edge(_SAME_NAME_STRENGTH, first, node, "same_name", records[node]["name"])
            for other in candidates[: _CANDIDATES_TO_REVIEW if doubt else 1]:
                rule = "known_alias" if other.is_alias else "same_name" if other.form == entry.form else "fuller_name"
                evidence = f"{records[first]['name']} / {records[other.nodes[0]]['name']}"
                strength = _SHORT_FORM_STRENGTH if entry.form.given else _SURNAME_STRENGTH
                edge = Edge(strength, other.nodes[0], first, rule, evidence)
                yield from [Declined(edge._replace(right=node), doubt) for node in entry.nodes] if doubt else [edge]

    def _person(self, entry: _NameEntry) -> int:
        return self._person_of[entry.nodes[0]]

    def _with_same_initial(self, entry: _NameEntry) -> Sequence[_NameEntry]:
        return self._by_initial[entry.form.given[0][0]] if entry.form.given else self._entries

    def _candidates(self, entry: _NameEntry) -> list[_NameEntry]:
        """The names that this one may mean, fullest first. Short forms of another candidate are left out."""
        possible = [
            other
            for other in self._with_same_initial(entry)
            if other.nodes[0] != entry.nodes[0] and _may_mean(entry, other)
        ]
        fullest = [
            candidate
            for candidate in possible
            if candidate.identity
            or not any(other is not candidate and is_short_form(candidate.form, other.form) for other in possible)
        ]
        return sorted(fullest, key=lambda other: (other.form.fullness, -other.nodes[0], other.form), reverse=True)

    def _has_rivals(self, candidates: Sequence[_NameEntry]) -> bool:
        """Whether two of the candidates must be different people."""
        return any(
            self._person(left) != self._person(right)
            and not (_may_mean(left, right) if left.identity and right.identity else compatible(left.form, right.form))
            for left, right in combinations(candidates, 2)
        )

    def _doubt(self, entry: _NameEntry, candidate: _NameEntry) -> str | None:
        """The reason why a name should not join its only candidate, if there is one."""
        unidentified = [
            other.form
            for other in self._with_same_initial(candidate)
            if not other.identity and compatible(other.form, candidate.form)
        ]
        fits_all = all(compatible(entry.form, form) for form in unidentified)
        if not is_short_form(entry.form, candidate.form) and not fits_all:
            return "ambiguous: the other name fits several people"
        # An authority lists few of the people who have a surname, so the only one that it lists may be the wrong one.
        only_in_authority = candidate.identity and not any(form.given for form in unidentified)
        if only_in_authority and candidate.form.given and not entry.identity:
            return "only the surname agrees"
        return None


def _may_mean(entry: _NameEntry, other: _NameEntry) -> bool:
    """Whether `other` is a candidate for the person that `entry` means."""
    if not other.identity:
        return not entry.identity and compatible(entry.form, other.form) and not is_short_form(other.form, entry.form)
    if not entry.identity:
        # An alias, or a name such as `J. Smith`, is compatible with too many others. It takes only its short forms.
        is_specific = other.form.has_spelt_out_name and not other.is_alias
        return compatible(entry.form, other.form) if is_specific else is_short_form(entry.form, other.form)
    if _conflict(entry.identity, other.identity):
        return False
    if entry.identity.born and other.identity.born:
        return compatible(entry.form, other.form)
    return entry.form == other.form and entry.form.has_spelt_out_name


def _combine(left: _PersonIdentity, right: _PersonIdentity) -> _PersonIdentity:
    return _PersonIdentity(left.ids | right.ids, left.born | right.born)


def _conflict(left: _PersonIdentity, right: _PersonIdentity) -> str | None:
    if left.born and right.born and abs(min(left.born) - min(right.born)) > _BIRTH_YEAR_TOLERANCE:
        return f"born in different years: {min(left.born)}, {min(right.born)}"
    differing_schemes = dict(left.ids - right.ids).keys() & dict(right.ids - left.ids).keys()
    return f"different {min(differing_schemes).replace('_', ' ')}s" if differing_schemes else None


def _veto(left: _PersonIdentity, right: _PersonIdentity, edge: Edge) -> str | None:
    return None if edge.rule == _SAME_IDENTIFIER else _conflict(left, right)
