"""Which names are one person. A short form joins a fuller one only while no second candidate makes it ambiguous."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from threatres.library.model import AUTHORITY_IDS
from threatres.library.text.person_names import PersonName, compatible, fits, person_name
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.records import Fields
from threatres.resolution.rules.clustering import Guard, Judged, cluster

# An ambiguous name is put to a reviewer with this many of its candidates.
_ASKED = 3


class _Identity(NamedTuple):
    """What tells namesakes apart. A name on a title page has none of it."""

    ids: frozenset[tuple[str, str]] = frozenset()
    born: frozenset[int] = frozenset()


class _Name(NamedTuple):
    form: PersonName
    # An identified person is one holder of a name. Records with only the name count together as another.
    nodes: list[int]
    identity: _Identity | None
    is_alias: bool = False


def group_people(records: Mapping[int, Fields], variants: Sequence[Edge], decided: Judged) -> Grouping:
    """`variants` tie the spellings of one author on one work, each as `right`, to the spelling that was chosen."""
    identities = [_Identity()] * (max(records, default=-1) + 1)
    edges, holders = list(variants), dict[tuple[str, str], int]()
    for node, fields in records.items():
        ids = [(scheme, fields[scheme]) for scheme in AUTHORITY_IDS if scheme in fields]
        identities[node] = _Identity(frozenset(ids), frozenset([fields["born"]] if "born" in fields else ()))
        for held in ids:
            if (first := holders.setdefault(held, node)) != node:
                edges.append(Edge(1, first, node, "same_identifier", " ".join(held)))

    guard = Guard(identities, _combine, _veto)
    # Two authorities' records of one person, or two people judged the same, are not rival candidates.
    known = cluster(list(records), [edge for edge in edges if edge.rule == "same_identifier"], decided, guard)
    person_of = {node: members[0] for members in known.clusters for node in members}
    secondary = {edge.right for edge in variants}
    doubts: list[Declined] = []
    for names in _by_surname({n: f for n, f in records.items() if n not in secondary}, identities):
        for found in _Surname(names, person_of).matches(records):
            if isinstance(found, Declined):
                doubts.append(found)
            else:
                edges.append(found)
    grouping = cluster(list(records), edges, decided, guard)
    return grouping._replace(declined=[*grouping.declined, *doubts])


def _by_surname(records: Mapping[int, Fields], identities: Sequence[_Identity]) -> Iterable[list[_Name]]:
    blocks: dict[str, list[_Name]] = {}
    plain: dict[PersonName, list[int]] = {}
    for node, fields in records.items():
        form = person_name(fields["name"])
        identity = identities[node] if any(identities[node]) or "aliases" in fields else None
        if identity:
            blocks.setdefault(form.surname, []).append(_Name(form, [node], identity))
            for alias in dict.fromkeys(map(person_name, fields.get("aliases", ()))).keys() - {form}:
                blocks.setdefault(alias.surname, []).append(_Name(alias, [node], identity, is_alias=True))
        else:
            plain.setdefault(form, []).append(node)
    for form, nodes in plain.items():
        blocks.setdefault(form.surname, []).append(_Name(form, nodes, None))
    return blocks.values()


class _Surname:
    """All the names that share one surname."""

    def __init__(self, names: Sequence[_Name], person_of: Mapping[int, int]) -> None:
        self._names, self._person_of = names, person_of
        self._by_initial: dict[str, list[_Name]] = {}
        for name in names:
            self._by_initial.setdefault("".join(name.form.given)[:1], []).append(name)

    def matches(self, records: Mapping[int, Fields]) -> Iterator[Edge | Declined]:
        for name in (name for name in self._names if not name.is_alias):
            found, first = self._candidates(name), name.nodes[0]
            if self._has_rivals(found):
                doubt = f"ambiguous: it fits {len({self._person_of[other.nodes[0]] for other in found})} people"
            else:
                doubt = self._doubt(name, found[0]) if found else ""
                yield from (Edge(0.9, first, node, "same_name", records[node]["name"]) for node in name.nodes[1:])
            for other in found[: _ASKED if doubt else 1]:
                rule = "known_alias" if other.is_alias else "same_name" if other.form == name.form else "fuller_name"
                evidence = f"{records[first]['name']} / {records[other.nodes[0]]['name']}"
                edge = Edge(0.8 if name.form.given else 0.6, other.nodes[0], first, rule, evidence)
                yield from [Declined(edge._replace(right=node), doubt) for node in name.nodes] if doubt else [edge]

    def _near(self, name: _Name) -> Sequence[_Name]:
        return self._by_initial[name.form.given[0][0]] if name.form.given else self._names

    def _candidates(self, name: _Name) -> list[_Name]:
        """Fullest first. A short form that fits another candidate is no candidate of its own."""
        found = [other for other in self._near(name) if other.nodes[0] != name.nodes[0] and _may_be(name, other)]
        found = [a for a in found if a.identity or not any(b is not a and fits(a.form, b.form) for b in found)]
        return sorted(found, key=lambda other: (other.form.fullness, -other.nodes[0], other.form), reverse=True)

    def _has_rivals(self, found: Sequence[_Name]) -> bool:
        return any(
            self._person_of[a.nodes[0]] != self._person_of[b.nodes[0]]
            and not (_may_be(a, b) if a.identity and b.identity else compatible(a.form, b.form))
            for a, b in combinations(found, 2)
        )

    def _doubt(self, name: _Name, only: _Name) -> str:
        """Why a name should not join even its only candidate."""
        plain = [other.form for other in self._near(only) if not other.identity and compatible(other.form, only.form)]
        if not fits(name.form, only.form) and not all(compatible(name.form, form) for form in plain):
            return "ambiguous: the other name fits several people"
        # An authority file lists one holder of a surname among the many that it lacks.
        if only.identity and only.form.given and not any(form.given for form in plain):
            return "" if name.identity else "only the surname agrees"
        return ""


def _may_be(name: _Name, other: _Name) -> bool:
    """Whether `other` is a candidate for the person that `name` means."""
    if not other.identity:
        return not name.identity and compatible(name.form, other.form) and not fits(other.form, name.form)
    if not name.identity:
        # To an authority's `J. Smith`, any John or Jane would be compatible.
        telling = other.form.fullness[0] > 0 and not other.is_alias
        return compatible(name.form, other.form) if telling else fits(name.form, other.form)
    if _conflict(name.identity, other.identity):
        return False
    if name.identity.born and other.identity.born:
        return compatible(name.form, other.form)
    return name.form == other.form and name.form.fullness[0] > 0


def _combine(left: _Identity, right: _Identity) -> _Identity:
    return _Identity(left.ids | right.ids, left.born | right.born)


def _conflict(left: _Identity, right: _Identity) -> str:
    if left.born and right.born and abs(min(left.born) - min(right.born)) > 1:
        return f"born in different years: {min(left.born)}, {min(right.born)}"
    differing = dict(left.ids - right.ids).keys() & dict(right.ids - left.ids).keys()
    return f"different {min(differing).replace('_', ' ')}s" if differing else ""


def _veto(left: _Identity, right: _Identity, edge: Edge) -> str:
    return "" if edge.rule == "same_identifier" else _conflict(left, right)
