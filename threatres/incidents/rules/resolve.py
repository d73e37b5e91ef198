"""Resolves reports into victims, and then into events. The result does not depend on the order of the input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.actor_aliases import NO_FEEDS, FeedActors
from threatres.incidents.rules.corpus import Corpus, build_corpus, oldest_first
from threatres.incidents.rules.events.grouping import group_events
from threatres.incidents.rules.statistics import CorpusStatistics, measure_corpus
from threatres.incidents.rules.victims.grouping import VictimProposals, group_victims, propose_victims
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import EVENT, VICTIM, Declined, Edge, Grouping
from threatres.model.mapper import Mapper
from threatres.model.memory import gc_paused
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.normalize.intervals import gap
from threatres.normalize.reports import Normalized, normalize
from threatres.resolution.rules.clustering import DecidedEdges, decided_edges


class Resolution(NamedTuple):
    """Positions everywhere refer to `reports`, which is ordered oldest first."""

    corpus: Corpus
    victims: Grouping
    events: Grouping
    # Links between entities that stay apart, as (entity type, edge). The edge's rule is the link's type.
    related: list[tuple[str, Edge]]

    @property
    def reports(self) -> Sequence[Report]:
        return self.corpus.reports

    @property
    def normalized(self) -> list[Normalized]:
        return self.corpus.records

    @property
    def skipped(self) -> dict[int, str]:
        return self.corpus.skipped


@gc_paused()
def resolve_reports(
    reports: Iterable[Report],
    rules: Rules,
    decisions: Sequence[Decision] = (),
    statistics: CorpusStatistics | None = None,
    feeds: FeedActors = NO_FEEDS,
) -> Resolution:
    """To resolve a part of a corpus, pass the `statistics` of the whole."""
    return resolve_ordered(sorted(reports, key=oldest_first), rules, decisions, statistics, feeds)


def resolve_ordered(
    ordered: list[Report],
    rules: Rules,
    decisions: Sequence[Decision] = (),
    statistics: CorpusStatistics | None = None,
    feeds: FeedActors = NO_FEEDS,
    mapper: Mapper = map,
) -> Resolution:
    """As `resolve_reports`, for reports that are already oldest first."""
    records, junk_ids = list(mapper(normalize, ordered)), junk_records(decisions)
    statistics = statistics or measure_corpus(ordered, records, junk_ids)[0]
    index = VictimIndex(build_corpus(ordered, records, junk_ids, statistics, feeds))
    return resolve_proposals(propose_victims(index, rules, mapper), rules, decisions, mapper)


def junk_records(decisions: Iterable[Decision]) -> set[str]:
    return {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}


def resolve_proposals(
    proposals: VictimProposals, rules: Rules, decisions: Sequence[Decision], mapper: Mapper = map
) -> Resolution:
    corpus = proposals.corpus
    position = {corpus.reports[node].id: node for node in proposals.nodes} if decisions else {}
    on_victims, on_events = decided_edges(decisions, VICTIM, position), decided_edges(decisions, EVENT, position)
    aliases = [
        (position[decision.left], decision.value)
        for decision in decisions
        if decision.verdict is Verdict.ALIAS and decision.left in position and decision.value
    ]
    # An event has one victim, so "same event" implies "same victim", and "different victims" different events.
    victims, victim_links = group_victims(
        proposals, DecidedEdges([*on_victims.same, *on_events.same], on_victims.apart), aliases
    )
    victim_of = {node: members[0] for members in victims.clusters for node in members} if on_events.same else {}
    same_events = [edge for edge in on_events.same if victim_of[edge.left] == victim_of[edge.right]]
    events, event_links = group_events(
        corpus, victims, rules, DecidedEdges(same_events, [*on_events.apart, *on_victims.apart]), mapper
    )
    events.declined.extend(_declined_for_events_too(victims.declined, corpus.records, rules))
    related = [(VICTIM, edge) for edge in victim_links] + [(EVENT, edge) for edge in event_links]
    return Resolution(corpus, victims, events, related)


def part_of(resolution: Resolution, nodes: Sequence[int]) -> Resolution:
    """The resolution of just these sorted nodes, which share no cluster or edge with the others."""
    position = {node: new for new, node in enumerate(nodes)}

    def moved(edge: Edge) -> Edge:
        return edge._replace(left=position[edge.left], right=position[edge.right])

    def within(grouping: Grouping) -> Grouping:
        return Grouping(
            [[position[node] for node in members] for members in grouping.clusters if members[0] in position],
            {position[node]: moved(edge) for node, edge in grouping.placed_by.items() if node in position},
            [Declined(moved(edge), reason) for edge, reason in grouping.declined if edge.left in position],
        )

    related = [(entity_type, moved(edge)) for entity_type, edge in resolution.related if edge.left in position]
    return Resolution(resolution.corpus.part(nodes), within(resolution.victims), within(resolution.events), related)


def _declined_for_events_too(
    declined_victims: Iterable[Declined], records: Sequence[Normalized], rules: Rules
) -> Iterator[Declined]:
    """The declined merges of victims that would also have joined two events."""
    for declined in declined_victims:
        left, right = records[declined.edge.left], records[declined.edge.right]
        in_window = left.date and right.date and gap(left.date, right.date) <= rules.name_window_days
        if in_window and left.actor == right.actor:
            yield declined
