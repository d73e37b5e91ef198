"""From bytes to observations, for replies, files and replays alike."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from threatres.collect.archive import WRITE_LOCK
from threatres.collect.boundary import host_of, leak_hosts_in
from threatres.collect.model import Outcome, PeriodOutcome
from threatres.collect.rules.back_off import failure_outcome, warning_text
from threatres.collect.service.files import ParsedFile, SourceFile, parse_file
from threatres.collect.service.tombstones import reapply_redactions
from threatres.collect.store import fetches, observations
from threatres.collect.store.fetches import FILE, Fetch
from threatres.collect.store.observations import Changes
from threatres.collect.store.partial_payloads import add_aliases, may_hide_known_values
from threatres.collect.store.precedence import choose_current_versions, superseded_in
from threatres.collect.store.redactions import tombstones
from threatres.model.errors import BadPayload, Refusal, error_text
from threatres.model.memory import gc_paused
from threatres.model.records import Parsed
from threatres.sources.declaration import Source
from threatres.store.database import Database, exclusive
from threatres.workspace import Workspace

# Takes one line about each finished step.
Notify = Callable[[str], None]

_AS_OF_ADVICE = "if the file is the later one, import it again with --as-of and the time at which it was saved"
_QUOTED_CONTENT = re.compile(r"; (the columns|its keys) are .*", re.DOTALL)


@dataclass
class Loaded:
    """What one source brought in. It has failed if there is any error."""

    payloads: int = 0
    records: int = 0
    added: int = 0
    quarantined: int = 0
    # Rows of files that do not count, because a clearly later file or reply states them otherwise.
    set_aside: int = 0
    errors: list[str] = field(default_factory=list)
    # What the user should know, and does not fail a run: a block, an old period that is missing, rows set aside.
    warnings: list[str] = field(default_factory=list)
    # Each period that was due, and each file or payload, in order.
    periods: list[PeriodOutcome] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        """The worst outcome among its periods. With nothing due, it is `unchanged`."""
        outcomes: list[Outcome] = ["failed" if self.errors else "unchanged"]
        return max(outcomes + [period.outcome for period in self.periods], key=get_args(Outcome).index)


class Loader:
    """Archives, parses and stores the payloads of one source, and adds up the result in `loaded`."""

    def __init__(self, workspace: Workspace, db: Database, source: Source, notify: Notify) -> None:
        self._archive, self._db, self._source, self._notify = workspace.archive, db, source, notify
        self.loaded = Loaded()
        fetches.register_sources(db, [source], workspace.settings)

    def receive(self, data: bytes, fetch: Fetch, label: str, parsed: Parsed | None = None) -> bool:
        """Archive and log the bytes, and only then parse them. Returns whether data arrived."""
        # A file stays whole, since a user expects to find it in the archive as it was saved.
        earlier = None if fetch.period == FILE else fetches.earlier_reply(self._db, self._source.name, fetch.period)
        with exclusive(self._db, WRITE_LOCK):
            payload = self._archive.put(data, like=earlier.payload if earlier else None)
        return self._load(payload, len(data), fetch, label, lambda: parsed or self._source.read(data, fetch.location))

    def receive_again(self, payload: str, fetch: Fetch, label: str) -> bool:
        """Log that the service still gives a payload that was parsed before."""
        data = may_hide_known_values(self._db, self._source.name, payload) and self._archive.get(payload)
        return self._load(payload, 0, fetch, label, partial(self._source.read, data, fetch.location) if data else None)

    @gc_paused()
    def _load(self, payload: str, size: int, fetch: Fetch, label: str, read: Callable[[], Parsed] | None) -> bool:
        db, name = self._db, self._source.name
        has_arrived_before = fetch.period != FILE and fetches.earlier_reply(db, name, fetch.period)
        fetch_id = fetches.log_fetch(db, fetch, payload, size)
        changes = Changes()
        if not read or self._has_same_reading(payload):
            changes = Changes(reordered=choose_current_versions(db, name))
        else:
            try:
                changes = self._append(payload, read())
            except BadPayload as error:
                observations.record_parse_failure(db, name, payload, str(error))
        arrival = fetches.arrival(db, fetch_id)
        if arrival.error:
            self._report_logged(fetch, label, arrival.error)
            return False
        outcome: Outcome = "unchanged" if has_arrived_before and not any(changes) else "ok"
        warnings = list(arrival.notes)
        if fetch.period == FILE and (older := superseded_in(db, name, payload)):
            self.loaded.set_aside += older
            warnings.append(f"{older:,} of its rows are set aside as older than those held; {_AS_OF_ADVICE}")
        self._count(PeriodOutcome(label, outcome, "", None, arrival.records, changes.added, arrival.rejected), warnings)
        return True

    @gc_paused()
    def import_files(
        self,
        paths: Iterable[Path],
        as_of: datetime | None = None,
        parse: Callable[[SourceFile], ParsedFile] = parse_file,
    ) -> None:
        """Load each file. A refused file is not archived, because unlike a reply it can be imported again."""
        for path in paths:
            file = SourceFile(self._source, path)
            fetch = Fetch(self._source.name, FILE, file.location, as_of=as_of)
            try:
                data, parsed = parse(file)
                if not parsed.records:
                    raise BadPayload(_why_empty(parsed))
                self.receive(data, fetch, path.name, parsed)
            except (BadPayload, OSError) as error:
                cause = error_text(error, named_file=str(path))
                # The log cannot be redacted, so it leaves out what the message quotes from the file.
                fetches.log_fetch(self._db, fetch, error=_QUOTED_CONTENT.sub("", cause))
                self.fail(path.name, cause)

    @gc_paused()
    def replay(self, payloads: Sequence[str]) -> None:
        """Parse archived payloads again. One that never parsed, such as an error page, is not an error now."""
        for payload in payloads:
            label = f"payload {payload[:12]}"
            try:
                # A redaction has discarded the bytes, or the service sent none. The earlier reading stands.
                if not (data := self._archive.get(payload)):
                    self._notify(f"{self._source.name} {label}: holds no bytes")
                    continue
                parsed = self._source.read(data, fetches.first_location(self._db, self._source.name, payload))
                added = self._append(payload, parsed, is_replay=True).added
                records = fetches.records_in(self._db, self._source.name, payload)
                self._count(PeriodOutcome(label, "ok", "", None, records, added, len(parsed.rejected)))
            except Refusal as error:
                if isinstance(error, BadPayload) and not observations.is_parsed(self._db, self._source.name, payload):
                    observations.record_parse_failure(self._db, self._source.name, payload, str(error))
                    self._notify(f"{self._source.name} {label}: still not data: {error}")
                else:
                    self.fail(label, str(error))

    def log_failure(self, fetch: Fetch, cause: str) -> None:
        """Log a request that brought nothing to archive."""
        fetches.log_fetch(self._db, fetch, error=cause)
        self._report_logged(fetch, fetch.period, cause)

    def fail(self, label: str, error: str) -> None:
        self.report(PeriodOutcome(label, "failed", error))

    def report(self, failure: PeriodOutcome) -> None:
        """Add a period that did not arrive to the result."""
        self._take_earlier_pages(failure.period)
        self.loaded.periods.append(failure)
        if failure.outcome == "failed":
            self.loaded.errors.append(f"{failure.period}: {failure.cause}")
            self._notify(f"{self._source.name} {failure.period}: failed")
        else:
            self.loaded.warnings.append(warning := f"{failure.period}: {warning_text(self._source, failure)}")
            self._notify(f"{self._source.name} {warning}")

    def _report_logged(self, fetch: Fetch, label: str, cause: str) -> None:
        if fetch.severity == "failed":
            self.fail(label, cause)
        else:
            self.report(failure_outcome(fetches.period_logs(self._db, self._source.name)[fetch.period]))

    def _has_same_reading(self, payload: str) -> bool:
        """Whether the payload was parsed before, and parsing it again would change nothing."""
        db, name = self._db, self._source.name
        is_parsed = observations.is_parsed(db, name, payload)
        return is_parsed and not tombstones(db, name) and not may_hide_known_values(db, name, payload)

    def _append(self, payload: str, parsed: Parsed, is_replay: bool = False) -> Changes:
        endpoint = self._source.endpoint
        own_hosts = leak_hosts_in(map(host_of, endpoint.allowed_hosts)) if endpoint else set()
        fetches.add_leak_hosts(self._db, self._source.name, leak_hosts_in(parsed.leak_addresses) - own_hosts)
        add_aliases(self._db, self._source.name, parsed, tombstones(self._db, self._source.name))
        reapply_redactions(self._archive, self._db, self._source, payload, parsed)
        return observations.append(self._db, self._source.name, payload, parsed, is_replay)

    def _count(self, page: PeriodOutcome, warnings: Sequence[str] = ()) -> None:
        self.loaded.payloads += 1
        self.loaded.records += page.records
        self.loaded.added += page.added
        self.loaded.quarantined += page.quarantined
        aside = f", {page.quarantined:,} quarantined" if page.quarantined else ""
        self.loaded.warnings += [f"{page.period}: {warning}" for warning in warnings]
        summary = f"{self._source.name} {page.period}: {page.records:,} records, {page.added:,} new{aside}"
        self._notify("\n  ".join([summary, *warnings]))
        if earlier := self._take_earlier_pages(page.period):
            page = replace(
                page,
                outcome="ok" if earlier.outcome == "ok" else page.outcome,
                records=earlier.records + page.records,
                added=earlier.added + page.added,
                quarantined=earlier.quarantined + page.quarantined,
            )
        self.loaded.periods.append(page)

    def _take_earlier_pages(self, period: str) -> PeriodOutcome | None:
        periods = self.loaded.periods
        return periods.pop() if periods and periods[-1].period == period and periods[-1].arrived else None


def _why_empty(parsed: Parsed) -> str:
    if parsed.rejected:
        return f"no usable row; the first was refused for: {parsed.rejected[0].reason}"
    return "an empty list, where the catalogue was expected"
