"""Hackmageddon's timelines of attacks reported in the press. It has no API, so saved tables are imported."""

import re

from threatres.model.records import Fields
from threatres.sources import cells
from threatres.sources.declaration import Source
from threatres.sources.layout import Layout

_VAGUE = r"(?:an? )?(?:multiple|undisclosed|unknown|unnamed|unspecified)\b(?! sclerosis)"
_UNNAMED_VICTIM = re.compile(
    rf"{_VAGUE}|null$|vulnerable |(?:single )?individuals?\b|(?:targets|organi[sz]ations|users) in ", re.IGNORECASE
)


def _actor(cell: str) -> str:
    """The first name of `REvil AKA Sodinokibi`."""
    return "" if re.match(_VAGUE, cell, re.IGNORECASE) else cells.text(re.split(r" \(?AKA ", cell)[0])


def _mark_unnamed_victims(fields: Fields) -> None:
    if _UNNAMED_VICTIM.match(fields.get("name", "")):
        fields["not_a_victim"] = "unnamed"


SOURCE = Source(
    name="hackmageddon",
    title="Hackmageddon",
    kind="press",
    licence="None stated",
    credit="Hackmageddon (https://www.hackmageddon.com)",
    reliability="C",
    redistributable=False,
    parse=Layout(
        columns={
            "name": "Target",
            "actor": "Author",
            "reported": ("Date Reported", "date_reported_raw"),
            "occurred": ("Date Occurred", "date_occurred_raw"),
            "discovered": ("Date Discovered", "date_discovered_raw"),
            "country": "Country",
            "sector": "Target Class",
            "cause": ("Attack", "attack_raw"),
            "description": "Description",
            "reference": "Link",
        },
        # The link tells apart the many rows of one day that name no victim.
        key=("name", "reported", "reference"),
        dayfirst=("reported", "occurred", "discovered"),
        ignored=(
            *("Attack Class", "Tags", "ID", "id_raw", "attack_norm", "initial_access", "source_timeline_url"),
            *("source_year", "row_hash", "parse_status_date_reported", "parse_status_date_occurred"),
            "parse_status_date_discovered",
        ),
        # The older rows put the letter of the ISIC section first.
        readers={"actor": _actor, "sector": lambda cell: cells.text(re.sub(r"^[A-Z] ", "", cell))},
        adjust=_mark_unnamed_victims,
    ),
)
