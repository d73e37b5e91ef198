"""Everything that the rules need to know about the corpus as a whole.

The rules count nothing across the corpus themselves. Every finding here is keyed by values and not by positions, so the
statistics of a whole corpus can be used to resolve a part of it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from threatres.model.records import Report
from threatres.normalize.actors import canonical_actor
from threatres.normalize.domains import host_of, is_provider, label_of, registrable_domain, tenant_of
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.names import core_tokens, first_own_word, is_weak
from threatres.normalize.rarity import Rarity, measure_rarity
from threatres.normalize.reports import Normalized
from threatres.normalize.shared_domains import unrelated_names

_NAMES_ON_SHARED_DOMAIN = 3

# A name is a stand-in when one source has this many filings under it, and other sources list this many of them, and
# this share, under unrelated names.
_STAND_IN_FILINGS, _STAND_IN_STRANGERS, _STAND_IN_SHARE = 15, 3, 0.2
_MOST_FILINGS_WITH_SAME_DATES = 20

# A source's day is a load when it has at least so many names, and so many times the mean of all other days.
_BULK_NAMES_OF_GROUP, _BULK_NAMES_OF_SOURCE, _BULK_TIMES_THE_MEAN = 20, 50, 4
_BATCH_NAMES, _BATCH_TIMES_THE_MEAN = 5, 2
_CROWDED_DAY_NAMES = 25
_MINUTE = slice(len("2021-03-04T"), len("2021-03-04T10:11"))

Day = TypeVar("Day")
# A source, an actor, and a day as an ordinal.
PostingDay = tuple[str, str, int]


class DomainSharing(Enum):
    # Unrelated organisations give the domain as their own.
    UNRELATED_NAMES = auto()
    # Different organisations each have a subdomain of it.
    TENANTS = auto()


class LoadFlags(NamedTuple):
    bulk_loaded: bool = False
    batch_scraped: bool = False


_ORDINARY_LOAD = LoadFlags()


class CorpusStatistics(NamedTuple):
    shared_domains: Mapping[str, DomainSharing]
    # For each name, the sources that put it on other organisations' filings, as when a heading is read as a name.
    stand_in_names: Mapping[str, Set[str]]
    # Days on which a catalogue loaded old claims, so that their date is not that of the post.
    bulk_days: Set[PostingDay]
    # The minutes of a day in which a catalogue scraped several claims at once, and so may have found them late.
    batch_minutes: Mapping[PostingDay, Set[str]]
    # Days on which many organisations were breached at once, as through a vendor.
    crowded_days: Set[int]
    rarity: Rarity
    # The groups that have a claim, and so a leak site of their own.
    claiming_groups: Set[str]

    def load_flags(self, report: Report, record: Normalized) -> LoadFlags:
        """Whether a record is a claim from a bulk load, and whether it is one that was scraped in a batch."""
        if report.kind == "claim" and record.date:
            day = report.source, record.actor, record.date.first
            if day in self.bulk_days or day in self.batch_minutes:
                return LoadFlags(day in self.bulk_days, _posting_minute(report) in self.batch_minutes.get(day, ()))
        return _ORDINARY_LOAD


def corpus_statistics(
    reports: Sequence[Report], records: Sequence[Normalized], junk_ids: Collection[str]
) -> CorpusStatistics:
    """`records` are the normalised `reports`, oldest first."""
    shared_domains, stand_in_names = _shared_domains(reports, records), _stand_in_names(reports, records)
    bulk_days, batch_minutes = _bulk_loads(reports, records)
    breaches = {(record.breach.first, record.name.key) for record in records if record.breach}
    crowded_days = {day for day, names in Counter(day for day, _ in breaches).items() if names >= _CROWDED_DAY_NAMES}
    # Words are counted in the oldest spelling of each name that can join records by itself.
    words_by_key: dict[str, tuple[str, ...]] = {}
    for report, record in zip(reports, records, strict=True):
        name = record.name
        if not (
            name.key in words_by_key
            or (name.is_address and own_domain_of(report, record, shared_domains))
            or is_weak(name)
            or report.not_a_victim
            or (junk_ids and report.id in junk_ids)
            or (report.name in stand_in_names and has_stand_in_name(report, stand_in_names))
        ):
            words_by_key[name.key] = name.tokens
    rarity = measure_rarity(words_by_key.values())
    groups = {canonical_actor(actor) for actor in {report.actor for report in reports if report.kind == "claim"}}
    return CorpusStatistics(shared_domains, stand_in_names, bulk_days, batch_minutes, crowded_days, rarity, groups)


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


def _posting_minute(report: Report) -> str:
    """Such as `10:11`, or empty when the report gives no time of day."""
    return report.reported[_MINUTE]


def _shared_domains(reports: Sequence[Report], records: Sequence[Normalized]) -> dict[str, DomainSharing]:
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


def _stand_in_names(reports: Sequence[Report], records: Sequence[Normalized]) -> dict[str, set[str]]:
    filings: dict[tuple[str, str], list[int]] = defaultdict(list)
    with_breach_day = []
    for node, report in enumerate(reports):
        if report.kind == "notice":
            filings[report.source, report.name].append(node)
        if len(report.occurred) >= DAY_LENGTH:
            with_breach_day.append(node)
    suspects = {filer: nodes for filer, nodes in filings.items() if len(nodes) >= _STAND_IN_FILINGS}
    dates = {(reports[node].occurred, reports[node].reported) for nodes in suspects.values() for node in nodes}
    by_dates: dict[tuple[str, str], list[int]] = defaultdict(list)
    for node in with_breach_day if suspects else ():
        if (both_dates := (reports[node].occurred, reports[node].reported)) in dates:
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


def _bulk_loads(
    reports: Iterable[Report], records: Iterable[Normalized]
) -> tuple[set[PostingDay], dict[PostingDay, set[str]]]:
    claims: dict[PostingDay, list[Report]] = defaultdict(list)
    for report, record in zip(reports, records, strict=True):
        if report.kind == "claim" and record.date:
            claims[report.source, record.actor, record.date.first].append(report)
    names_of_group: dict[PostingDay, int] = {}
    names_of_source: dict[tuple[str, int], int] = defaultdict(int)
    first_days: dict[tuple[str, str], int] = {}
    for posting_day, posts in claims.items():
        source, actor, day = posting_day
        names_of_group[posting_day] = names = 1 if len(posts) == 1 else len({post.name for post in posts})
        names_of_source[source, day] += names
        if day < first_days.setdefault((source, actor), day):
            first_days[source, actor] = day
    source_loads = _unusual_days(names_of_source, _BULK_NAMES_OF_SOURCE, _BULK_TIMES_THE_MEAN)
    bulk_days = _unusual_days(names_of_group, _BULK_NAMES_OF_GROUP, _BULK_TIMES_THE_MEAN)
    bulk_days |= {(source, actor, day) for source, actor, day in claims if (source, day) in source_loads}

    batch_minutes = {}
    for source, actor, day in _unusual_days(names_of_group, _BATCH_NAMES, _BATCH_TIMES_THE_MEAN):
        # A catalogue that starts to follow a group finds all of its earlier posts on that day.
        least = 1 if first_days[source, actor] == day else _BATCH_NAMES
        minutes = Counter(map(_posting_minute, claims[source, actor, day]))
        batch_minutes[source, actor, day] = {minute for minute, posts in minutes.items() if minute and posts >= least}
    return bulk_days, batch_minutes


def _unusual_days(names_by_day: Mapping[Day, int], least: int, times_the_mean: int) -> set[Day]:
    """Besides each day's own count, this needs only the total of the names and the number of days."""
    names_total, other_days = sum(names_by_day.values()), len(names_by_day) - 1
    return {
        day
        for day, names in names_by_day.items()
        if names >= least and names * other_days >= times_the_mean * (names_total - names) > 0
    }
