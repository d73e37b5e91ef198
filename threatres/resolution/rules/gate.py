"""Decides whether a result is too surprising to publish until a person has accepted it."""

from collections.abc import Mapping
from typing import NamedTuple

from threatres.resolution.settings import GateSettings

# A ratio over fewer records than this is not meaningful.
MIN_POPULATION = 20


class ResultChange(NamedTuple):
    """A result against the last accepted one. The event counts cover only the records that both hold."""

    shared_records: int
    events_before: int
    events_after: int
    # New, revised and withdrawn records, and those that new decisions touch. Each can join or part two events.
    new_inputs: int
    new_source: bool
    reduction_before: float
    reduction_after: float
    # A release's new rules explain any jump, so only the bounds apply to them.
    upgraded: bool = False


def reduction_percent(records: int, events: int) -> float:
    return round(100 * (1 - events / records), 2) if records else 0.0


def suspicion(change: ResultChange, settings: GateSettings) -> str | None:
    """Why the result is suspect, or None."""
    if change.shared_records < MIN_POPULATION:
        return None
    jump = abs(change.events_after - change.events_before)
    if not change.upgraded and jump > change.new_inputs + change.events_before * settings.max_jump_percent / 100:
        return (
            f"{change.shared_records:,} records that made {change.events_before:,} events now make "
            f"{change.events_after:,}, which {change.new_inputs:,} new inputs do not explain"
        )
    low, high = settings.min_reduction_percent, settings.max_reduction_percent
    # A person who has accepted a ratio outside the bounds is not asked again until it moves further out.
    slack = 0 if low <= change.reduction_before <= high else settings.max_jump_percent
    floor, ceiling = min(low, change.reduction_before - slack), max(high, change.reduction_before + slack)
    if (change.upgraded or not change.new_source) and not floor <= change.reduction_after <= ceiling:
        return f"a reduction of {change.reduction_after}% is outside the bounds of {low:g}% to {high:g}%"
    return None


def population_shift(before: Mapping[str, int], after: Mapping[str, int], settings: GateSettings) -> str | None:
    """How the input, as counts by kind, has changed sharply, or None."""
    moved = {kind: after.get(kind, 0) - before.get(kind, 0) for kind in sorted({*before, *after})}
    size, distance = sum(before.values()), sum(map(abs, moved.values()))
    if size < MIN_POPULATION or distance <= size * settings.max_population_shift_percent / 100:
        return None
    most = max(moved, key=lambda kind: abs(moved[kind]))
    return f"the input changed by {distance / size:.0%}, most of all {most} ({moved[most]:+,})"
