"""Incidents as a sheet, one to a row, and as JSON with their records."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import orjson

from threatres.exports.incidents import About, Incident, domains, other_names
from threatres.tables.streams import batches
from threatres.tables.workbook_writer import written_text
from threatres.tables.writer import SheetFormat, sheet_chunks

COLUMNS = (
    *("event_id", "victim_id", "victim", "other_names", "domains", "date", "date_precision", "date_meaning"),
    *("actor", "country", "sector", "affected", "sources", "kinds", "records", "independent_sources"),
    *("confidence", "repeat_victim", "possibly_recycled", "tlp", "redistributable"),
)


def incident_sheet(form: SheetFormat, incidents: Iterable[Incident], about: About) -> Iterator[bytes]:
    chosen = ", ".join(f"{name} = {written_text(value)}" for name, value in about.selection.items())
    notes = [f"Incidents from threatres: {chosen or 'all'}.", *about.notes()]
    return sheet_chunks(form, COLUMNS, (_row(one, about) for one in incidents), notes)


def incident_json(incidents: Iterable[Incident], about: About) -> Iterator[bytes]:
    """One document, with one incident on each line."""
    credits = [about.terms[name]._asdict() for name in sorted(about.credited)]
    head = {"tlp": about.marking, "filter": about.selection, "credits": credits, "caveats": about.caveats}
    yield orjson.dumps(head)[:-1] + b',"events":['
    for position, batch in enumerate(batches(incidents)):
        yield (b",\n" if position else b"\n") + b",\n".join([orjson.dumps(_document(one, about)) for one in batch])
    yield b'\n],"events_total":%d}\n' % about.events


def _document(one: Incident, about: About) -> dict[str, Any]:
    document = dict(zip(COLUMNS, _row(one, about), strict=True))
    document["observations"] = [statement._asdict() for statement in one.statements]
    return document


def _row(one: Incident, about: About) -> tuple[object, ...]:
    about.events += 1
    sources = one.sources
    # A month or a year stays text, so that no spreadsheet shows it as a day.
    when = date.fromisoformat(one.date) if one.date and len(one.date) == len("YYYY-MM-DD") else one.date
    return (
        *(one.event_id, one.victim_id, one.victim, other_names(one.victim, one.statements), domains(one.statements)),
        *(when, one.date_precision, one.date_meaning, one.actor, one.country, one.sector, one.affected, sources),
        sorted({about.terms[name].kind for name in sources}),
        *(len(one.statements), one.independent_sources, one.confidence, one.repeat_victim, one.possibly_recycled),
        one.tlp.value,
        all(about.terms[name].redistributable for name in sources),
    )
