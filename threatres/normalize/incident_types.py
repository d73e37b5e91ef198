"""What happened in an incident and what data it touched, in one short vocabulary for each."""

import re
from functools import cache, lru_cache

from threatres.model.records import Report
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.vocabulary import spellings, words

INCIDENT_TYPES = RANSOMWARE, HACKING, INSIDER, LOST_OR_STOLEN, EXPOSURE, OTHER = (
    *("ransomware", "hacking", "insider"),
    *("lost_or_stolen", "exposure", "other"),
)
DATA_TYPES = tuple(dict.fromkeys(filter(None, spellings("data_types").values())))
AFFECTED_UNITS = PEOPLE, ACCOUNTS, ROWS = "people", "accounts", "rows"

_DATA_PHRASE = lazy_pattern(
    rf"\b({'|'.join(map(re.escape, sorted(spellings('data_types'), key=len, reverse=True)))})s?\b"
)
_USUAL_UNITS = {"notice": PEOPLE, "directory": ROWS}
# The types that a description can put in place of the one that a broad cause gives.
_NARROWER = {"": INCIDENT_TYPES, HACKING: (RANSOMWARE,), EXPOSURE: (RANSOMWARE, HACKING, INSIDER)}


def incident_type(report: Report) -> str:
    """The type that a report states, or that its cause and description show. Empty when nothing does."""
    if stated := report.incident_type and type_of_cause(report.incident_type):
        return stated
    if report.kind == "claim":
        return RANSOMWARE
    by_cause = report.cause and type_of_cause(report.cause)
    if not report.description or by_cause not in _NARROWER:
        return by_cause
    return _type_in_description(report.description, _NARROWER[by_cause]) or by_cause


@lru_cache(maxsize=1 << 12)
def type_of_cause(cause: str) -> str:
    """`Hacking/IT Incident` and `Phishing` both give `hacking`."""
    text = cause.lower()
    return next((name for phrase, name in spellings("causes").items() if phrase in text), "")


@lru_cache(maxsize=1 << 16)
def _type_in_description(description: str, possible: tuple[str, ...]) -> str:
    text = description.lower()
    for phrase, name in _phrases_of(possible):
        if phrase in text:
            return name
    return ""


@cache
def _phrases_of(types: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(phrase, name) for phrase, name in spellings("incident_phrases").items() if name in types]


def is_theft_without_encryption(report: Report) -> bool:
    """Whether a report, other than the attacker's own, says that data was stolen and nothing was encrypted."""
    if report.kind == "claim":
        return False
    text = f"{report.cause} {report.description}".lower()
    return any(map(text.__contains__, words("theft_only_phrases")))


def data_types(report: Report) -> tuple[str, ...]:
    """The types of data that a report lists, sorted."""
    if not report.data_types:
        return ()
    return tuple(sorted({name for stated in report.data_types for name in data_types_in(stated)}))


@lru_cache(maxsize=1 << 12)
def data_types_in(text: str) -> frozenset[str]:
    """`Passwords and IP addresses` gives only `credentials`."""
    phrases = _DATA_PHRASE.findall(text.lower().replace("_", " ").replace("’", "'"))
    return frozenset(filter(None, map(spellings("data_types").__getitem__, phrases)))


def affected_unit(report: Report) -> str:
    """What a report's total counts. Unless it says, a regulator counts people and a directory counts rows."""
    if not report.affected:
        return ""
    stated = report.affected_unit and spellings("units").get(report.affected_unit.lower().removesuffix("s"))
    return stated or _USUAL_UNITS.get(report.kind, "")
