"""The one test of whether the names on a domain show that unrelated organisations share it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from threatres.normalize.domains import label_of
from threatres.normalize.names import first_own_word


class SharedDomainTest(NamedTuple):
    """A name is unrelated to a domain when the domain does not hold its leading word. The fields are thresholds."""

    # The domain is shared when the unrelated names have this many different leading words.
    unrelated_names: int
    # Whether the leading word is the first that is not generic, instead of the very first.
    skips_generic_words: bool
    # Whether the word may be anywhere in the domain, instead of only in its label.
    searches_suffix: bool
    # How many of the word's first letters must be there. None means all.
    letters: int | None = None

    def is_shared(self, domain: str, names: Iterable[Sequence[str]]) -> bool:
        """`names` are the tokens of the names that carry the domain."""
        searched = domain if self.searches_suffix else label_of(domain)
        leading = {first_own_word(tokens) if self.skips_generic_words else tokens[0] for tokens in names if tokens}
        return sum(word[: self.letters] not in searched for word in leading) >= self.unrelated_names
