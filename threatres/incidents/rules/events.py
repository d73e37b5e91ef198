"""The clusterer: which of one victim's records are one incident."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, pairwise

from threatres.incidents.rules.claims import claim_edge, claim_edges, plain_edges
from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.disclosures import CERTAIN, WITH_CLAIM, Account, account, fit
from threatres.incidents.rules.evidence import YEAR
from threatres.incidents.rules.extents import Extents
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.rules import Rules
from threatres.normalize.actors import are_kin
from threatres.normalize.intervals import gap
from threatres.resolution.rules.clustering import Judged, cluster

# Link types between one victim's events under different groups.
POSSIBLY_RECYCLED, RELATED_ACTOR = "possibly_recycled", "related_actor"

_ALL_PAIRS_UP_TO, _NEIGHBOURS = 16, 6
_FREQUENT = 4
_MOST_RIVALS = 12


def group_events(corpus: Corpus, victims: Grouping, rules: Rules, decided: Judged) -> tuple[Grouping, list[Edge]]:
    """The events, and the ties between one victim's claims by different groups."""
    extents = Extents(corpus, rules)
    edges: list[Edge] = []
    declined: list[Declined] = []
    related: list[Edge] = []
    # The records and edges of victims for which some fit is open to doubt.
    doubted_nodes: list[int] = []
    doubted_edges: list[Edge] = []
    for members in victims.clusters:
        if len(members) > 1 and (plain := plain_edges(corpus, rules, members)):
            edges += plain
        elif len(members) > 1:
            found = []
            for outcome in _proposals(corpus, rules, members, extents):
                if isinstance(outcome, Declined):
                    declined.append(outcome)
                elif outcome.rule in (POSSIBLY_RECYCLED, RELATED_ACTOR):
                    related.append(outcome)
                elif outcome.rule not in rules.disabled:
                    found.append(outcome)
            if len(found) > 1 and min(found).strength < CERTAIN:
                doubted_nodes += members
                doubted_edges += found
            else:
                edges += found
    edges += _without_ambiguity(doubted_nodes, doubted_edges, extents, declined)
    nodes = sorted(chain.from_iterable(victims.clusters))
    events = cluster(nodes, edges, decided, extents.guard())
    return events._replace(declined=events.declined + declined), related


def _proposals(corpus: Corpus, rules: Rules, members: list[int], extents: Extents) -> Iterator[Edge | Declined]:
    records = corpus.records
    dated = [node for node in members if records[node].date]
    if len(dated) < len(members):
        anchor = (dated or members)[0]
        for node in members:
            if node != anchor and not records[node].date:
                yield Declined(Edge(0.1, anchor, node, "same_victim"), "no usable date")
    by_actor: dict[str, list[int]] = {}
    others = []
    for node in sorted(dated, key=lambda node: records[node].date or ()):
        if corpus.reports[node].kind == "claim":
            by_actor.setdefault(records[node].actor, []).append(node)
            extents.add_claim(node)
        else:
            others.append(node)
    for claims in by_actor.values():
        yield from claim_edges(corpus, rules, claims)
    if len(by_actor) > 1:
        yield from _between_groups(corpus, rules, [claims[0] for actor, claims in by_actor.items() if actor])
    if others or (len(by_actor) > 1 and "" in by_actor):
        accounts = _mark_frequent([account(corpus, node) for node in dated])
        extents.add_disclosures(accounts)
        for one, other in _candidates(accounts):
            if outcome := _compare(corpus, rules, one, other):
                yield outcome


def _between_groups(corpus: Corpus, rules: Rules, firsts: list[int]) -> Iterator[Edge | Declined]:
    for left, right in pairwise(firsts):
        one, other = corpus.records[left], corpus.records[right]
        assert one.date and other.date
        days = gap(one.date, other.date)
        evidence = f"claimed by {one.actor}, and {days} days later by {other.actor}"
        yield Edge(0.5, left, right, RELATED_ACTOR if are_kin(one.actor, other.actor) else POSSIBLY_RECYCLED, evidence)
        if days <= (rules.domain_window_days if one.domain and other.domain else rules.name_window_days):
            yield Declined(
                Edge(0.3, left, right, "same_victim", evidence), f"different actors: {one.actor}, {other.actor}"
            )


def _compare(corpus: Corpus, rules: Rules, one: Account, other: Account) -> Edge | Declined | None:
    if one.kind == other.kind == "claim":
        if bool(one.actor) == bool(other.actor):
            return None
        outcome = claim_edge(corpus, rules, one.node, other.node)
        return outcome._replace(strength=WITH_CLAIM) if isinstance(outcome, Edge) else outcome
    if found := fit(one, other, rules):
        # Which group an actorless record belongs with is always open to doubt.
        strength = min(found.strength, CERTAIN - 0.01) if bool(one.actor) != bool(other.actor) else found.strength
        return Edge(strength, one.node, other.node, found.rule, found.evidence)
    days = gap(one.reported or one.date, other.reported or other.date)
    if days > rules.name_window_days or (one.frequent and other.frequent and days):
        return None
    reason = (
        f"two rows of {one.source}, and neither amends the other"
        if one.source == other.source != ""
        else (
            "a frequent filer, and no exact agreement"
            if one.frequent or other.frequent
            else "the breach dates disagree"
        )
    )
    return Declined(Edge(0.3, one.node, other.node, "close_dates", f"reported {days} days apart"), reason)


def _mark_frequent(accounts: list[Account]) -> list[Account]:
    sources = [one.source for one in accounts if one.kind != "claim"]
    if len(set(sources)) == len(sources):
        return accounts
    rows = Counter(sources)
    # A source's rows with one breach date count once, so that amendments do not make a frequent filer.
    incidents: dict[str, dict[int, int]] = defaultdict(dict)
    for one in accounts:
        if one.source and one.kind in ("notice", "press"):
            incidents[one.source].setdefault(one.date.first, (one.reported or one.date).first)
    days = {source: sorted(told.values()) for source, told in incidents.items() if len(told) >= _FREQUENT}

    def is_frequent(one: Account) -> bool:
        day, told = (one.reported or one.date).first, days.get(one.source, [])
        return bisect_right(told, day + YEAR // 2) - bisect_left(told, day - YEAR // 2) >= _FREQUENT

    return [
        one._replace(frequent=is_frequent(one), rows=rows[one.source]) if rows[one.source] > 1 else one
        for one in accounts
    ]


def _candidates(accounts: list[Account]) -> Iterable[tuple[Account, Account]]:
    """Every pair of a few records. Of many, each with its neighbours by breach date, report date and count."""
    if len(accounts) <= _ALL_PAIRS_UP_TO:
        return combinations(accounts, 2)
    orders = (
        (sorted(accounts, key=lambda one: one.date), _NEIGHBOURS),
        (sorted(accounts, key=lambda one: one.reported or one.date), _NEIGHBOURS),
        (sorted((one for one in accounts if one.affected), key=lambda one: one.affected or 0), 1),
    )
    pairs = {
        (one.node, other.node) if one.node < other.node else (other.node, one.node)
        for ordered, reach in orders
        for step in range(1, reach + 1)
        for one, other in zip(ordered, ordered[step:], strict=False)
    }
    by_node = {one.node: one for one in accounts}
    return ((by_node[left], by_node[right]) for left, right in sorted(pairs))


def _without_ambiguity(nodes: list[int], edges: list[Edge], extents: Extents, declined: list[Declined]) -> list[Edge]:
    """Build events from what is certain. Then drop the fits of any that goes equally well with two rival events."""
    certain = [edge for edge in edges if edge.strength >= CERTAIN]
    cores = cluster(nodes, certain, None, extents.guard()).clusters
    core_of = {node: at for at, members in enumerate(cores) for node in members}
    spans = [extents.of(members) for members in cores]
    fits: dict[int, dict[int, Edge]] = defaultdict(dict)
    for edge in sorted(edges):
        left, right = core_of[edge.left], core_of[edge.right]
        if left != right and edge.strength < CERTAIN:
            fits[left][right] = fits[right][left] = edge

    def is_possible(core: int, other: int) -> bool:
        return not extents.veto(spans[min(core, other)], spans[max(core, other)], fits[core][other])

    ambiguous: set[tuple[int, int]] = set()
    for core, near in fits.items():
        if len({edge.strength for edge in near.values()}) == len(near):
            continue
        options = sorted(near, key=lambda other: -near[other].strength)
        options = [other for other in options if is_possible(core, other)]
        for one, other in combinations(options[:_MOST_RIVALS], 2):
            if near[one].strength == near[other].strength and extents.veto(spans[one], spans[other], near[one]):
                ambiguous.update(((core, one), (one, core), (core, other), (other, core)))
    for core, near in fits.items():
        for other, edge in near.items():
            if core < other and (core, other) in ambiguous:
                declined.append(Declined(edge, "it fits two events equally well"))
            elif core < other:
                certain.append(edge)
    return certain
