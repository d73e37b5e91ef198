"""Everything that the rules need to know about the corpus as a whole.

The rules count nothing across the corpus themselves. Every finding here is keyed by values and not by positions, so the
statistics of a whole corpus can be used to resolve a part of it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from threatres.incidents.rules.bulk_loads import (
    BulkLoads,
    DayPosts,
    PostingDay,
    count_posts,
    find_bulk_loads,
    posting_minute,
)
from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.domains import host_of, is_provider, label_of, registrable_domain, tenant_of
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.key_index import Half
from threatres.normalize.names import Name, core_tokens, first_own_word, is_weak
from threatres.normalize.rarity import Rarity
from threatres.normalize.reports import Normalized
from threatres.normalize.shared_domains import unrelated_names

_NAMES_ON_SHARED_DOMAIN = 3

# A name is a stand-in when one source has this many filings under it, and other sources list this many of them, and
# this share, under unrelated names.
_STAND_IN_FILINGS, _STAND_IN_STRANGERS, _STAND_IN_SHARE = 15, 3, 0.2
_MOST_FILINGS_WITH_SAME_DATES = 20

_CROWDED_DAY_NAMES = 25


class DomainSharing(Enum):
    # Unrelated organisations give the domain as their own.
    UNRELATED_NAMES = auto()
    # Different organisations each have a subdomain of it.
    TENANTS = auto()


class LoadFlags(Value, frozen=True):
    bulk_loaded: bool = False
    batch_scraped: bool = False


_ORDINARY_LOAD = LoadFlags()


class CorpusStatistics(Value, frozen=True):
    shared_domains: Mapping[str, DomainSharing]
    # For each name, the sources that put it on other organisations' filings, as when a heading is read as a name.
    stand_in_names: Mapping[str, Set[str]]
    bulk_loads: BulkLoads
    # Days on which many organisations were breached at once, as through a vendor.
    crowded_days: Set[int]
    rarity: Rarity
    # The groups that have a claim, and so a leak site of their own.
    claiming_groups: Set[str]
    # Halves of keys that too many keys share for a search for typos. Those of a whole corpus are found when needed.
    crowded_halves: Set[Half] = frozenset()

    def load_flags(self, report: Report, record: Normalized) -> LoadFlags:
        """Whether a record is a claim from a bulk load, and whether it is one that was scraped in a batch."""
        if report.kind == "claim" and record.date:
            day, loads = (report.source, record.actor, record.date.first), self.bulk_loads
            if day in loads.days or day in loads.batch_minutes:
                return LoadFlags(day in loads.days, posting_minute(report) in loads.batch_minutes.get(day, ()))
        return _ORDINARY_LOAD


class CorpusCounts(NamedTuple):
    """What the statistics are made from. The counts of two sets of records add up, if they share no name."""

    names_with_word: Counter[str]
    posts: dict[PostingDay, DayPosts]
    names_breached_on: Counter[int]
    claims_by_group: Counter[str]


def measure_corpus(
    reports: Sequence[Report], records: Sequence[Normalized], junk_ids: Collection[str]
) -> tuple[CorpusStatistics, CorpusCounts]:
    """`records` are the normalised `reports`, oldest first."""
    shared_domains, stand_in_names = find_shared_domains(reports, records), find_stand_in_names(reports, records)
    counts = count_corpus(reports, records, junk_ids, shared_domains, stand_in_names)
    bulk_loads = find_bulk_loads({day: posts.names for day, posts in counts.posts.items()}, lambda *_: counts.posts)
    crowded_days, rarity = find_crowded_days(counts.names_breached_on), Rarity(counts.names_with_word)
    groups = set(counts.claims_by_group)
    return CorpusStatistics(shared_domains, stand_in_names, bulk_loads, crowded_days, rarity, groups), counts


def count_corpus(
    reports: Sequence[Report],
    records: Sequence[Normalized],
    junk_ids: Collection[str],
    shared_domains: Mapping[str, DomainSharing],
    stand_in_names: Mapping[str, Set[str]],
) -> CorpusCounts:
    breached_on: dict[int, set[str]] = defaultdict(set)
    groups = []
    # Words are counted in the oldest spelling of each name that can join records by itself.
    words_by_key: dict[str, tuple[str, ...]] = {}
    for report, record in zip(reports, records, strict=True):
        name = record.name
        if record.breach:
            breached_on[record.breach.first].add(spelling_of(name))
        if report.kind == "claim":
            groups.append(record.actor)
        if not (
            name.key in words_by_key
            or (name.is_address and own_domain_of(report, record, shared_domains))
            or is_weak(name)
            or report.not_a_victim
            or (junk_ids and report.id in junk_ids)
            or (report.name in stand_in_names and has_stand_in_name(report, stand_in_names))
        ):
            words_by_key[name.key] = name.tokens
    return CorpusCounts(
        Counter(chain.from_iterable(words_by_key.values())),
        count_posts(reports, records),
        Counter({day: len(names) for day, names in breached_on.items()}),
        Counter(groups),
    )


def find_crowded_days(names_breached_on: Mapping[int, int]) -> set[int]:
    return {day for day, names in names_breached_on.items() if names >= _CROWDED_DAY_NAMES}


def spelling_of(name: Name) -> str:
    """What equal names have in common. The key of a masked name is only its few visible letters."""
    return name.display.lower() if name.masked else name.key


def own_domain_of(report: Report, record: Normalized, shared_domains: Mapping[str, DomainSharing]) -> str:
    """A record's domain, or empty if it only uses a shared host. A tenant gets its subdomain."""
    domain, name = record.domain, record.name
    if domain not in shared_domains:
        return domain
    if is_provider(domain, name.key) or "".join(core_tokens(name.tokens)) == label_of(domain):
        return domain
    if tenant := _tenant(report, record):
        return f"{tenant}.{domain}"
    return domain if shared_domains[domain] is DomainSharing.TENANTS else ""


def has_stand_in_name(report: Report, stand_in_names: Mapping[str, Set[str]]) -> bool:
    return report.kind == "notice" and report.source in stand_in_names.get(report.name, ())


def find_shared_domains(reports: Sequence[Report], records: Sequence[Normalized]) -> dict[str, DomainSharing]:
    by_domain: dict[str, list[int]] = defaultdict(list)
    for node, record in enumerate(records):
        if record.domain:
            by_domain[record.domain].append(node)
    shared = {}
    for domain, nodes in by_domain.items():
        if len(nodes) == 1:
            continue
        stated = {(records[node].name.key, host_of(reports[node].domain) or records[node].name.host) for node in nodes}
        too_few_names = len(stated) < _NAMES_ON_SHARED_DOMAIN
        if len(stated) == 1 or (too_few_names and all(host == domain for _, host in stated)):
            continue
        names = (records[node].name for node in nodes)
        spelled = (name.tokens for name in names if not (name.is_address or name.masked))
        if unrelated_names(domain, spelled) >= _NAMES_ON_SHARED_DOMAIN:
            shared[domain] = DomainSharing.UNRELATED_NAMES
        elif len({_tenant(reports[node], records[node]) for node in nodes} - {""}) > 1:
            shared[domain] = DomainSharing.TENANTS
    return shared


def _tenant(report: Report, record: Normalized) -> str:
    return tenant_of(report.domain if registrable_domain(report.domain) == record.domain else record.name.host)


def frequent_filers(reports: Sequence[Report]) -> dict[tuple[str, str], list[int]]:
    """By source and name, the filings of each name that has enough of them to be a stand-in."""
    filings: dict[tuple[str, str], list[int]] = defaultdict(list)
    in_all_sources = Counter([report.name for report in reports if report.kind == "notice"])
    frequent = {name for name, times in in_all_sources.items() if times >= _STAND_IN_FILINGS}
    for node, report in enumerate(reports if frequent else ()):
        if report.kind == "notice" and report.name in frequent:
            filings[report.source, report.name].append(node)
    return {filer: nodes for filer, nodes in filings.items() if len(nodes) >= _STAND_IN_FILINGS}


def find_stand_in_names(reports: Sequence[Report], records: Sequence[Normalized]) -> dict[str, set[str]]:
    suspects = frequent_filers(reports)
    dates = {(reports[node].occurred, reports[node].reported) for nodes in suspects.values() for node in nodes}
    by_dates: dict[tuple[str, str], list[int]] = defaultdict(list)
    for node, report in enumerate(reports if suspects else ()):
        if len(report.occurred) >= DAY_LENGTH and (both_dates := (report.occurred, report.reported)) in dates:
            by_dates[both_dates].append(node)

    stand_ins: dict[str, set[str]] = {}
    for (source, name), nodes in suspects.items():
        own_word, strangers = first_own_word(records[nodes[0]].name.tokens), set()
        for node in nodes:
            twins = by_dates.get((reports[node].occurred, reports[node].reported), [])[:_MOST_FILINGS_WITH_SAME_DATES]
            words = {first_own_word(records[twin].name.tokens) for twin in twins if reports[twin].source != source}
            if words and own_word not in words:
                strangers.add(min(words))
        if len(strangers) >= max(_STAND_IN_STRANGERS, _STAND_IN_SHARE * len(nodes)):
            stand_ins.setdefault(name, set()).add(source)
    return stand_ins
