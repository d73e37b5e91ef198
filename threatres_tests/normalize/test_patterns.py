import re

import pytest

from threatres.normalize.patterns import lazy_pattern


def test_a_lazy_pattern_acts_as_the_compiled_one():
    pattern = lazy_pattern(r"(?P<form>inc)\b", re.IGNORECASE)
    assert [pattern.sub("", "Norvale INC") for _ in range(2)] == ["Norvale ", "Norvale "]
    assert pattern.groupindex == {"form": 1}


def test_a_lazy_pattern_is_not_compiled_until_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.search("")
