"""From bytes to observations, for replies, files and replays alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from threatres.collect.boundary import host_of, leak_hosts_in
from threatres.collect.service.tombstones import reapply_redactions
from threatres.collect.store import fetches, observations
from threatres.collect.store.fetches import FILE, Fetch
from threatres.collect.store.redactions import tombstones
from threatres.model.errors import BadPayload, Refusal
from threatres.model.memory import gc_paused
from threatres.model.records import Parsed
from threatres.sources.declaration import Source
from threatres.store.database import Database
from threatres.workspace import Workspace

# Takes one line about each finished step.
Notify = Callable[[str], None]


@dataclass
class Loaded:
    """What one source brought in. It has failed if there is any error."""

    payloads: int = 0
    records: int = 0
    added: int = 0
    quarantined: int = 0
    errors: list[str] = field(default_factory=list)


class Loader:
    """Archives, parses and stores the payloads of one source, and adds up the result in `loaded`."""

    def __init__(self, workspace: Workspace, db: Database, source: Source, notify: Notify) -> None:
        self._archive, self._db, self._source, self._notify = workspace.archive, db, source, notify
        self.loaded = Loaded()
        fetches.register_sources(db, [source])

    @gc_paused()
    def receive(self, data: bytes, fetch: Fetch, label: str, parsed: Parsed | None = None) -> bool:
        """Archive and log the bytes, and only then parse them. Returns whether data arrived."""
        db, name = self._db, self._source.name
        payload = self._archive.put(data)
        fetch_id = fetches.log_fetch(db, fetch, payload, len(data))
        added = 0
        if observations.is_parsed(db, name, payload) and not tombstones(db, name):
            observations.choose_current_versions(db, name)
        else:
            try:
                added = self._append(payload, parsed or self._source.read(data, fetch.location))
            except BadPayload as error:
                observations.record_parse_failure(db, name, payload, str(error))
        arrival = fetches.arrival(db, fetch_id)
        if arrival.error:
            self.fail(label, arrival.error)
        else:
            self._count(label, arrival.records, added, arrival.rejected)
        return not arrival.error

    @gc_paused()
    def import_files(self, paths: Iterable[Path], as_of: datetime | None = None) -> None:
        """Load each file. A refused file is not archived, because unlike a reply it can be imported again."""
        for path in paths:
            try:
                data = _read(path, self._source.max_bytes)
                location = f"{path.absolute().parent.name}/{path.name}" if self._source.parse_file else path.name
                parsed = self._source.read(data, location)
                if not parsed.records:
                    raise BadPayload(_why_empty(parsed))
                self.receive(data, Fetch(self._source.name, FILE, location, as_of=as_of), path.name, parsed)
            except (BadPayload, OSError) as error:
                self.fail(path.name, str(error))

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
                added = self._append(payload, parsed)
                records = fetches.records_in(self._db, self._source.name, payload)
                self._count(label, records, added, len(parsed.rejected))
            except Refusal as error:
                if isinstance(error, BadPayload) and not observations.is_parsed(self._db, self._source.name, payload):
                    observations.record_parse_failure(self._db, self._source.name, payload, str(error))
                    self._notify(f"{self._source.name} {label}: still not data: {error}")
                else:
                    self.fail(label, str(error))

    def fail(self, label: str, error: str) -> None:
        self.loaded.errors.append(f"{label}: {error}")
        self._notify(f"{self._source.name} {label}: failed")

    def _append(self, payload: str, parsed: Parsed) -> int:
        endpoint = self._source.endpoint
        own_hosts = leak_hosts_in(map(host_of, endpoint.allowed_hosts)) if endpoint else set()
        fetches.add_leak_hosts(self._db, self._source.name, leak_hosts_in(parsed.leak_addresses) - own_hosts)
        reapply_redactions(self._archive, self._db, self._source, payload, parsed)
        return observations.append(self._db, self._source.name, payload, parsed)

    def _count(self, label: str, records: int, added: int, quarantined: int) -> None:
        self.loaded.payloads += 1
        self.loaded.records += records
        self.loaded.added += added
        self.loaded.quarantined += quarantined
        aside = f", {quarantined:,} quarantined" if quarantined else ""
        self._notify(f"{self._source.name} {label}: {records:,} records, {added:,} new{aside}")


def _read(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        # A pipe has no size, so read one byte past the limit to find out.
        if path.stat().st_size > limit or len(data := file.read(-1 if path.is_file() else limit + 1)) > limit:
            raise BadPayload(f"larger than the limit of {limit >> 20} MB")
    return data


def _why_empty(parsed: Parsed) -> str:
    if parsed.rejected:
        return f"no usable row; the first was refused for: {parsed.rejected[0].reason}"
    return "an empty list, where the catalogue was expected"
