"""The one id scheme: UUIDv5 of a type and a natural key, in one namespace."""

from hashlib import sha1
from uuid import UUID

from threatres.model.errors import NotFound

NAMESPACE = UUID("6f1d2c0e-8b57-4a39-9c41-7d3e5a90b2f6")
_PREFIX = NAMESPACE.bytes
_VARIANT = {digit: "89ab"[int(digit, 16) & 3] for digit in "0123456789abcdef"}


def make_id(kind: str, key: str) -> str:
    """Equal to `str(uuid5(NAMESPACE, f"{kind}:{key}"))`, without building a UUID for each of millions of rows."""
    digits = sha1(_PREFIX + f"{kind}:{key}".encode(errors="replace"), usedforsecurity=False).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-{_VARIANT[digits[16]]}{digits[17:20]}-{digits[20:32]}"


def record_id(source: str, key: str) -> str:
    return make_id("record", f"{source}:{key}")


def parse_id(text: str) -> str:
    try:
        return str(UUID(text.strip()))
    except ValueError:
        raise NotFound(f"{text!r} is not an id; `threatres search` lists ids") from None
