"""What only the whole input shows: domains that unrelated names carry, bulk-load dates, and crowded breach dates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import NamedTuple, TypeVar

from threatres.model.records import Report
from threatres.normalize.domains import host_of, is_provider, label_of, registrable_domain, tenant_of
from threatres.normalize.names import GENERIC_WORDS, Name, core_tokens
from threatres.normalize.reports import Normalized

_UNRELATED_NAMES = 3
# A day is a bulk load when it holds this many names, and this many times the usual number.
_BULK_FOR_GROUP, _BULK_FOR_SOURCE, _BULK_FACTOR = 20, 50, 5
_BATCH = 5
_STAND_IN_ROWS, _STAND_IN_SHARE = 15, 0.2
_CROWDED_DAY = 25

Day = TypeVar("Day")


class Corpus(NamedTuple):
    """The records to resolve. Everything else refers to them by position."""

    reports: Sequence[Report]
    records: Sequence[Normalized]
    # Claims whose date says when a catalogue caught up, and not when they were posted.
    bulk: set[int]
    # Claims that a catalogue scraped several at a time, and so may have found late.
    batched: set[int]
    # Days on which many organisations were breached at once, as through a vendor.
    crowded_days: set[int]


def survey(reports: Sequence[Report], records: Sequence[Normalized]) -> Corpus:
    breached = {(record.breach.first, record.name.key) for record in records if record.breach}
    names_on = Counter(day for day, _ in breached)
    limit = max(_CROWDED_DAY, _BULK_FACTOR * median_low(names_on.values() or [0]))
    return Corpus(reports, records, *_bulk(reports, records), {day for day, n in names_on.items() if n >= limit})


def withdraw_shared_domains(reports: Sequence[Report], records: list[Normalized]) -> None:
    """Take a domain from those who only lodge on it. One who has a host of its own there keeps that."""
    carriers: dict[str, list[int]] = defaultdict(list)
    for node, record in enumerate(records):
        if record.domain:
            carriers[record.domain].append(node)
    for domain, nodes in carriers.items():
        if len(nodes) == 1:
            continue
        stated = {(records[node].name.key, host_of(reports[node].domain) or records[node].name.host) for node in nodes}
        if len(stated) == 1 or (len(stated) < _UNRELATED_NAMES and all(host == domain for _, host in stated)):
            continue
        label = label_of(domain)
        tenants = [tenant_of(_stated_address(reports[node], records[node])) for node in nodes]
        names = (records[node].name for node in nodes)
        strangers = {
            head for name in names if not (name.is_address or name.masked) and (head := _head(name)) not in label
        }
        crowded = len(strangers) >= _UNRELATED_NAMES
        if crowded or len(set(tenants) - {""}) > 1:
            for node, tenant in zip(nodes, tenants, strict=True):
                name = records[node].name
                if not (is_provider(domain, name.key) or "".join(core_tokens(name.tokens)) == label):
                    kept = f"{tenant}.{domain}" if tenant else "" if crowded else domain
                    records[node] = records[node]._replace(domain=kept)


def _stated_address(report: Report, record: Normalized) -> str:
    return report.domain if registrable_domain(report.domain) == record.domain else record.name.host


def _head(name: Name) -> str:
    return next((token for token in name.tokens if token not in GENERIC_WORDS), name.key)


def mark_stand_ins(reports: Sequence[Report], records: list[Normalized]) -> None:
    """Find names that one source puts on other organisations' filings, as when a page heading is read as a name."""
    times = Counter([report.name for report in reports if report.kind == "notice"])
    frequent = {name for name, rows in times.items() if rows >= _STAND_IN_ROWS}
    filings: dict[tuple[str, str], list[int]] = defaultdict(list)
    for node, report in enumerate(reports if frequent else ()):
        if report.name in frequent and report.kind == "notice":
            filings[report.source, report.name].append(node)
    suspects = [nodes for nodes in filings.values() if len(nodes) >= _STAND_IN_ROWS]
    dates = {(reports[node].occurred, reports[node].reported) for nodes in suspects for node in nodes}
    others: dict[tuple[str, str], list[int]] = defaultdict(list)
    for node, report in enumerate(reports if suspects else ()):
        if len(report.occurred) >= 10 and (report.occurred, report.reported) in dates:
            others[report.occurred, report.reported].append(node)
    for nodes in suspects:
        source, head = reports[nodes[0]].source, _head(records[nodes[0]].name)
        filed_elsewhere = (others.get((reports[node].occurred, reports[node].reported), [])[:20] for node in nodes)
        heads = [
            {_head(records[twin].name) for twin in twins if reports[twin].source != source} for twins in filed_elsewhere
        ]
        strangers = {min(found) for found in heads if found and head not in found}
        if len(strangers) >= max(_UNRELATED_NAMES, _STAND_IN_SHARE * len(nodes)):
            for node in nodes:
                records[node] = records[node]._replace(name=records[node].name._replace(descriptive=True))


def _bulk(reports: Sequence[Report], records: Sequence[Normalized]) -> tuple[set[int], set[int]]:
    posts: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for node, (report, record) in enumerate(zip(reports, records, strict=True)):
        if report.kind == "claim" and record.date:
            posts[report.source, record.actor, record.date.first].append(node)
    by_group = {day: len({reports[node].name for node in nodes}) for day, nodes in posts.items()}
    by_source: Counter[tuple[str, int]] = Counter()
    for (source, _, day), names in by_group.items():
        by_source[source, day] += names
    group_loads, source_loads = _unusual(by_group, _BULK_FOR_GROUP), _unusual(by_source, _BULK_FOR_SOURCE)
    bulk = {node for key, nodes in posts.items() if key in group_loads or key[::2] in source_loads for node in nodes}
    batched: set[int] = set()
    first_days = {key[:2]: key for key in sorted(posts, reverse=True)}
    for key in _unusual(by_group, _BATCH):
        # A catalogue that starts to follow a group finds its whole backlog that day.
        least = 1 if first_days[key[:2]] == key else _BATCH
        minutes = Counter(reports[node].reported[11:16] for node in posts[key])
        batched |= {
            node for node in posts[key] if (minute := reports[node].reported[11:16]) and minutes[minute] >= least
        }
    return bulk, batched


def _unusual(names_on: Mapping[Day, int], least: int) -> set[Day]:
    limit = max(least, _BULK_FACTOR * median_low(names_on.values() or [0]))
    return {day for day, names in names_on.items() if names >= limit}
