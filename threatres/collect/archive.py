"""Payloads: the bytes of each reply or file, gzipped and named by their SHA-256."""

import gzip
import os
import re
import zlib
from hashlib import sha256
from uuid import uuid4

from upath import UPath

from threatres.model.errors import Refusal

# A redacted payload keeps its name. Its content starts with this line, which gives the hash of the rest.
_REDACTED = re.compile(rb"threatres redacted ([0-9a-f]{64})\n")
_COMPRESSION_LEVEL = 3


class DamagedPayload(Refusal):
    """A payload is missing from the archive, or its bytes do not match its hash."""


class Archive:
    def __init__(self, location: str) -> None:
        self._root = UPath(location)

    def path(self, payload: str) -> UPath:
        return self._root / payload[:2] / f"{payload}.gz"

    def put(self, data: bytes) -> str:
        """Store the bytes and return their SHA-256. A damaged copy of the same payload is replaced."""
        payload = sha256(data).hexdigest()
        try:
            self.get(payload)
        except DamagedPayload:
            self._write(payload, _pack(data))
        return payload

    def get(self, payload: str) -> bytes:
        """The bytes as received or as redacted. They are empty if a redaction discarded the payload."""
        return _unpack(payload, self._read(payload))

    def replace(self, payload: str, edited: bytes | None) -> str | None:
        """Overwrite a payload with redacted bytes and return their SHA-256. With None, discard its bytes."""
        content_hash = sha256(edited or b"").hexdigest()
        self._write(payload, _pack(f"threatres redacted {content_hash}\n".encode() + (edited or b"")))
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
        _unpack(payload, packed)
        return packed

    def put_packed(self, payload: str, packed: bytes) -> None:
        if not re.fullmatch("[0-9a-f]{64}", payload):
            raise DamagedPayload(f"{payload!r} is not the name of a payload")
        _unpack(payload, packed)
        self._write(payload, packed)

    def stored(self) -> set[str]:
        self._root.fs.invalidate_cache()
        return {path.name.removesuffix(".gz") for path in self._root.glob("*/*.gz")}

    def _read(self, payload: str) -> bytes:
        try:
            return self.path(payload).read_bytes()
        except FileNotFoundError:
            raise DamagedPayload(f"payload {payload} is missing from the archive") from None

    def _write(self, payload: str, packed: bytes) -> None:
        path = self.path(payload)
        if path.protocol:
            # An object store makes an upload visible only when it is whole.
            path.write_bytes(packed)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                file.write(packed)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _pack(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=_COMPRESSION_LEVEL, mtime=0)


def _unpack(payload: str, packed: bytes) -> bytes:
    try:
        data = gzip.decompress(packed)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DamagedPayload(f"payload {payload} is corrupt") from None
    if sha256(data).hexdigest() == payload:
        return data
    if (notice := _REDACTED.match(data)) and sha256(edited := data[notice.end() :]).hexdigest().encode() == notice[1]:
        return edited
    raise DamagedPayload(f"payload {payload} is corrupt")
