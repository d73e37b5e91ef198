"""Keeps a title that lists several organisations, such as `Norvale, Tarn, Brisk`, from fusing them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import Containment


def later_in_lists(index: VictimIndex, containments: Iterable[Containment]) -> Iterator[Containment]:
    """Of the names that would each join one title, those that have nothing to do with the first in it."""
    by_title: dict[str, set[Containment]] = defaultdict(set)
    for containment in containments:
        by_title[containment.title_key].add(containment)
    for title_key, inside in by_title.items():
        spans = {containment: _span(index, containment.name_key, title_key) for containment in inside}
        first = min(spans.values(), key=lambda span: (span.start, -span.stop))
        title = index.names.get(title_key)
        if title and title.host and title.tokens[0] == title.host.replace(".", ""):
            # It starts with its own domain, and belongs to the victim that has that.
            first = range(len(title.tokens[0]))
        yield from (containment for containment, span in spans.items() if span.start >= first.stop)


def _span(index: VictimIndex, name_key: str, title_key: str) -> range:
    """The letters of the title's key that the name takes up. Of a name whose words are apart, its first word."""
    for text in (name_key, *index.cores.get(name_key, ())):
        if (start := title_key.find(text)) >= 0:
            return range(start, start + len(text))
    return range(len(title_key))
