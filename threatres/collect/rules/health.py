"""Judges a source by its recent replies and files. Each aspect gives its problem, or an empty string."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from statistics import median, median_low
from typing import Any, NamedTuple

from threatres.collect.rules.periods import LATEST
from threatres.collect.settings import HealthSettings
from threatres.model.groups import INCIDENTS
from threatres.sources.declaration import Source

ASPECTS = ("fetch", "freshness", "volume", "fill", "fields", "quarantine", "periods")
Arrival = Mapping[str, Any]

_KEY_FIELDS = {"claim": ("actor", "reported"), "notice": ("reported",), "press": ("reported",)}
_DAY = timedelta(days=1)
# Shares of fewer records than this say nothing.
_ENOUGH = 10
# What arrives this close together is one run.
_ONE_RUN = timedelta(minutes=10)


class _Poll(NamedTuple):
    records: int
    filled: Counter[str]


def staleness(source: Source, seen: Mapping[str, Any], now: datetime, limits: HealthSettings) -> str:
    """Why the source's records cannot be taken as up to date."""
    if source.endpoint:
        patience = timedelta(hours=limits.max_silence_hours + source.endpoint.refresh_hours)
        if not seen["as_of"] or now - seen["as_of"] > patience:
            if seen["last_reply"]:
                return f"no good reply since {seen['last_reply']:%Y-%m-%d %H:%M} UTC"
            return "no good reply yet" if seen["last_request"] else "not collected yet"
    if source.fresh_days:
        # A frozen list gives new records on the day that it is first fetched, so their own dates count too.
        known = [moment for moment in (seen["last_new_record"], seen["newest_record"]) if moment]
        if not known:
            return "no record yet"
        if (now - min(known)) / _DAY > source.fresh_days:
            return f"no new record since {min(known):%Y-%m-%d}; one is expected within {source.fresh_days:g} days"
    elif (
        source.group == INCIDENTS and (last := seen["last_new_record"]) and (now - last) / _DAY > limits.max_quiet_days
    ):
        return f"no new record since {last:%Y-%m-%d}"
    return ""


def content_problems(source: Source, arrivals: Sequence[Arrival], limits: HealthSettings) -> dict[str, str]:
    """`arrivals` are the recent ones, newest first."""
    good = [one for one in arrivals if not one["error"]]
    run, polls = _last_run(good), _polls(good)
    unknown = sorted({name for one in run for name in one["unknown_fields"]} - set(source.acknowledged))
    return {
        "fetch": next((f"{one['period']} failed: {one['error']}" for one in _last_run(arrivals) if one["error"]), ""),
        "volume": "" if not source.endpoint or source.endpoint.may_be_empty else _volume(polls, limits),
        "fill": _key_fill(source, run, limits) or _fallen_fill(polls, limits),
        "fields": f"unknown or renamed fields: {', '.join(name[:60] for name in unknown[:10])}" if unknown else "",
        "quarantine": _quarantine(run, limits),
    }


def _last_run(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """A second try at a period or a file replaces the first."""
    run = [one for one in arrivals if arrivals[0]["fetched_at"] - one["fetched_at"] < _ONE_RUN]
    return list({(one["period"], one["location"]): one for one in reversed(run)}.values())


def _polls(arrivals: Sequence[Arrival]) -> list[_Poll]:
    """Whole replies for the newest records, with their pages added up. Files and months are not like for like."""
    polls: list[list[Arrival]] = []
    for one in arrivals:
        if one["period"] == LATEST and one["completes_period"]:
            polls.append([one])
        # Older pages belong to a try that broke off.
        elif one["period"] == LATEST and polls and polls[-1][0]["fetched_at"] - one["fetched_at"] < _ONE_RUN:
            polls[-1].append(one)
    return [
        _Poll(sum(page["records"] for page in pages), sum((Counter(page["filled"]) for page in pages), Counter()))
        for pages in polls
    ]


def _volume(polls: Sequence[_Poll], limits: HealthSettings) -> str:
    if len(polls) < 2:
        return ""
    records, usual = polls[0].records, median_low(poll.records for poll in polls[1:])
    change = 100 * (records - usual) / max(usual, 1)
    is_usual = usual < _ENOUGH or -limits.max_drop_percent <= change <= limits.max_growth_percent
    return "" if is_usual else f"{records:,} records, where {usual:,.0f} are usual"


def _key_fill(source: Source, run: Sequence[Arrival], limits: HealthSettings) -> str:
    key_fields = _KEY_FIELDS.get(source.kind, ()) if source.key_fields is None else source.key_fields
    for one in run:
        for field in key_fields:
            filled = one["filled"].get(field, 0)
            if 100 * filled < limits.min_key_fill_percent * one["records"] and (
                one["records"] >= _ENOUGH or not filled
            ):
                return f"only {filled:,} of {one['records']:,} records in {one['location']} have {field}"
    return ""


def _fallen_fill(polls: Sequence[_Poll], limits: HealthSettings) -> str:
    earlier = [poll for poll in polls[1:] if poll.records >= _ENOUGH]
    if not earlier or polls[0].records < _ENOUGH:
        return ""
    for field in sorted({field for poll in earlier for field in poll.filled}):
        rates = [100 * poll.filled[field] / poll.records for poll in (polls[0], *earlier)]
        # Only a field that nearly every record has is steady enough to judge.
        if (usual := median(rates[1:])) >= 80 and usual - rates[0] > limits.max_drop_percent:
            return f"{rates[0]:.0f}% of records have {field}, where {usual:.0f}% is usual"
    return ""


def _quarantine(run: Sequence[Arrival], limits: HealthSettings) -> str:
    for one in run:
        rows = one["records"] + one["rejected"]
        if one["rejected"] > 1 and 100 * one["rejected"] > limits.max_quarantined_percent * rows:
            return f"{one['rejected']:,} of {rows:,} rows in {one['location']} are quarantined"
    return ""
