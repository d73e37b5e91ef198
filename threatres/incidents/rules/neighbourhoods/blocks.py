"""A block is the names that share a rare word, a first word or a fact. Most of them are unrelated.

The rules that search blocks look at nothing but a block's own names. So a change in a block matters only to the records
for which these rules have a result, before the change or after it.
"""

from collections.abc import Iterator

from threatres.incidents.rules.neighbourhoods.keys import DEPENDENCIES
from threatres.incidents.rules.rulebook import VICTIM_PASS
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import HasNamesakes, NameLikeness, SameVictim, VictimOutcome

_FINDERS = {finder for dependency in DEPENDENCIES for finder in dependency.block_finders}


def nodes_with_results(index: VictimIndex) -> set[int]:
    """A likeness counts even if it is then dropped, since it can bear on how other likenesses are judged."""
    branches = (branch for rule in VICTIM_PASS for branch in rule.branches if branch.candidates in _FINDERS)
    return {
        node
        for branch in branches
        for candidate in branch.candidates.find(index)
        for result in branch.test(index, candidate)
        for node in _nodes_of(result)
    }


def _nodes_of(result: VictimOutcome | NameLikeness) -> Iterator[int]:
    if isinstance(result, NameLikeness):
        yield from (*result.lefts, *result.rights)
    elif isinstance(result, SameVictim):
        yield from (result.left, *result.rights)
    elif isinstance(result, HasNamesakes):
        yield result.first_record
    else:
        yield from (result.left, result.right)
