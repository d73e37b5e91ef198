"""The one normaliser. It turns a report, as its source stated it, into the values that rules compare."""

from threatres.model.records import Report
from threatres.model.values import Value
from threatres.normalize.actors import actor_set, canonical_actor
from threatres.normalize.domains import own_domain
from threatres.normalize.incident_types import affected_unit, data_types, incident_type
from threatres.normalize.intervals import Interval, interval
from threatres.normalize.names import Name, parse_name
from threatres.normalize.sectors import canonical_sector, sector_of_naics


class Normalized(Value, frozen=True):
    name: Name
    domain: str
    actor: str
    # The report's main date, and what happened on it: breach, discovery, notice or posting.
    date: Interval | None
    date_meaning: str
    # When the breach happened or was found, and when it was posted, filed or indexed.
    breach: Interval | None
    reported: Interval | None
    incident_type: str
    data_types: tuple[str, ...]
    affected_unit: str
    # Every group that the report names. Resolution adds their aliases.
    actors: frozenset[str]
    sector: str


def normalize(report: Report) -> Normalized:
    name = parse_name(report.name)
    if report.alias and (alias := parse_name(report.alias)).key != name.key and not alias.placeholder:
        name = name._replace(aliases=(*name.aliases, alias.key))
    domain = (report.domain and own_domain(report.domain, name.key)) or (name.host and own_domain(name.host, name.key))
    reported = interval(report.reported) if report.reported else None
    breach, meaning = interval(report.occurred) if report.occurred else None, "breach"
    if not breach or (reported and breach.first > reported.last + 1):
        # A breach after its own report is a typing error, most often in the year.
        breach, meaning = interval(report.discovered) if report.discovered else None, "discovery"
    date = breach
    if report.kind == "claim":
        # The attack date in a leak-site index is the post's own date, or a guess.
        date, meaning = reported or breach, "posting"
    elif not breach:
        date, meaning = reported, "notice" if report.kind == "notice" else "posting"
    return Normalized(
        name,
        domain,
        report.actor and canonical_actor(report.actor),
        date,
        meaning if date else "",
        breach,
        reported,
        incident_type(report),
        data_types(report),
        affected_unit(report),
        actor_set(report.actor),
        (report.sector and canonical_sector(report.sector)) or (report.naics and sector_of_naics(report.naics)),
    )
