"""The base of the small, immutable objects that bulk work makes by the million."""

from collections.abc import Iterable
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace


class Value(Struct, frozen=True, gc=False):
    """Used like a NamedTuple, but it cannot be unpacked. It is smaller, and several times as fast to make and read.

    The cycle collector does not see it, so nothing that it holds may refer back to it.
    """

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        return cls(*values)

    def _replace(self, **changes: Any) -> Self:
        return replace(self, **changes)
