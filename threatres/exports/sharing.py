"""Leaves out, value by value, what only a no-redistribution source said."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from threatres.exports.incidents import About, Incident, Statement, Victim
from threatres.model.markings import TLP_RANK
from threatres.normalize.sectors import canonical_sector

_VALUES = ("name", "domain", "actor", "country", "sector", "date", "affected")


def shareable(victims: Iterable[Victim], permitted: set[str], about: About) -> Iterator[Victim]:
    """Each victim and incident as the permitted records alone describe it. What is left out is counted in `about`."""
    rank = {name: TLP_RANK[terms.tlp] for name, terms in about.terms.items()}
    for victim in victims:
        incidents = [kept for one in victim.incidents if (kept := _narrowed(one, permitted, about))]
        if not incidents:
            continue
        # Incidents of any marking point to the victim, so it holds only what its lowest-marked records say.
        stated = [one for one in victim.statements if one.source in permitted]
        lowest = min(rank[one.source] for one in stated)
        stated = [one for one in stated if rank[one.source] == lowest]
        about.events += len(incidents)
        about.credited.update(one.source for whole in (*(i.statements for i in incidents), stated) for one in whole)
        yield victim._replace(
            title=_title(victim.title, stated),
            country=_stated("country", victim.country, stated),
            sector=_sector(victim.sector, stated),
            statements=stated,
            incidents=incidents,
        )


def _narrowed(incident: Incident, permitted: set[str], about: About) -> Incident | None:
    kept = [one for one in incident.statements if one.source in permitted]
    about.left_out["records"] += len(incident.statements) - len(kept)
    if not kept:
        about.left_out["events"] += 1
        return None
    if len(kept) < len(incident.statements):
        about.left_out["values"] += len(_values(incident.statements) - _values(kept))
    # The shown date if it is stated, or else the one that ends first: a day sorts before its own month and year.
    when = min(
        (one for one in kept if one.date),
        key=lambda one: ((one.date, one.date_meaning) != (incident.date, incident.date_meaning), f"{one.date}~"),
        default=None,
    )
    # The title can come from the victim's other incidents, so even a wholly permitted one is checked.
    return incident._replace(
        victim=_title(incident.victim, kept),
        date=when.date if when else None,
        date_precision=when.date_precision if when else None,
        date_meaning=when.date_meaning if when else None,
        actor=_stated("actor", incident.actor, kept),
        country=_stated("country", incident.country, kept),
        sector=_sector(incident.sector, kept),
        affected=_stated("affected", incident.affected, kept),
        statements=kept,
    )


def _values(statements: Sequence[Statement]) -> set[tuple[str, Any]]:
    return {(name, value) for one in statements for name in _VALUES if (value := getattr(one, name))}


def _stated(attribute: str, shown: Any, statements: Sequence[Statement]) -> Any:
    """The value that is shown if one of these records states it, or else the most trusted that they do state."""
    values = [value for one in statements if (value := getattr(one, attribute))]
    return shown if shown in values else next(iter(values), None)


def _sector(shown: str | None, statements: Sequence[Statement]) -> str | None:
    sectors = [sector for one in statements if (sector := canonical_sector(one.sector or ""))]
    shown = canonical_sector(shown or "")
    return shown if shown in sectors else next(iter(sectors), None)


def _title(shown: str, statements: Sequence[Statement]) -> str:
    return min(statements, key=lambda one: (one.name != shown, one.masked)).name
