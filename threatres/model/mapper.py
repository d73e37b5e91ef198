"""How to go through pieces of work that do not depend on one another."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Mapper(Protocol):
    """Python's `map`, or one that does some of the work in another process.

    So the function's results must be picklable, and nothing may rely on any other effect that it has.
    """

    def __call__(self, function: Callable[[Item], Result], items: Sequence[Item], /) -> Iterable[Result]: ...
