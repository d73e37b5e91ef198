"""What the infrastructure parsers share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from threatres.model.records import Fields, Parsed, Record, Rejected
from threatres.normalize.dates import parse_date

# Where LACNIC registers AS numbers. It gives them no handle, so lists hold the holder's name alone.
_LACNIC_REGION = frozenset(
    "AR AW BO BQ BR BZ CL CO CR CU CW DO EC FK GF GS GT GY HN HT MX NI PA PE PY SR SV SX TT UY VE".split()  # noqa: SIM905
)
_DATE_IN_NAME = re.compile(r"(?<![^\W_])(20[0-9]{2})(?:-?([01][0-9])(?:-?([0-3][0-9]))?)?(?![^\W_])")
_HANDLE = re.compile(r"([\w.-]+)( - | |$)(.*)")


def record(entity_type: str, key: str, variant: str = "", /, **stated: Any) -> Record:
    """`variant` keeps apart several statements of one source about one key, which would otherwise be revisions."""
    fields = {"key": key} | {name: value for name, value in stated.items() if value not in ("", None, [])}
    return Record(f"{entity_type} {key} {variant}", fields, entity_type)


def reject(parsed: Parsed, position: int, reason: str, excerpt: str) -> None:
    parsed.rejected.append(Rejected(position, reason, excerpt[:300]))


def moment(text: str) -> datetime | None:
    """The date in a file's header. One in the future would outrank every later file, and is ignored."""
    stated = parse_date(text)
    found = datetime.fromisoformat(stated).replace(tzinfo=UTC) if len(stated) >= len("2024-01-01") else None
    return found if found and found <= datetime.now(UTC) else None


def dated_by_name(parse: Callable[[bytes], Parsed]) -> Callable[[bytes, str], Parsed]:
    """For lists that state no date. Otherwise `asn-2016.txt` would outrank whatever was imported before it."""

    def parse_file(data: bytes, location: str) -> Parsed:
        parsed = parse(data)
        if not parsed.as_of and (found := _DATE_IN_NAME.search(location.rpartition("/")[2])):
            parsed.as_of = moment("-".join(found.groups("01")))
        return parsed

    return parse_file


def stated_country(text: str) -> str:
    """Registries also use EU and AP for a region. ZZ is no country."""
    code = text.strip().upper()
    return code if len(code) == 2 and code.isalpha() and code != "ZZ" else ""


def described(text: str, country: str) -> Fields:
    """The `name` and `holder` in `HANDLE Holder Ltd`, where either can be missing."""
    text = " ".join(text.split())
    if text.startswith("-"):
        return {"name": text.strip("-")}
    found = _HANDLE.fullmatch(text)
    if found and ("-" in found[1] + found[2] or (country and country not in _LACNIC_REGION) or not found[3]):
        return {"name": found[1], "holder": found[3]}
    return {"holder": text}
