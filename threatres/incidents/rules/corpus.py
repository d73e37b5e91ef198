"""The records to resolve: in order, normalised, and corrected by the corpus statistics."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from threatres.incidents.rules.actor_aliases import FeedActors, alias_finder
from threatres.incidents.rules.statistics import (
    CorpusStatistics,
    has_stand_in_name,
    own_domain_of,
)
from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.reports import Normalized
from threatres.normalize.site_notices import is_site_notice

_AFTER_EVERY_DATE = "9999"


class Corpus(Value, frozen=True):
    """The rules refer to a record by its position in these lists, which they call its node. The oldest is first."""

    reports: Sequence[Report]
    records: list[Normalized]
    statistics: CorpusStatistics
    # The records that name no victim, each with the reason.
    skipped: dict[int, str]
    # The shared domains that records gave, before they were corrected.
    shared_domain_of: dict[int, str]

    def is_bulk_loaded(self, node: int) -> bool:
        return self.statistics.load_flags(self.reports[node], self.records[node]).bulk_loaded

    def part(self, nodes: Sequence[int]) -> "Corpus":
        """The corpus of just these sorted nodes, which keeps the statistics of the whole."""

        def within(by_node: Mapping[int, str]) -> dict[int, str]:
            return {new: by_node[node] for new, node in enumerate(nodes) if node in by_node}

        reports, records = [self.reports[node] for node in nodes], [self.records[node] for node in nodes]
        return Corpus(reports, records, self.statistics, within(self.skipped), within(self.shared_domain_of))


def oldest_first(report: Report) -> str:
    """The sort key of a corpus. Any part of a corpus keeps its order."""
    return sort_key(report.reported, report.occurred, report.id)


def sort_key(reported: str, occurred: str, record_id: str) -> str:
    return f"{reported or occurred or _AFTER_EVERY_DATE} {record_id}"


def build_corpus(
    ordered: Sequence[Report],
    normalized: Iterable[Normalized],
    junk_ids: Collection[str],
    statistics: CorpusStatistics,
    feeds: FeedActors,
) -> Corpus:
    records, stated_domains = list(normalized), {}
    shared_domains, stand_in_names = statistics.shared_domains, statistics.stand_in_names
    with_aliases = alias_finder(feeds, statistics.claiming_groups)
    skipped = {}
    for node, (report, record) in enumerate(zip(ordered, records, strict=True)):
        if record.domain in shared_domains:
            stated_domains[node] = record.domain
            records[node] = record = record._replace(domain=own_domain_of(report, record, shared_domains))
        if record.actor and report.kind != "claim" and (actors := with_aliases(record.actors)) != record.actors:
            records[node] = record = record._replace(actors=actors)
        if report.name in stand_in_names and has_stand_in_name(report, stand_in_names):
            records[node] = record._replace(name=record.name._replace(descriptive=True))
        if junk_ids and report.id in junk_ids:
            skipped[node] = "judged junk"
        elif report.not_a_victim or (not record.domain and record.name.placeholder):
            skipped[node] = report.not_a_victim or "placeholder name"
        elif report.kind == "claim" and is_site_notice(report, record):
            skipped[node] = "leak-site notice"
    return Corpus(ordered, records, statistics, skipped, stated_domains)
