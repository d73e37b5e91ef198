"""Reports to victims and events, in two passes. The result does not depend on the order of the input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from threatres.incidents.rules.corpus import mark_stand_ins, survey, withdraw_shared_domains
from threatres.incidents.rules.events import group_events
from threatres.incidents.rules.victims import group_victims
from threatres.model.decisions import Decision, Verdict
from threatres.model.entities import EVENT, VICTIM, Declined, Edge, Grouping
from threatres.model.memory import gc_paused
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.normalize.intervals import gap
from threatres.normalize.reports import Normalized, normalize
from threatres.resolution.rules.clustering import Judged, judged


class Resolution(NamedTuple):
    """Positions everywhere refer to `reports`, which is ordered oldest first."""

    reports: list[Report]
    normalized: list[Normalized]
    victims: Grouping
    events: Grouping
    skipped: dict[int, str]
    # Ties that are not identity, as (entity type, edge); the edge's rule is the link's type.
    related: list[tuple[str, Edge]]


@gc_paused()
def resolve_reports(reports: Iterable[Report], rules: Rules, decisions: Sequence[Decision] = ()) -> Resolution:
    ordered = sorted(reports, key=lambda report: f"{report.reported or report.occurred or '9999'} {report.id}")
    normalized = [normalize(report) for report in ordered]
    withdraw_shared_domains(ordered, normalized)
    mark_stand_ins(ordered, normalized)
    junk = {decision.left for decision in decisions if decision.verdict is Verdict.JUNK}
    skipped = {
        node: "judged junk" if report.id in junk else report.not_a_victim or "placeholder name"
        for node, (report, record) in enumerate(zip(ordered, normalized, strict=True))
        if report.not_a_victim or (not record.domain and record.name.placeholder) or report.id in junk
    }
    nodes = [node for node in range(len(ordered)) if node not in skipped]
    position = {ordered[node].id: node for node in nodes} if decisions else {}
    on_victims, on_events = judged(decisions, VICTIM, position), judged(decisions, EVENT, position)
    aliases = [
        (position[decision.left], decision.value)
        for decision in decisions
        if decision.verdict is Verdict.ALIAS and decision.left in position and decision.value
    ]
    corpus = survey(ordered, normalized)
    # One incident has one victim, so each verdict also binds the other pass.
    victims, victim_ties = group_victims(
        corpus, nodes, rules, Judged([*on_victims.same, *on_events.same], on_victims.apart), aliases
    )
    victim_of = {node: members[0] for members in victims.clusters for node in members} if on_events.same else {}
    same_events = [edge for edge in on_events.same if victim_of[edge.left] == victim_of[edge.right]]
    events, event_ties = group_events(
        corpus, victims, rules, Judged(same_events, [*on_events.apart, *on_victims.apart])
    )
    events.declined.extend(_lost_with_the_victim(victims.declined, normalized, rules))
    related = [(VICTIM, edge) for edge in victim_ties] + [(EVENT, edge) for edge in event_ties]
    return Resolution(ordered, normalized, victims, events, skipped, related)


def _lost_with_the_victim(
    declined: Iterable[Declined], records: Sequence[Normalized], rules: Rules
) -> Iterator[Declined]:
    """The declined merges of victims that would have joined events too."""
    for near in declined:
        one, other = records[near.edge.left], records[near.edge.right]
        if one.date and other.date and one.actor == other.actor and gap(one.date, other.date) <= rules.name_window_days:
            yield near
