"""Exports the incidents that a filter selects, in any format, as a stream."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from threatres.collect.boundary import objection
from threatres.collect.store import fetches
from threatres.exports import store as exports
from threatres.exports.formats import misp
from threatres.exports.formats.stix import Bundle
from threatres.exports.formats.tables import incident_json, incident_sheet
from threatres.exports.incidents import About, Incident, Statement, Terms, Victim, marking
from threatres.exports.model import ExportFormat, ExportOptions
from threatres.exports.sharing import shareable
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.filters import Selection, select_events
from threatres.incidents.store.stats import caveats
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.normalize.leak_addresses import REMOVED, without_leak_addresses
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, Row, snapshot
from threatres.tables import writer
from threatres.tables.streams import File, tarred, write_file, write_folder
from threatres.workspace import Workspace

_FILE_TYPES = {
    ExportFormat.CSV: (".csv", writer.MEDIA_TYPES["csv"]),
    ExportFormat.XLSX: (".xlsx", writer.MEDIA_TYPES["xlsx"]),
    ExportFormat.JSON: (".json", "application/json"),
    ExportFormat.STIX: (".stix.json", "application/stix+json;version=2.1"),
    ExportFormat.MISP: (".tar.gz", "application/gzip"),
}
# The positions of free text.
_INCIDENT_TEXTS = [Incident._fields.index(name) for name in ("victim", "actor", "country", "sector")]
_STATEMENT_TEXTS = [Statement._fields.index(name) for name in ("name", "domain", "actor", "country", "sector")]


class Export(NamedTuple):
    filename: str
    media_type: str
    # Holds a connection until it ends or is closed.
    chunks: Generator[bytes, None, None]


def export_events(
    workspace: Workspace, form: ExportFormat, wanted: EventFilter, options: ExportOptions | None = None
) -> Export:
    """A bad filter is refused here, before the first byte."""

    def stream() -> Generator[bytes, None, None]:
        with workspace.connect() as db:
            exporter = _Exporter(db, form, wanted, options or ExportOptions())
            yield b""
            yield from exporter.chunks()

    chunks = stream()
    next(chunks)
    suffix, media_type = _FILE_TYPES[form]
    return Export(f"threatres-{datetime.now(UTC).date()}{suffix}", media_type, chunks)


def export_to_path(
    workspace: Workspace, form: ExportFormat, wanted: EventFilter, options: ExportOptions, path: Path
) -> Row:
    """A MISP feed is a folder, unless the name asks for an archive."""
    named = format_named_by(path)
    if named and form is not named and (form, named) != (ExportFormat.STIX, ExportFormat.JSON):
        raise Refusal(f"{path} is named like {named}, but the format is {form}")
    if path.suffix.lower() in (".zip", ".xls"):
        raise Refusal(f"cannot write a {path.suffix} file; {form} is written as {_FILE_TYPES[form][0]}")
    with workspace.connect() as db:
        exporter = _Exporter(db, form, wanted, options)
        if form is ExportFormat.MISP and not named:
            write_folder(path, exporter.feed(), misp.FEED_FILE, misp.README)
        else:
            write_file(path, exporter.chunks())
    return exporter.summary()


def format_named_by(path: Path) -> ExportFormat | None:
    name = path.name.lower()
    if name.endswith((".stix.json", ".stix")):
        return ExportFormat.STIX
    return next((form for form, (suffix, _) in _FILE_TYPES.items() if name.endswith(suffix)), None)


class _Exporter:
    """Reads everything under one snapshot when it is made, and then streams it, once."""

    def __init__(self, db: Database, form: ExportFormat, wanted: EventFilter, options: ExportOptions) -> None:
        self._form, self._options = form, options
        with snapshot(db):
            selection = select_events(db, wanted)
            terms = _terms(db, wanted.clearance)
            selected = exports.selected_sources(db, selection, of_victims=not form.for_sharing)
            level = marking(selected, terms)
            self._approximate = selection.approximate
            credited = set() if form.for_sharing else set(selected)
            self._about = About(terms, level, _caveats(db, level, selection), wanted.stated(), credited)
            is_leak_site = partial(objection, leak_hosts=fetches.leak_hosts(db))
            self._clean = lru_cache(1 << 12)(partial(without_leak_addresses, is_leak_site=is_leak_site))
            if not form.for_sharing:
                self._rows = exports.incidents(db, selection)
                return
            edition = f"{form} tlp{options.tlp_version}{' restricted' if options.include_restricted else ''}"
            self._permitted = {name for name, one in terms.items() if one.redistributable or options.include_restricted}
            self._open_ledger = partial(exports.open_ledger, db, edition)
            self._rows = exports.incidents_by_victim(
                db, selection, self._permitted if form is ExportFormat.STIX else ()
            )
            self._retired = exports.retired_owners(db, selection, edition, wanted.stated().keys() <= {"changed_since"})
            self._actor_markings = exports.actor_markings(db) if level is not Tlp.CLEAR else {}

    def chunks(self) -> Iterator[bytes]:
        if self._form is ExportFormat.MISP:
            return tarred("threatres-feed", self.feed())
        if self._form is ExportFormat.STIX:
            bundle = Bundle(self._about, self._open_ledger, self._options.tlp_version, self._actor_markings)
            return bundle.chunks(self._shareable(), self._retired)
        # A row's title and repeat flags draw on all its victim's records, so it takes their marking.
        incidents = (self._incident(row[:-1], row[-1]) for row in self._rows)
        if self._form is ExportFormat.JSON:
            return incident_json(incidents, self._about)
        return incident_sheet("csv" if self._form is ExportFormat.CSV else "xlsx", incidents, self._about)

    def feed(self) -> Iterator[File]:
        version = self._options.tlp_version
        return misp.feed_files(self._shareable(), self._retired, self._about, self._open_ledger, version)

    def summary(self) -> Row:
        about = self._about
        return {
            "format": self._form,
            "events": about.events,
            "approximate": self._approximate and about.events > 0,
            "tlp": about.marking,
            "left_out": about.left_out,
            "credits": [about.terms[name].line for name in sorted(about.credited)],
            "caveats": about.caveats,
        }

    def _shareable(self) -> Iterator[Victim]:
        victims = (self._victim(list(rows)) for _, rows in groupby(self._rows, key=itemgetter(1)))
        return shareable(victims, self._permitted, self._about)

    def _victim(self, rows: Sequence[tuple[Any, ...]]) -> Victim:
        incidents = [self._incident(row[:-1]) for row in rows]
        country, sector, has_namesake, stated = rows[0][-1]
        first = incidents[0]
        return Victim(first.victim_id, first.victim, country, sector, has_namesake, self._statements(stated), incidents)

    def _incident(self, row: tuple[Any, ...], marked_by: Iterable[str] = ()) -> Incident:
        statements = self._statements(row[-1])
        level = marking(self._about.terms.keys() & {*marked_by, *(one.source for one in statements)}, self._about.terms)
        return Incident._make([*self._cleaned(row[:-1], _INCIDENT_TEXTS), level, statements])

    def _statements(self, rows: Iterable[Sequence[Any]]) -> list[Statement]:
        stated = [Statement._make(self._cleaned(row, _STATEMENT_TEXTS)) for row in rows]
        stated = [one._replace(domain=None) if one.domain == REMOVED else one for one in stated]
        return sorted(stated, key=lambda one: (self._about.terms[one.source].reliability, one.record_id))

    def _cleaned(self, row: Sequence[Any], texts: Iterable[int]) -> list[Any]:
        values = list(row)
        for at in texts:
            if values[at]:
                values[at] = self._clean(values[at])
        return values


def _terms(db: Database, clearance: Tlp) -> dict[str, Terms]:
    hidden = hidden_sources(db, clearance)
    stored = (row | {"tlp": Tlp(row["tlp"])} for name, row in fetches.stored_sources(db).items() if name not in hidden)
    return {row["name"]: Terms._make(row[term] for term in Terms._fields) for row in stored}


def _caveats(db: Database, level: Tlp, selection: Selection) -> list[str]:
    """Measured at the export's own marking, so that they tell of nothing above it."""
    approximate = ["No name holds the search text, so these are similar spellings."] if selection.approximate else []
    return [*approximate, *caveats(db, level)]
