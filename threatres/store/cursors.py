"""A position in an ordered result, as opaque text."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sized
from typing import Any

from threatres.model.errors import Refusal


def encode_cursor(*values: object) -> str:
    return urlsafe_b64encode(" ".join(map(str, values)).encode()).decode().rstrip("=")


def decode_cursor(cursor: str, *types: Callable[[str], Any]) -> list[Any]:
    try:
        values = urlsafe_b64decode(f"{cursor}==").decode().split()
        return [convert(text) for convert, text in zip(types, values, strict=True)]
    except ValueError:
        raise Refusal("that cursor was not issued for this list; start again without it") from None


def offset_of(cursor: str | None) -> int:
    """The offset in a cursor from `cursor_after`. Use these two for a list whose order has no stable key."""
    return abs(decode_cursor(cursor, int)[0]) if cursor else 0


def cursor_after(offset: int, limit: int, found: Sized) -> str | None:
    """The cursor of the next page, or None on the last. Fetch `found` with one row more than `limit`."""
    return encode_cursor(offset + limit) if len(found) > limit else None
