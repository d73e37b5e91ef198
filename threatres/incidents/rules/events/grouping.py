"""Applies the event rules to each victim's records, and clusters them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from operator import attrgetter, itemgetter

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.events.ambiguity import drop_ambiguous
from threatres.incidents.rules.events.candidates import (
    Pairs,
    claim_pairs,
    mark_filing_habits,
    mark_relistings,
    mixed_pairs,
    undated_pairs,
)
from threatres.incidents.rules.events.declaration import CERTAIN
from threatres.incidents.rules.events.matching import NEAR_MISS_CONFIDENCE, EventMatch, find_match, near_miss
from threatres.incidents.rules.events.pairs import DatedRecord, RecordPair, dated_records, undated_entries
from threatres.incidents.rules.events.vetoes import EventVetoes, different_actors_reason
from threatres.model.entities import Declined, Edge, Grouping
from threatres.model.mapper import Mapper
from threatres.model.rules import Rules
from threatres.normalize.actors import are_related_actors
from threatres.normalize.intervals import gap
from threatres.resolution.rules.clustering import DecidedEdges, cluster

# The types of link between one victim's events that different groups claimed.
POSSIBLY_RECYCLED, RELATED_ACTOR = "possibly_recycled", "related_actor"
# The type of link between two events in which one group claimed one victim.
RELISTED = "relisted"

# Stands for the rule in a near miss that no rule proposed.
_SAME_VICTIM = "same_victim"
_UNDATED_CONFIDENCE, _OTHER_GROUP_CONFIDENCE, _RELISTING_CONFIDENCE = 0.1, 0.5, 0.5
# No event spans two victims, so any number gives the same result. A batch's facts and matches are freed after it.
_VICTIMS_AT_ONCE = 100


def group_events(
    corpus: Corpus, victims: Grouping, rules: Rules, decided: DecidedEdges, mapper: Mapper
) -> tuple[Grouping, list[Edge]]:
    """The events, and the links between the events in which one victim was claimed."""
    events = Grouping([members for members in victims.clusters if len(members) == 1], {}, [])
    links: list[Edge] = []
    larger = [members for members in victims.clusters if len(members) > 1]
    batches = [larger[start : start + _VICTIMS_AT_ONCE] for start in range(0, len(larger), _VICTIMS_AT_ONCE)]
    decided_in = _decided_by_batch(batches, decided)

    def group_batch(number: int) -> tuple[Grouping, list[Edge]]:
        return _group_batch(corpus, batches[number], rules, decided_in[number])

    for found, its_links in mapper(group_batch, range(len(batches))):
        events.clusters.extend(found.clusters)
        events.placed_by.update(found.placed_by)
        events.declined.extend(found.declined)
        links += its_links
    events.clusters.sort(key=itemgetter(0))
    return events, links


def _decided_by_batch(batches: Sequence[Sequence[list[int]]], decided: DecidedEdges) -> list[DecidedEdges]:
    """The decisions within each batch of victims. One between two victims cannot change their events."""
    named = {node for edge in chain(*decided) for node in (edge.left, edge.right)}
    batch_of = {node: number for number, batch in enumerate(batches) for node in named.intersection(chain(*batch))}

    def by_batch(edges: Iterable[Edge]) -> list[list[Edge]]:
        within: list[list[Edge]] = [[] for _ in batches]
        for edge in edges:
            if edge.left in batch_of and batch_of[edge.left] == batch_of.get(edge.right):
                within[batch_of[edge.left]].append(edge)
        return within

    return list(map(DecidedEdges, by_batch(decided.same), by_batch(decided.apart)))


def _group_batch(
    corpus: Corpus, victims: Sequence[list[int]], rules: Rules, decided: DecidedEdges
) -> tuple[Grouping, list[Edge]]:
    proposals = _EventProposals(corpus, rules)
    for members in victims:
        proposals.add_victim(members)
    unambiguous, ambiguous = drop_ambiguous(proposals.doubtful_nodes, proposals.doubtful_matches, proposals.vetoes)
    nodes = list(chain.from_iterable(victims))
    events = cluster(nodes, proposals.joins + unambiguous, decided, proposals.vetoes.guard())
    event_of = {node: members[0] for members in events.clusters if len(members) > 1 for node in members}

    def is_between_events(edge: Edge) -> bool:
        return event_of.get(edge.left, edge.left) != event_of.get(edge.right, edge.right)

    declined = [miss for miss in (*proposals.near_misses, *ambiguous) if is_between_events(miss.edge)]
    links = [*filter(is_between_events, proposals.links), *_relistings(proposals.repeated_claims, event_of)]
    return events._replace(declined=events.declined + declined), links


def _relistings(repeated_claims: Iterable[Sequence[DatedRecord]], event_of: Mapping[int, int]) -> Iterator[Edge]:
    """Link each event of one group at one victim to the next."""
    for claims in repeated_claims:
        first_claims: dict[int, DatedRecord] = {}
        for claim in claims:
            first_claims.setdefault(event_of.get(claim.node, claim.node), claim)
        for earlier, later in pairwise(first_claims.values()):
            evidence = f"claimed by {earlier.actor}, and by it again {gap(earlier.date, later.date)} days later"
            yield Edge(_RELISTING_CONFIDENCE, earlier.node, later.node, RELISTED, evidence)


class _EventProposals:
    """What the rules propose, collected victim by victim."""

    def __init__(self, corpus: Corpus, rules: Rules) -> None:
        self._corpus, self._rules = corpus, rules
        self.vetoes = EventVetoes(rules)
        self.joins: list[Edge] = []
        self.near_misses: list[Declined] = []
        self.links: list[Edge] = []
        # Each list holds the claims of one group on one victim, oldest first.
        self.repeated_claims: list[list[DatedRecord]] = []
        # The records and matches of victims that have several matches, not all of them certain.
        self.doubtful_nodes: list[int] = []
        self.doubtful_matches: list[EventMatch] = []

    def add_victim(self, members: list[int]) -> None:
        records = dated_records(self._corpus, members)
        undated: list[DatedRecord] = []
        if len(records) < len(members):
            self._decline_undated(members, anchor=records[0].node if records else members[0])
            undated = undated_entries(self._corpus, members)
        elif not self._rules.disabled and self._are_claims_in_one_window(records):
            # This is the commonest case, and no veto can apply to it.
            for left, right in pairwise(records):
                if match := find_match(RecordPair(left, right, self._rules)):
                    self.joins.append(match.edge)
            return
        mark_filing_habits(records + undated)
        matches = self._matches(records)
        if undated:
            pairs = (RecordPair(left, right, self._rules) for left, right in undated_pairs(undated, records))
            matches += filter(None, map(find_match, pairs))
        if disabled := self._rules.disabled:
            matches = [match for match in matches if match.rule.is_enabled(match.branch, disabled)]
        if not matches:
            return
        self.vetoes.add(records + undated, matches)
        if len(matches) > 1 and any(match.certainty is not CERTAIN for match in matches):
            self.doubtful_nodes += members
            self.doubtful_matches += matches
        else:
            self.joins += [match.edge for match in matches]

    def _decline_undated(self, members: Sequence[int], anchor: int) -> None:
        for node in members:
            if node != anchor and not self._corpus.records[node].date:
                edge = Edge(_UNDATED_CONFIDENCE, anchor, node, _SAME_VICTIM)
                self.near_misses.append(Declined(edge, "no usable date"))

    def _are_claims_in_one_window(self, records: Sequence[DatedRecord]) -> bool:
        first, window = records[0], min(self._rules.name_window_days, self._rules.domain_window_days)
        # Records come oldest first, so the last is the most likely to be outside the window.
        for record in reversed(records):
            if record.kind != "claim" or record.actor != first.actor:
                return False
            if not 0 <= record.date.first - first.date.first <= window:
                return False
        return True

    def _matches(self, records: Sequence[DatedRecord]) -> list[EventMatch]:
        claims = [record for record in records if record.kind == "claim"]
        by_actor: dict[str, list[DatedRecord]] = {}
        for claim in sorted(claims, key=attrgetter("date")):
            by_actor.setdefault(claim.actor, []).append(claim)
        matches: list[EventMatch] = []
        for own_claims in by_actor.values():
            if len(own_claims) > 1:
                self._compare(claim_pairs(own_claims), matches)
                if own_claims[0].actor:
                    mark_relistings(own_claims, self._rules.name_window_days)
                    self.repeated_claims.append(own_claims)
        if len(by_actor) > 1:
            self._link_groups([own_claims[0] for actor, own_claims in by_actor.items() if actor])
        if len(claims) < len(records) or (len(by_actor) > 1 and any(len(claim.actors) != 1 for claim in claims)):
            self._compare(mixed_pairs(records), matches)
        return matches

    def _compare(self, pairs: Pairs, matches: list[EventMatch]) -> None:
        for left, right in pairs:
            pair = RecordPair(left, right, self._rules)
            if match := find_match(pair):
                matches.append(match)
            elif declined := near_miss(pair):
                self.near_misses.append(declined)

    def _link_groups(self, first_claims: Sequence[DatedRecord]) -> None:
        """Link each group's first claim to the next group's."""
        for left, right in pairwise(first_claims):
            pair = RecordPair(left, right, self._rules)
            evidence = f"claimed by {left.actor}, and {pair.date_gap} days later by {right.actor}"
            link_type = RELATED_ACTOR if are_related_actors(left.actor, right.actor) else POSSIBLY_RECYCLED
            self.links.append(Edge(_OTHER_GROUP_CONFIDENCE, left.node, right.node, link_type, evidence))
            if pair.date_gap <= pair.window:
                edge = Edge(NEAR_MISS_CONFIDENCE, left.node, right.node, _SAME_VICTIM, evidence)
                self.near_misses.append(Declined(edge, different_actors_reason(left.actor, right.actor)))
