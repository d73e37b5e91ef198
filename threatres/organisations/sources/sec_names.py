"""The present and former names of companies that file with the US Securities and Exchange Commission."""

import re
from collections.abc import Sequence

from threatres.normalize.dates import parse_date
from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.sources.common import Row, read_grouped_rows, reference_list, weekly
from threatres.sources import cells

_HEADERS = ("name", "start_date", "end_date", "cik")
# The SEC tells filers of one name apart with a tag, as in `NORVALE CORP /DE/` and `Norvale Ltd/ADR`.
_TAG = re.compile(r"(?:\s*[/\\]\s*(?:\w{2,3}|\w+(?=[/\\])|(?=$)))+$")


def _listing(rows: Sequence[Row]) -> Listing:
    names = (
        StatedTie(Relation.FORMER_NAME, _TAG.sub("", row["name"]), "", *map(parse_date, _period(row))) for row in rows
    )
    *former, present = sorted(names, key=lambda name: (not name.until, name.until, name.since, name.name))
    return Listing(present.name, named_since=present.since if former else "", ties=former)


def _period(row: Row) -> tuple[str, str]:
    return row["start_date"], row["end_date"]


SOURCE = reference_list(
    name="sec_names",
    title="SEC filer names",
    licence="US federal data, public domain; the table is under the MIT licence",
    credit="US Securities and Exchange Commission, as tabulated by datamule (github.com/john-friedman/datamule-data)",
    reliability="A",
    endpoint=weekly(
        "https://raw.githubusercontent.com/john-friedman/datamule-data/master/data/filer_metadata/"
        "listed_filer_names.csv.gz",
        hosts=("raw.githubusercontent.com",),
    ),
    parse=lambda data: read_grouped_rows(
        data, _HEADERS, lambda row: row["name"] and cells.identifier(row["cik"]), _listing
    ),
)
