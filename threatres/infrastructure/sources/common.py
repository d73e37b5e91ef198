"""What the infrastructure parsers share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from threatres.model.records import MAX_EXCERPT_LENGTH, Parsed, Record, Rejected
from threatres.normalize.dates import parse_date
from threatres.normalize.vocabulary import words

COUNTRY_CODE_LENGTH = 2
_LACNIC_COUNTRIES = words("lacnic_countries")
_DATE_IN_NAME = re.compile(r"(?<![^\W_])(20[0-9]{2})(?:-?([01][0-9])(?:-?([0-3][0-9]))?)?(?![^\W_])")
_HANDLE = re.compile(r"(?P<handle>[\w.-]+)(?P<gap> - | |$)(?P<holder>.*)")


def keyed_record(entity_type: str, key: str, variant: str = "", /, **stated: object) -> Record:
    """A record about a key. Two records of one source and key are versions of each other, unless `variant` differs."""
    fields = {"key": key} | {name: value for name, value in stated.items() if value not in ("", None, [])}
    return Record(f"{entity_type} {key} {variant}", fields, entity_type)


def reject(parsed: Parsed, position: int, reason: str, excerpt: str) -> None:
    parsed.rejected.append(Rejected(position, reason, excerpt[:MAX_EXCERPT_LENGTH]))


def has_day(date: str) -> bool:
    """Whether a parsed date is exact to the day or better."""
    return len(date) >= len("YYYY-MM-DD")


def header_date(text: str) -> datetime | None:
    """The date in a file's header. One in the future would outrank every later file, and is ignored."""
    stated = parse_date(text)
    found = datetime.fromisoformat(stated).replace(tzinfo=UTC) if has_day(stated) else None
    return found if found and found <= datetime.now(UTC) else None


def dated_by_name(parse: Callable[[bytes], Parsed]) -> Callable[[bytes, str], Parsed]:
    """Date a list by its file's name if it states no date, so that importing `asn-2016.txt` replaces no newer list."""

    def parse_file(data: bytes, location: str) -> Parsed:
        parsed = parse(data)
        # A missing month or day counts as the first.
        if not parsed.as_of and (found := _DATE_IN_NAME.search(location.rpartition("/")[2])):
            parsed.as_of = header_date("-".join(found.groups("01")))
        return parsed

    return parse_file


def stated_country(text: str) -> str:
    """A two-letter code, which can also be EU or AP for a region. ZZ means unknown."""
    code = text.strip().upper()
    return code if len(code) == COUNTRY_CODE_LENGTH and code.isalpha() and code != "ZZ" else ""


def name_and_holder(text: str, country: str) -> dict[str, str]:
    """Split `HANDLE Holder Ltd` into the fields `name` and `holder`. Either can be missing."""
    text = " ".join(text.split())
    if text.startswith("-"):
        return {"name": text.strip("-")}
    found = _HANDLE.fullmatch(text)
    # LACNIC gives its AS numbers no handle, so in its countries the first word is part of the holder's name.
    has_handles = country and country not in _LACNIC_COUNTRIES
    if found and ("-" in found["handle"] + found["gap"] or has_handles or not found["holder"]):
        return {"name": found["handle"], "holder": found["holder"]}
    return {"holder": text}
