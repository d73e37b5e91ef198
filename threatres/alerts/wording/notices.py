"""Messages that are about alerting itself, and name no supplier or victim."""

from datetime import datetime

from threatres.channels.model import Message


def withheld_notice(watchlist: str) -> Message:
    """Says that there is an alert above the channel's clearance, without any of its content."""
    lines = [
        f"Read it with `threatres watchlist alerts {watchlist}`.",
        "Set this channel's clearance in threatres.toml to get such alerts here, or to hear no more of them.",
    ]
    title = f"The watchlist {watchlist} has an alert that this channel is not cleared for"
    return Message(title, lines, "withheld", data={"watchlist": watchlist})


def held_notice(since: datetime) -> Message:
    lines = [
        f"A new grouping of records into incidents has been held since {since:%Y-%m-%d %H:%M} UTC.",
        "New records still raise alerts. Searches and pages show the last published result.",
        "Review it with `threatres resolve --dry-run`, and publish it with `threatres resolve --accept`.",
    ]
    return Message("threatres: a result is held, and waits for a person", lines, data={"held_since": since.isoformat()})
