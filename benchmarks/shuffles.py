"""Ways to shuffle the times of sightings. After any of them, addresses are active together only by chance."""

from datetime import UTC, datetime
from math import ceil
from random import Random

from threatres.infrastructure.model.cooccurrence import Sighting
from threatres.infrastructure.sources.sightings import parse

DAY = 86_400


def sightings_in(log: bytes) -> list[Sighting]:
    return [
        Sighting(
            address=record.fields["key"],
            seconds=datetime.fromisoformat(record.fields["occurred"]).replace(tzinfo=UTC).timestamp(),
            layer=record.fields.get("layer"),
            score=record.fields.get("score"),
            entity_id="",
        )
        for record in parse(log).records
    ]


def shifted(sightings: list[Sighting], random: Random, step: int = 1) -> list[Sighting]:
    """Move each address by its own offset, wrapping round at the end. It keeps its runs and timers."""
    start, length = _period(sightings)
    offsets = {address: random.randrange(0, length, step) for address in sorted({seen.address for seen in sightings})}
    return [
        seen._replace(seconds=start + (seen.seconds - start + offsets[seen.address]) % length) for seen in sightings
    ]


def shifted_by_days(sightings: list[Sighting], random: Random) -> list[Sighting]:
    """Each address also keeps its times of day."""
    return shifted(sightings, random, step=DAY)


def swapped(sightings: list[Sighting], random: Random) -> list[Sighting]:
    """Deal the same times out again. Busy hours stay busy."""
    times = random.sample([seen.seconds for seen in sightings], len(sightings))
    return [seen._replace(seconds=seconds) for seen, seconds in zip(sightings, times, strict=True)]


def scattered(sightings: list[Sighting], random: Random) -> list[Sighting]:
    start, length = _period(sightings)
    return [seen._replace(seconds=start + random.randrange(length)) for seen in sightings]


def _period(sightings: list[Sighting]) -> tuple[float, int]:
    """The first time, and the length of the log in seconds, rounded up to whole days."""
    times = [seen.seconds for seen in sightings]
    return min(times), DAY * ceil((max(times) - min(times)) / DAY)


SHUFFLES = {
    "each address moved by a random offset": shifted,
    "each address moved by whole days": shifted_by_days,
    "times swapped among sightings": swapped,
    "times drawn at random": scattered,
}
