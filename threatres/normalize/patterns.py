"""Regular expressions that are compiled when they are first used."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Once the attribute is set, Python finds it without calling this again.
        setattr(self, name, value := getattr(re.compile(*self._source), name))
        return value


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for a long pattern that most commands never use. Compiling one can take milliseconds."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
