"""Resolves reports into victims, and then into events. The result does not depend on the order of the input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.actor_aliases import NO_FEEDS, FeedActors
from threatres.incidents.rules.corpus import build_corpus
from threatres.incidents.rules.events.grouping import group_events
from threatres.incidents.rules.statistics import CorpusStatistics
from threatres.incidents.rules.victims.grouping import group_victims
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import EVENT, VICTIM, Declined, Edge, Grouping
from threatres.model.memory import gc_paused
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.normalize.intervals import gap
from threatres.normalize.reports import Normalized
from threatres.resolution.rules.clustering import DecidedEdges, decided_edges


class Resolution(NamedTuple):
    """Positions everywhere refer to `reports`, which is ordered oldest first."""

    reports: list[Report]
    normalized: list[Normalized]
    victims: Grouping
    events: Grouping
    skipped: dict[int, str]
    # Links between entities that stay apart, as (entity type, edge). The edge's rule is the link's type.
    related: list[tuple[str, Edge]]
    statistics: CorpusStatistics


@gc_paused()
def resolve_reports(
    reports: Iterable[Report],
    rules: Rules,
    decisions: Sequence[Decision] = (),
    statistics: CorpusStatistics | None = None,
    feeds: FeedActors = NO_FEEDS,
) -> Resolution:
    """To resolve a part of a corpus, pass the `statistics` of the whole."""
    junk_ids = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    corpus = build_corpus(reports, junk_ids, statistics, feeds)
    nodes = [node for node in range(len(corpus.reports)) if node not in corpus.skipped]
    position = {corpus.reports[node].id: node for node in nodes} if decisions else {}
    on_victims, on_events = decided_edges(decisions, VICTIM, position), decided_edges(decisions, EVENT, position)
    aliases = [
        (position[decision.left], decision.value)
        for decision in decisions
        if decision.verdict is Verdict.ALIAS and decision.left in position and decision.value
    ]
    # An event has one victim, so "same event" implies "same victim", and "different victims" different events.
    victims, victim_links = group_victims(
        corpus, nodes, rules, DecidedEdges([*on_victims.same, *on_events.same], on_victims.apart), aliases
    )
    victim_of = {node: members[0] for members in victims.clusters for node in members} if on_events.same else {}
    same_events = [edge for edge in on_events.same if victim_of[edge.left] == victim_of[edge.right]]
    events, event_links = group_events(
        corpus, victims, rules, DecidedEdges(same_events, [*on_events.apart, *on_victims.apart])
    )
    events.declined.extend(_declined_for_events_too(victims.declined, corpus.records, rules))
    related = [(VICTIM, edge) for edge in victim_links] + [(EVENT, edge) for edge in event_links]
    return Resolution(corpus.reports, corpus.records, victims, events, corpus.skipped, related, corpus.statistics)


def _declined_for_events_too(
    declined_victims: Iterable[Declined], records: Sequence[Normalized], rules: Rules
) -> Iterator[Declined]:
    """The declined merges of victims that would also have joined two events."""
    for declined in declined_victims:
        left, right = records[declined.edge.left], records[declined.edge.right]
        in_window = left.date and right.date and gap(left.date, right.date) <= rules.name_window_days
        if in_window and left.actor == right.actor:
            yield declined
