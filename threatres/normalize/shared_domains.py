"""The one measure of whether the names on a domain show that unrelated organisations share it."""

from collections.abc import Iterable, Sequence

from threatres.normalize.names import first_own_word

# Domains shorten words, so only a word's first letters are looked for.
_COMPARED_LETTERS = 4


def unrelated_names(domain: str, names: Iterable[Sequence[str]]) -> int:
    """How many different organisations give a domain that does not spell them. `names` are their tokens.

    An organisation is known by the first word of its name that is not generic.
    """
    letters = domain.replace("-", "")
    leading = {first_own_word(tokens) for tokens in names if tokens}
    return sum(word[:_COMPARED_LETTERS] not in letters for word in leading)
