"""The register of .gov domains, with the US public body that holds each."""

from collections.abc import Sequence

from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.sources.common import Row, read_grouped_rows, reference_list, weekly

_DOMAIN, _TYPE, _BODY, _UNIT, _STATE = _HEADERS = (
    "Domain name",
    "Domain type",
    "Organization name",
    "Suborganization name",
    "State",
)


def _key(row: Row) -> str:
    """There are no ids, and towns in different states share names."""
    return row[_BODY] and f"{row[_BODY]}|{row[_UNIT]}|{row[_STATE]}"


def _listing(rows: Sequence[Row]) -> Listing:
    body, unit, kind = rows[0][_BODY], rows[0][_UNIT], min(row[_TYPE] for row in rows).lower()
    return Listing(
        unit or body,
        websites=sorted({row[_DOMAIN].lower() for row in rows} - {""}),
        country="US",
        # A federal body's state is only where its office is.
        region="" if kind.startswith("federal") else rows[0][_STATE],
        sector="Education" if kind.startswith("school") else "Government",
        ties=[StatedTie(Relation.PARENT, body)] if unit and unit != body else [],
    )


SOURCE = reference_list(
    name="dotgov",
    title="US .gov register",
    licence="CC0",
    credit="Cybersecurity and Infrastructure Security Agency (github.com/cisagov/dotgov-data)",
    reliability="A",
    endpoint=weekly(
        "https://raw.githubusercontent.com/cisagov/dotgov-data/main/current-full.csv",
        hosts=("raw.githubusercontent.com",),
    ),
    parse=lambda data: read_grouped_rows(data, _HEADERS, _key, _listing),
)
