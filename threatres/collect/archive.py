"""Payloads: the bytes of each reply or file, gzipped and named by their SHA-256.

A reply that is much like the one before it is stored as a zstd difference from a base. A base is always stored whole,
so reading a payload takes at most two files. Beside each base is a list of the payloads that may depend on it.
"""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from upath import UPath

from threatres.collect.differences import MAX_DIFFERENCED_BYTES, BadDifference, apply_difference, difference
from threatres.model.errors import Refusal
from threatres.tables.streams import draft_of

# A redacted payload keeps its name. Its content starts with this line, which gives the hash of the rest.
_REDACTED = re.compile(rb"threatres redacted ([0-9a-f]{64})\n")
_DIFFERENCE = re.compile(rb"threatres difference from ([0-9a-f]{64})\n")
_COMPRESSION_LEVEL = 3
# The store's locks. Every writer holds the first, since one write can touch a base and its dependents. A redaction also
# holds the second, as does a backup, which must not copy a difference from before it and a base from after it.
WRITE_LOCK, REPLACE_LOCK = "archive", "replacing payloads"
# This bounds both how large differences grow, and how many payloads are lost with one damaged base.
MAX_DEPENDENTS = 150
# A difference is stored only when it is at most this share of its base, and the base is larger than a disk block.
_MAX_DIFFERENCE_SHARE, _MIN_BASE_BYTES = 0.25, 4096


class DamagedPayload(Refusal):
    """A payload is missing from the archive, or its bytes do not match its hash."""


class Archive:
    def __init__(self, location: str) -> None:
        self._root = UPath(location)

    def path(self, payload: str) -> UPath:
        return self._root / payload[:2] / f"{payload}.gz"

    def put(self, data: bytes, like: str | None = None) -> str:
        """Store the bytes and return their SHA-256. A damaged copy of the same payload is replaced.

        `like` is an earlier payload that probably has most of the same bytes.
        """
        payload = sha256(data).hexdigest()
        try:
            self.get(payload)
        except DamagedPayload:
            self._store(payload, data, None if self._dependents(payload) else like)
        return payload

    def get(self, payload: str) -> bytes:
        """The bytes as received or as redacted. They are empty if a redaction discarded the payload."""
        return _checked(payload, self._content(payload, self._read(payload)))

    def replace(self, payload: str, edited: bytes | None) -> str | None:
        """Overwrite a payload with redacted bytes and return their SHA-256. With None, discard its bytes."""
        content_hash = sha256(edited or b"").hexdigest()
        dependents = self._detach_dependents(payload)
        content = f"threatres redacted {content_hash}\n".encode() + (edited or b"")
        self._store(payload, content, self._base_of(payload))
        like = payload
        for dependent in dependents:
            self._store(dependent, self._content(dependent, self._read(dependent)), like)
            like = dependent
        return content_hash if edited else None

    def holds(self, payload: str, expected: str | None) -> bool:
        """Whether the content has the SHA-256 that the store expects: its name, or that of its replacement."""
        try:
            data = self.get(payload)
        except DamagedPayload:
            return False
        return sha256(data).hexdigest() == expected if expected else not data

    def packed(self, payload: str) -> bytes:
        """The gzipped file as it is stored, after checking its hash."""
        packed = self._read(payload)
        _checked(payload, self._content(payload, packed))
        return packed

    def restore(self, payloads: Iterable[str], read_packed: Callable[[str], bytes]) -> None:
        """Store what `packed` gave for each payload. Bases go first, so that each difference can be checked."""
        differences = []
        for payload in payloads:
            if not re.fullmatch("[0-9a-f]{64}", payload):
                raise DamagedPayload(f"{payload!r} is not the name of a payload")
            packed = read_packed(payload)
            if base := _base_named_in(payload, _gunzip(payload, packed)):
                differences.append((payload, base))
            else:
                self._put_packed(payload, packed, None)
        for payload, base in differences:
            self._put_packed(payload, read_packed(payload), base)

    def remove(self, payloads: Iterable[str]) -> None:
        # Differences go first, so that they are not written out whole only to be deleted.
        for payload in sorted(payloads, key=lambda payload: not self._base_of(payload)):
            self._detach_dependents(payload)
            self.path(payload).unlink(missing_ok=True)

    def stored(self) -> set[str]:
        self._root.fs.invalidate_cache()
        return {path.name.removesuffix(".gz") for path in self._root.glob("*/*.gz")}

    def _put_packed(self, payload: str, packed: bytes, base: str | None) -> None:
        _checked(payload, self._content(payload, packed))
        with suppress(DamagedPayload):
            if self._read(payload) == packed:
                return
        self._detach_dependents(payload)
        if base:
            self._add_dependent(base, payload)
        _write(self.path(payload), packed)

    def _store(self, payload: str, content: bytes, like: str | None) -> None:
        base = like and (self._base_of(like) or like)
        if base and base != payload and (packed := self._packed_difference(payload, content, base)):
            self._add_dependent(base, payload)
            _write(self.path(payload), packed)
        else:
            _write(self.path(payload), _gzip(content))

    def _packed_difference(self, payload: str, content: bytes, base: str) -> bytes | None:
        """None when the base cannot be used, or when the difference would save little."""
        if len(set(self._dependents(base)) - {payload}) >= MAX_DEPENDENTS:
            return None
        try:
            packed_base = self._read(base)
            _checked(base, base_content := _gunzip(base, packed_base))
        except DamagedPayload:
            return None
        if len(packed_base) < _MIN_BASE_BYTES or max(len(content), len(base_content)) > MAX_DIFFERENCED_BYTES:
            return None
        packed = _gzip(f"threatres difference from {base}\n".encode() + difference(base_content, content))
        return packed if len(packed) <= _MAX_DIFFERENCE_SHARE * len(packed_base) else None

    def _content(self, payload: str, packed: bytes) -> bytes:
        """What a file holds, with any notice of redaction, once any difference is applied."""
        unpacked = _gunzip(payload, packed)
        if not (base := _base_named_in(payload, unpacked)):
            return unpacked
        try:
            return apply_difference(_gunzip(base, self._read(base)), unpacked.partition(b"\n")[2])
        except DamagedPayload as error:
            raise DamagedPayload(f"payload {payload} cannot be read without its base: {error}") from None
        except BadDifference:
            raise DamagedPayload(f"payload {payload} is corrupt") from None

    def _base_of(self, payload: str) -> str | None:
        try:
            return _base_named_in(payload, _gunzip(payload, self._read(payload)))
        except DamagedPayload:
            return None

    def _detach_dependents(self, base: str) -> list[str]:
        """Store whole each payload that depends on this one, so that it can change. Returns those payloads."""
        detached = []
        for payload in self._dependents(base):
            # A damaged dependent cannot be saved, and the audit reports it.
            with suppress(DamagedPayload):
                if self._base_of(payload) == base:
                    _checked(payload, content := self._content(payload, self._read(payload)))
                    _write(self.path(payload), _gzip(content))
                    detached.append(payload)
        self._dependents_path(base).unlink(missing_ok=True)
        return detached

    def _dependents_path(self, base: str) -> UPath:
        return self.path(base).with_suffix(".dependents")

    def _dependents(self, base: str) -> list[str]:
        try:
            return self._dependents_path(base).read_text().split()
        except FileNotFoundError:
            return []

    def _add_dependent(self, base: str, payload: str) -> None:
        """Call it before the difference is written. The list may name too many payloads, and never too few."""
        if payload not in (listed := self._dependents(base)):
            _write(self._dependents_path(base), "\n".join([*listed, payload, ""]).encode())

    def _read(self, payload: str) -> bytes:
        try:
            return self.path(payload).read_bytes()
        except FileNotFoundError:
            raise DamagedPayload(f"payload {payload} is missing from the archive") from None


def _write(path: UPath, content: bytes) -> None:
    if path.protocol:
        # An object store makes an upload visible only when it is whole.
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(Path(path.path)) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _gzip(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=_COMPRESSION_LEVEL, mtime=0)


def _gunzip(payload: str, packed: bytes) -> bytes:
    try:
        return gzip.decompress(packed)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DamagedPayload(f"payload {payload} is corrupt") from None


def _base_named_in(payload: str, unpacked: bytes) -> str | None:
    """None for a whole payload, even one whose own bytes happen to start like a difference."""
    named = _DIFFERENCE.match(unpacked)
    return named[1].decode() if named and sha256(unpacked).hexdigest() != payload else None


def _checked(payload: str, content: bytes) -> bytes:
    """The payload's bytes, without any notice of redaction, if they have the right hash."""
    if sha256(content).hexdigest() == payload:
        return content
    notice = _REDACTED.match(content)
    if notice and sha256(edited := content[notice.end() :]).hexdigest().encode() == notice[1]:
        return edited
    raise DamagedPayload(f"payload {payload} is corrupt")
