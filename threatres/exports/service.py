"""Exports the incidents that a filter selects, in any format, as a stream."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.exports import store
from threatres.exports.content import (
    EventWithRecords,
    ExportedRecord,
    ExportedVictim,
    ExportNotes,
    LeftOut,
    RecordName,
    SharedRecord,
    SourceTerms,
    TermsBySource,
    WholeRecord,
)
from threatres.exports.editions.service import edition_named
from threatres.exports.editions.store import FrozenState, frozen_caveats
from threatres.exports.formats import misp
from threatres.exports.formats.stix import Bundle, StixObject, bundle_chunks, objects_in
from threatres.exports.formats.tables import incident_json, incident_sheet
from threatres.exports.model import ExportFormat, ExportOptions
from threatres.exports.scrubbing import Scrubber
from threatres.exports.sharing import restrict_event, shareable
from threatres.exports.versions import OpenLedger, unstored_ledger
from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.caveats import selection_caveats
from threatres.incidents.store.events import Selection
from threatres.incidents.store.filters import select_events
from threatres.incidents.store.stats import stats
from threatres.model.access import User, owner_at
from threatres.model.batches import batches
from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.model.memory import gc_paused
from threatres.store.clearance import current_reader, reading_as, reading_edition, sources_with_hidden_records
from threatres.store.database import Database, snapshot
from threatres.tables import writer
from threatres.tables.streams import File, is_pipe_or_device, tarred, write_file, write_folder
from threatres.workspace import Workspace

_FILE_TYPES = {
    ExportFormat.CSV: (".csv", writer.MEDIA_TYPES["csv"]),
    ExportFormat.XLSX: (".xlsx", writer.MEDIA_TYPES["xlsx"]),
    ExportFormat.JSON: (".json", "application/json"),
    ExportFormat.PARQUET: (".parquet", "application/vnd.apache.parquet"),
    ExportFormat.STIX: (".stix.json", "application/stix+json;version=2.1"),
    ExportFormat.MISP: (".tar.gz", "application/gzip"),
}


class Export(NamedTuple):
    filename: str
    media_type: str
    # Holds a connection until it ends or is closed.
    chunks: Generator[bytes, None, None]


@dataclass(frozen=True)
class ExportSummary:
    path: str
    format: ExportFormat
    events: int
    # No name contains the search text, so these are similar spellings.
    approximate: bool
    tlp: Tlp
    left_out: LeftOut
    credits: list[str]
    caveats: list[str]


def export_events(
    workspace: Workspace, reader: User, form: ExportFormat, wanted: EventFilter, options: ExportOptions | None = None
) -> Export:
    """A stream for a download. A bad filter is refused by this call, before the first byte is sent."""

    def stream() -> Generator[bytes, None, None]:
        with _held_export(workspace, reader, form, wanted, options or ExportOptions()) as exporter:
            yield b""
            yield from exporter.chunks()

    chunks = stream()
    next(chunks)
    suffix, media_type = _FILE_TYPES[form]
    return Export(f"threatres-{datetime.now(UTC).date()}{suffix}", media_type, chunks)


def export_to_path(
    workspace: Workspace, reader: User, form: ExportFormat, wanted: EventFilter, options: ExportOptions, path: Path
) -> ExportSummary:
    """A MISP feed is a folder, unless the name asks for an archive."""
    named = format_named_by(path)
    if named and form is not named and (form, named) != (ExportFormat.STIX, ExportFormat.JSON):
        raise Refusal(f"{path} is named like {named}, but the format is {form}")
    if path.suffix.lower() in (".zip", ".xls"):
        raise Refusal(f"cannot write a {path.suffix} file; {form} is written as {_FILE_TYPES[form][0]}")
    # Whoever reads a pipe can stall, as a download can.
    opened = _held_export if is_pipe_or_device(path) else _overlapped_export
    with gc_paused(), opened(workspace, reader, form, wanted, options) as exporter:
        if form is ExportFormat.MISP and not named:
            write_folder(path, exporter.feed(), misp.FEED_FILE, misp.README)
        else:
            write_file(path, exporter.chunks())
    return exporter.summary(path)


def whole_events(
    db: Database, wanted: EventFilter, edition: str | None
) -> tuple[Iterator[EventWithRecords], ExportNotes]:
    """What a JSON export would hold. Read the events before the connection closes."""
    exporter = _Exporter(db, ExportFormat.JSON, wanted, ExportOptions(edition=edition))
    return exporter.whole_events(), exporter.notes


def stix_objects(db: Database, wanted: EventFilter) -> Iterator[StixObject]:
    """What a default STIX export would hold."""
    exporter = _Exporter(db, ExportFormat.STIX, wanted, ExportOptions())
    return chain.from_iterable(map(objects_in, exporter.stix_batches()))


def format_named_by(path: Path) -> ExportFormat | None:
    name = path.name.lower()
    if name.endswith((".stix.json", ".stix")):
        return ExportFormat.STIX
    return next((form for form, (suffix, _) in _FILE_TYPES.items() if name.endswith(suffix)), None)


@contextmanager
def _held_export(
    workspace: Workspace, reader: User, form: ExportFormat, wanted: EventFilter, options: ExportOptions
) -> Iterator["_Exporter"]:
    """The server computes all the rows first and holds them, so a slow consumer keeps no transaction open."""
    with workspace.connect(reader) as db:
        yield _Exporter(db, form, wanted, options)


@contextmanager
def _overlapped_export(
    workspace: Workspace, reader: User, form: ExportFormat, wanted: EventFilter, options: ExportOptions
) -> Iterator["_Exporter"]:
    """The server computes rows while Python formats earlier ones. That is faster, but keeps the snapshot open."""
    with ExitStack() as stack:
        db = stack.enter_context(workspace.connect(reader))
        # Versions are committed batch by batch, which cannot be done inside the snapshot.
        ledger_db = stack.enter_context(workspace.connect(reader)) if form.for_sharing else None
        stack.enter_context(snapshot(db))
        exporter = _Exporter(db, form, wanted, options, ledger_db)
        with store.reading_ahead(db):
            yield exporter


class _Exporter:
    """Runs all its queries in one snapshot when it is created. The result can then be streamed once."""

    def __init__(
        self,
        db: Database,
        form: ExportFormat,
        wanted: EventFilter,
        options: ExportOptions,
        ledger_db: Database | None = None,
    ) -> None:
        self._form, self._options = form, options
        self._record_type = record_type = _record_type(form, options)
        edition = edition_named(db, options.edition) if options.edition is not None else None
        with reading_edition(db, options.edition):
            selection = select_events(db, wanted)
            is_unfiltered = wanted.stated().keys() <= {"changed_since"}
            terms = _terms(db)
            is_shared = form.for_sharing or options.shareable
            keeps_all = options.include_restricted or not is_shared
            self._permitted = {name for name in terms if terms[name].redistributable or keeps_all}
            selected = set(store.selected_sources(db, selection, of_victims=not is_shared))
            marking = strictest([terms.of(selected & self._permitted).tlp, store.records_marking(db, selection)])
            caveats = _caveats(db, marking, selection, edition, is_filtered=not is_unfiltered)
            if options.shareable and not form.for_sharing:
                caveats.append("What only sources that allow no redistribution said is left out.")
            self._approximate = selection.approximate
            self.notes = ExportNotes(
                terms,
                marking,
                _state(db, marking, edition),
                edition and edition.name,
                caveats,
                filter={
                    name: "(not named)" if is_shared and name == "watchlist" else value
                    for name, value in wanted.stated().items()
                },
                omits_higher_marked=TLP_RANK[terms.of(selected).tlp] > TLP_RANK[marking],
                credited=set() if form.for_sharing else selected & self._permitted,
            )
            self._scrubber = Scrubber(partial(why_forbidden, leak_hosts=fetches.leak_hosts(db)), record_type)
            if "watchlist" in wanted.stated() and not is_shared:
                self.notes.suppliers = store.watching_suppliers(db, selection)
            if not form.for_sharing:
                self._events = store.stream_events(db, selection, record_type, options.shareable)
                return
            variant = _variant(db, form, options)
            self._open_ledger: OpenLedger = (
                partial(unstored_ledger, variant, edition.created_at)
                if edition
                else partial(store.open_ledger, ledger_db or db, variant)
            )
            self._victims = store.stream_victims(db, selection, self._permitted if form is ExportFormat.STIX else ())
            self._retired = iter(()) if edition else store.retired_owners(db, selection, variant, is_unfiltered)
            self._actor_markings = store.actor_markings(db) if marking is not Tlp.CLEAR else {}

    def chunks(self) -> Iterator[bytes]:
        if self._form is ExportFormat.MISP:
            return tarred("threatres-feed", self.feed())
        if self._form is ExportFormat.STIX:
            return bundle_chunks(self.stix_batches())
        if self._form is ExportFormat.PARQUET:
            # Imported here because loading Arrow would slow down every other export.
            from threatres.exports.formats.parquet import incident_parquet

            return incident_parquet(self.whole_events(), self.notes)
        if self._form is ExportFormat.JSON:
            return incident_json(self.whole_events(), self.notes)
        return incident_sheet("csv" if self._form is ExportFormat.CSV else "xlsx", self.whole_events(), self.notes)

    def stix_batches(self) -> Iterator[bytes]:
        bundle = Bundle(self.notes, self._open_ledger, self._options.tlp_version, self._actor_markings)
        return bundle.batches(self._shareable_victims(), self._retired)

    def feed(self) -> Iterator[File]:
        version = self._options.tlp_version
        return misp.feed_files(self._shareable_victims(), self._retired, self.notes, self._open_ledger, version)

    def summary(self, path: Path) -> ExportSummary:
        notes = self.notes
        return ExportSummary(
            path=str(path),
            format=self._form,
            events=notes.events,
            approximate=self._approximate and notes.events > 0,
            tlp=notes.marking,
            left_out=notes.left_out,
            credits=notes.credits,
            caveats=notes.caveats,
        )

    def whole_events(self) -> Iterator[EventWithRecords]:
        terms = self.notes.terms
        for events in batches(self._events, store.ROWS_AT_ONCE):
            self._prepare(events)
            for event in events:
                if not self._options.shareable:
                    # A row's title and repeat flags depend on all its victim's records, so it takes their marking.
                    event.tlp = event.marked(terms.of(event.victim_sources).tlp)
                    event.summarise_records(terms.of(event.sources))
                elif not restrict_event(event, self._permitted, self.notes):
                    continue
                self.notes.events += 1
                yield event

    def _shareable_victims(self) -> Iterator[ExportedVictim]:
        for victims in batches(self._victims, store.ROWS_AT_ONCE):
            self._prepare([event for victim in victims for event in victim.events])
            # A victim with a single event shares that event's list of records, which is already prepared.
            others = [victim.records for victim in victims if victim.records is not victim.events[0].observations]
            self._scrubber.scrub_records(list(chain.from_iterable(others)))
            self._sort_by_trust(others)
            yield from shareable(victims, self._permitted, self.notes)

    def _prepare(self, events: list[EventWithRecords]) -> None:
        self._scrubber.scrub_events(events)
        if self._record_type is not RecordName:
            self._sort_by_trust(event.observations for event in events)

    def _sort_by_trust(self, record_lists: Iterable[list[ExportedRecord]]) -> None:
        reliability = {name: terms.reliability for name, terms in self.notes.terms.items()}
        for records in record_lists:
            if len(records) > 1:
                records.sort(key=lambda record: (reliability[record.source], record.record_id))


def _record_type(form: ExportFormat, options: ExportOptions) -> type[RecordName]:
    """The least that must be read of each record."""
    if form is ExportFormat.JSON:
        return WholeRecord
    return SharedRecord if form.for_sharing or options.shareable else RecordName


def _variant(db: Database, form: ExportFormat, options: ExportOptions) -> str:
    """Readers who see different records have their own versions, so that none gets another's objects as revoked."""
    seen = f" {current_reader(db).clearance}" if sources_with_hidden_records(db) else ""
    return f"{form} tlp{options.tlp_version}{' restricted' if options.include_restricted else ''}{seen}"


def _terms(db: Database) -> TermsBySource:
    return TermsBySource(
        SourceTerms(
            name=name,
            credit=source.credit,
            licence=source.licence,
            kind=source.kind,
            reliability=source.reliability,
            redistributable=source.redistributable,
            tlp=source.tlp,
        )
        for name, source in fetches.stored_sources(db).items()
    )


def _state(db: Database, marking: Tlp, edition: FrozenState | None) -> str:
    if edition:
        return f"Edition {edition.name}, frozen at {edition.created_at:%Y-%m-%d %H:%M:%S} UTC."
    with reading_as(db, owner_at(marking)):
        changed = store.last_change(db)
    return f"The answers as last changed at {changed:%Y-%m-%d %H:%M:%S} UTC." if changed else "Nothing is resolved yet."


def _caveats(
    db: Database, marking: Tlp, selection: Selection, edition: FrozenState | None, is_filtered: bool
) -> list[str]:
    """They are measured at the export's own marking, so that they reveal nothing that is marked higher."""
    approximate = (
        ["No name has the words searched for, so these mention them or are similar spellings."]
        if selection.approximate
        else []
    )
    with reading_as(db, owner_at(marking)):
        if is_filtered:
            return [*approximate, *selection_caveats(db, selection)]
        return frozen_caveats(db, edition.name, marking) if edition else stats(db).caveats
