"""Checks a source's recent replies and files. Each check returns the problem that it finds, or None."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from statistics import median, median_low
from typing import NamedTuple

from threatres.collect.model import Arrival
from threatres.collect.rules.periods import FILE, INDEX, LATEST
from threatres.collect.settings import HealthSettings
from threatres.sources.declaration import Source

ASPECTS = ("fetch", "freshness", "volume", "fill", "fields", "quarantine", "periods", "blocked", "import")

_KEY_FIELDS = {"claim": ("actor", "reported"), "notice": ("reported",), "press": ("reported",)}
# A percentage of fewer records than this is not meaningful.
_MIN_RECORDS = 10
# Only a field that at least this share of records has is steady enough to show a fall.
_STEADY_FILL_PERCENT = 80
_MAX_FIELDS_NAMED, _MAX_FIELD_NAME_LENGTH = 10, 60
# Fetches this close together count as one run.
_ONE_RUN = timedelta(minutes=10)


class _Poll(NamedTuple):
    records: int
    filled: Counter[str]


def content_problems(source: Source, arrivals: Sequence[Arrival], limits: HealthSettings) -> dict[str, str]:
    """The problems in what recently arrived, by aspect. `arrivals` come newest first."""
    good = [arrival for arrival in arrivals if not arrival.error and arrival.period != INDEX]
    run, polls = _last_run(good), _polls(good)
    has_steady_size = source.endpoint and not source.endpoint.may_be_empty
    problems = {
        "fetch": _failed_fetch(_last_run([arrival for arrival in arrivals if arrival.period != FILE])),
        "volume": _unread_part(run) or (_unusual_volume(polls, limits) if has_steady_size else None),
        "fill": _missing_key_field(source, run, limits) or _fallen_fill(polls, limits),
        "fields": _unknown_fields(source, run),
        "quarantine": _too_many_quarantined(run, limits),
    }
    return {aspect: problem for aspect, problem in problems.items() if problem}


def _failed_fetch(run: Sequence[Arrival]) -> str | None:
    failed = (arrival for arrival in run if arrival.error and arrival.severity == "failed")
    return next((f"{arrival.period} failed: {arrival.error}" for arrival in failed), None)


def refused_files(imports: Sequence[Arrival]) -> str | None:
    """The files that the latest import refused. `imports` come newest first."""
    refused = [arrival for arrival in _last_run(imports) if arrival.error]
    if not refused:
        return None
    others = f" (and {len(refused) - 1} more)" if len(refused) > 1 else ""
    return f"{refused[0].location}{others} was refused on {refused[0].fetched_at:%Y-%m-%d}: {refused[0].error}"


def _unread_part(run: Sequence[Arrival]) -> str | None:
    """A file's notes are not a problem, since the user saw them when importing it."""
    return next((arrival.notes[0] for arrival in run if arrival.notes and arrival.period != FILE), None)


def _unknown_fields(source: Source, run: Sequence[Arrival]) -> str | None:
    unknown = sorted({name for arrival in run for name in arrival.unknown_fields} - set(source.acknowledged))
    named = ", ".join(name[:_MAX_FIELD_NAME_LENGTH] for name in unknown[:_MAX_FIELDS_NAMED])
    return f"unknown or renamed fields: {named}" if unknown else None


def _last_run(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """The fetches of the latest run. If it tried a period or a file twice, only the second try counts."""
    run = [arrival for arrival in arrivals if arrivals[0].fetched_at - arrival.fetched_at < _ONE_RUN]
    return list({(arrival.period, arrival.location): arrival for arrival in reversed(run)}.values())


def _polls(arrivals: Sequence[Arrival]) -> list[_Poll]:
    """Complete fetches of the current list, with their pages added up. Files and months are not comparable."""
    polls: list[list[Arrival]] = []
    for arrival in arrivals:
        if arrival.period == LATEST and arrival.completes_period:
            polls.append([arrival])
        # Older pages belong to an earlier, interrupted fetch.
        elif arrival.period == LATEST and polls and polls[-1][0].fetched_at - arrival.fetched_at < _ONE_RUN:
            polls[-1].append(arrival)
    return [
        _Poll(sum(page.records for page in pages), sum((Counter(page.filled) for page in pages), Counter()))
        for pages in polls
    ]


def _unusual_volume(polls: Sequence[_Poll], limits: HealthSettings) -> str | None:
    if len(polls) < 2:
        return None
    records, usual = polls[0].records, median_low(poll.records for poll in polls[1:])
    change = 100 * (records - usual) / max(usual, 1)
    is_usual = usual < _MIN_RECORDS or -limits.max_drop_percent <= change <= limits.max_growth_percent
    return None if is_usual else f"{records:,} records, where {usual:,.0f} are usual"


def _missing_key_field(source: Source, run: Sequence[Arrival], limits: HealthSettings) -> str | None:
    key_fields = _KEY_FIELDS.get(source.kind, ()) if source.key_fields is None else source.key_fields
    for arrival in run:
        for field in key_fields:
            filled = arrival.filled.get(field, 0)
            if 100 * filled < limits.min_key_fill_percent * arrival.records and (
                arrival.records >= _MIN_RECORDS or not filled
            ):
                return f"only {filled:,} of {arrival.records:,} records in {arrival.location} have {field}"
    return None


def _fallen_fill(polls: Sequence[_Poll], limits: HealthSettings) -> str | None:
    earlier = [poll for poll in polls[1:] if poll.records >= _MIN_RECORDS]
    if not earlier or polls[0].records < _MIN_RECORDS:
        return None
    for field in sorted({field for poll in earlier for field in poll.filled}):
        rates = [100 * poll.filled[field] / poll.records for poll in (polls[0], *earlier)]
        if (usual := median(rates[1:])) >= _STEADY_FILL_PERCENT and usual - rates[0] > limits.max_drop_percent:
            return f"{rates[0]:.0f}% of records have {field}, where {usual:.0f}% is usual"
    return None


def _too_many_quarantined(run: Sequence[Arrival], limits: HealthSettings) -> str | None:
    for arrival in run:
        rows = arrival.records + arrival.rejected
        if arrival.rejected > 1 and 100 * arrival.rejected > limits.max_quarantined_percent * rows:
            return f"{arrival.rejected:,} of {rows:,} rows in {arrival.location} are quarantined"
    return None
