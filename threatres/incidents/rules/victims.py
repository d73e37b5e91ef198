"""The victim registry: which records are one organisation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from threatres.incidents.rules.coincidences import coincidences
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import Evidence, Level, best, listed_side_by_side
from threatres.incidents.rules.lookalikes import Lookalike, Spellings
from threatres.incidents.rules.namesakes import NOWHERE, Whereabouts, combine, disagreement, same_name, whereabouts
from threatres.incidents.rules.weak_names import is_weak, weak_names
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.rules import Rules
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import is_headline, name_key
from threatres.resolution.rules.clustering import Guard, Judged, cluster

# Link types for organisations that are tied and are not the same.
RELATED, ON_BEHALF_OF, MENTIONS = "related", "on_behalf_of", "mentions"

_SAME_DOMAIN, _DECIDED_ALIAS = 0.99, 0.95
_STRENGTH = {
    "alias": 0.8,
    "name_in_domain": 0.75,
    "name_variant": 0.75,
    "cut_off": 0.7,
    "typo": 0.65,
    "word_order": 0.6,
    "longer_name": 0.5,
}


def group_victims(
    corpus: Corpus, nodes: Sequence[int], rules: Rules, decided: Judged, aliases: Sequence[tuple[int, str]]
) -> tuple[Grouping, list[Edge]]:
    """The victims, and the ties between related ones. `aliases` are other names that decisions gave to records."""
    records = corpus.records
    places = [NOWHERE] * len(records)
    named: dict[str, list[int]] = defaultdict(list)
    hosted: dict[str, list[int]] = defaultdict(list)
    weak, addresses, annotated, with_domain = [], [], [], set()
    # One pass, since fetching each name from memory costs more than anything done with it.
    for node in nodes:
        name, domain = records[node].name, records[node].domain
        if domain:
            hosted[domain].append(node)
            with_domain.add(name.key)
        if name.aliases or name.remarks or name.parties:
            annotated.append(node)
        if is_weak(name):
            weak.append(node)
        elif not (domain and name.is_address):
            named[name.key].append(node)
        else:
            addresses.append(node)
    # A name such as `Norvale.com, Inc.` has the key of the bare address.
    for node in addresses:
        if records[node].name.key in named:
            named[records[node].name.key].append(node)

    spellings = Spellings(corpus, named, hosted, with_domain, annotated)
    for node in nodes:
        places[node] = whereabouts(corpus.reports[node], records[node], spellings.rarity)
    edges = [
        Edge(_SAME_DOMAIN, members[0], node, "same_domain", domain)
        for domain, members in hosted.items()
        for node in members[1:]
    ]
    declined: list[Declined] = []
    contested = {
        members[0]
        for key, members in named.items()
        if len(members) > 1 and same_name(corpus, places, key, members, edges, declined)
    }
    related = list(_stated_ties(spellings))
    for outcome in (
        *_judge(corpus, spellings.lookalikes(), contested),
        *weak_names(spellings, weak),
        *coincidences(spellings),
    ):
        if isinstance(outcome, Declined):
            declined.append(outcome)
        else:
            (related if outcome.rule == RELATED else edges).append(outcome)
    edges += _decided_aliases(corpus, nodes, aliases)
    if rules.disabled:
        edges = [edge for edge in edges if edge.rule not in rules.disabled]

    victims = cluster(nodes, edges, decided, Guard(places, combine, _veto))
    victim_of = list(range(len(records)))
    for members in victims.clusters:
        for node in members:
            victim_of[node] = members[0]

    def apart(edge: Edge) -> bool:
        return victim_of[edge.left] != victim_of[edge.right]

    victims.declined.extend(near for near in declined if apart(near.edge))
    return victims, list(filter(apart, related))


def _veto(one: Whereabouts, other: Whereabouts, edge: Edge) -> str:
    return "" if one is NOWHERE or other is NOWHERE or edge.rule == "same_domain" else disagreement(one, other)


def _judge(corpus: Corpus, lookalikes: Iterable[Lookalike], contested: set[int]) -> Iterator[Edge | Declined]:
    """Weigh each likeness against its evidence. `contested` holds the first record of each name with namesakes."""
    extended: dict[int, list[tuple[Lookalike, Evidence]]] = defaultdict(list)
    for like in lookalikes:
        if like.lefts == like.rights:
            continue
        needs = like.needs
        if like.lefts[0] in contested or like.rights[0] in contested:
            needs = max(needs, Level.NEAR)
        found = best(corpus, like.lefts, like.rights) if needs else Evidence(needs, like.lefts[0], like.rights[0])
        for circumstance in like.circumstances:
            if needs is Level.NEAR and not found.level:
                found = circumstance(corpus, like.lefts, like.rights) or found
        if like.rule == "longer_name":
            if found.level:
                extended[like.lefts[0]].append((like, found))
        elif found.level < needs:
            reason = "the endings differ" if needs is Level.NEVER else "similar names, and no further evidence"
            if found.level or like.rule != "typo" or needs < Level.FIRM:
                yield Declined(_edge(like, found, 0.2 + found.level / 10), reason)
        elif like.rule == "typo" and found.level == Level.FIRM and listed_side_by_side(corpus, like.lefts, like.rights):
            yield Declined(_edge(like, found, 0.3), "one source lists both names on one day")
        else:
            yield _edge(like, found, _STRENGTH[like.rule] + found.level / 100)
    for longer in extended.values():
        yield from _judge_longer(corpus, longer)


def _judge_longer(corpus: Corpus, longer: list[tuple[Lookalike, Evidence]]) -> Iterator[Edge]:
    """A name with several extensions in one incident is their parent. Joining them to it would fuse siblings."""

    def are_siblings(extensions: Iterable[tuple[Lookalike, Evidence]]) -> bool:
        firm = (found.right for _, found in extensions if found.level >= Level.FIRM)
        # A group's headlines about one victim are not its branches.
        keys = {
            record.name.key
            for record in map(corpus.records.__getitem__, firm)
            if not (record.actor and is_headline(record.name))
        }
        return any(key[:-3] not in max(sorted(keys), key=len) for key in keys)

    # A scattered likeness is the weaker one, so it yields to the others and does not count against them.
    among_all, among_plain = are_siblings(longer), are_siblings(one for one in longer if not one[0].scattered)
    for like, found in longer:
        siblings = among_all if like.scattered else among_plain
        if found.level >= like.needs and not siblings and not listed_side_by_side(corpus, like.lefts, like.rights):
            yield _edge(like, found, _STRENGTH[like.rule] + found.level / 100)
        elif found.level >= Level.FIRM or like.needs != Level.STRONG:
            yield _edge(like, found, 0.2 + found.level / 10)._replace(rule=RELATED)


def _edge(like: Lookalike, found: Evidence, strength: float) -> Edge:
    return Edge(strength, found.left, found.right, like.rule, f"{like.text}; {found.text}" if found.text else like.text)


def _stated_ties(spellings: Spellings) -> Iterator[Edge]:
    records = spellings.corpus.records
    for node in spellings.annotated:
        name = records[node].name
        for link, keys in ((ON_BEHALF_OF, name.parties), (MENTIONS, name.remarks)):
            for key in keys:
                if key in spellings.named:
                    yield Edge(0.8, node, spellings.named[key][0], link, name.display)


def _decided_aliases(corpus: Corpus, nodes: Sequence[int], aliases: Sequence[tuple[int, str]]) -> Iterator[Edge]:
    owners = {registrable_domain(alias) or name_key(alias): (node, alias) for node, alias in sorted(aliases)}
    for node in nodes if owners else ():
        record = corpus.records[node]
        if owner := owners.get(record.domain) or (not record.name.masked and owners.get(record.name.key)):
            yield Edge(_DECIDED_ALIAS, owner[0], node, "decision", f"{owner[1]} was judged to be another name of it")
