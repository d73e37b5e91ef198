"""Tells an incident in plain sentences, and as a timeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from threatres.incidents.fields import UPPER_BOUND, Event
from threatres.incidents.model.details import EventDetails, SourcedObservation
from threatres.normalize.actor_names import display_name
from threatres.normalize.actors import canonical_actor
from threatres.normalize.intervals import DAY_LENGTH
from threatres.web.wording import day

_WHAT = {
    "ransomware": "a ransomware attack",
    "hacking": "a hacking incident",
    "insider": "a breach by an insider",
    "lost_or_stolen": "a loss or theft of equipment or papers",
    "exposure": "an accidental exposure of data",
}
_DATA = {
    "national_id": "national id numbers",
    "payment_card": "payment cards",
    "bank_account": "bank accounts",
    "financial": "financial data",
    "health": "health data",
    "biometric": "biometric data",
}
_WHEN = {"discovery": ", discovered", "notice": ", reported", "posting": ", first listed"}
_STEPS = {"claim": "Claimed", "notice": "Notice filed", "press": "In the press", "directory": "Listed in a directory"}
_MOST_NAMED = 3


class Step(NamedTuple):
    """One entry of a timeline. `date` is ISO text at its own precision."""

    date: str
    # A kind of source, or `breach` or `discovery`.
    kind: str
    words: str
    sources: list[str]


def story(event: EventDetails) -> str:
    """Who, what, when, claimed by whom, how many people, what data, through which vendor, and who confirms it."""
    return " ".join(filter(None, (_what_happened(event), _extent(event), _vendor(event), _support(event))))


def timeline(event: EventDetails) -> list[Step]:
    """The oldest first. Reports of one kind on one day are one step."""
    steps = [
        Step(str(event.golden[field])[:DAY_LENGTH], kind, words, [])
        for field, kind, words in (("occurred", "breach", "Breach began"), ("discovered", "discovery", "Discovered"))
        if event.golden.get(field)
    ]
    spellings = {event.actor: event.actor_name} if event.actor and event.actor_name else {}
    for bare, reports in groupby(sorted(_reports(event.observations, spellings)), _without_sources):
        steps.append(bare._replace(sources=sorted({source for step in reports for source in step.sources})))
    return sorted(steps, key=lambda step: step.date)


def _without_sources(step: Step) -> Step:
    return step._replace(sources=[])


def _reports(observations: Iterable[SourcedObservation], spellings: Mapping[str, str]) -> Iterator[Step]:
    for observation in observations:
        fields, is_claim = observation.fields, observation.kind == "claim"
        if when := fields.get("reported") or (is_claim and fields.get("occurred")):
            actor = is_claim and canonical_actor(str(fields.get("actor", "")))
            by = f" by {display_name(actor, spellings, str(fields['actor']))}" if actor else ""
            words = _STEPS.get(observation.kind, "Reported") + by
            yield Step(str(when)[:DAY_LENGTH], observation.kind, words, [observation.source_title])


def _what_happened(event: Event) -> str:
    what, is_claimed = _WHAT.get(event.incident_type or "", "a data breach"), "claim" in event.kinds
    group = event.actor_name or "A criminal group"
    if event.kinds == ["claim"]:
        return f"{group} claimed {what} on {event.victim}{_when(event)}."
    opening = f"{event.victim} had {what}{_WHEN.get(event.date_meaning or '', '')}{_when(event)}."
    if is_claimed:
        return f"{opening} {group} claimed it."
    return f"{opening} It is attributed to {event.actor_name}." if event.actor_name else opening


def _when(event: Event) -> str:
    if not event.date:
        return ", at an unknown date"
    is_day = event.date_precision in ("day", "second")
    bound = " or earlier" if event.date_meaning == UPPER_BOUND else ""
    return f" {'on' if is_day else 'in'} {day(event.date, event.date_precision)}{bound}"


def _extent(event: Event) -> str:
    data = _listed([_DATA.get(name, name.replace("_", " ")) for name in event.data_types], len(event.data_types))
    parts = [f"affected {event.affected_in_words}" if event.affected else "", f"involved {data}" if data else ""]
    return f"It {', and '.join(filter(None, parts))}." if any(parts) else ""


def _vendor(event: Event) -> str:
    if event.vendors:
        return f"It came through {_listed(event.vendors)}."
    guess = _listed(event.inferred_vendors)
    return f"No record names a vendor, but its breach date points to {guess}." if guess else ""


def _support(event: EventDetails) -> str:
    def titles(kind: str) -> str:
        return _listed(sorted({record.source_title for record in event.observations if record.kind == kind}))

    if filed := titles("notice"):
        return f"Official notices confirm it: {filed}."
    if press := titles("press"):
        return f"Press reports support it ({press}), and no official notice in these catalogues does."
    listed = f"It is listed by {directories}. " if (directories := titles("directory")) else ""
    return f"{listed}No official notice or press report in these catalogues supports it."


def _listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """`A, B and C`, or with too many `A, B, C and 4 more`."""
    shown = [*names[:most], *([f"{len(names) - most} more"] if len(names) > most else [])]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
