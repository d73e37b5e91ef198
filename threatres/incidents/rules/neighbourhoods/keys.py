"""The keys of a neighbourhood, by which the store finds those that the rules would look at together with it.

A candidate finder or a statistic that relates records in a new way needs its keys here. Keys may relate more records
than the rules do, unless their dependency has a limit: then they must be exactly those that the finder counts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from xxhash import xxh3_64_intdigest

from threatres.incidents.rules.neighbourhoods.grouping import Texts, bonds
from threatres.incidents.rules.statistics import frequent_filers
from threatres.incidents.rules.victims import candidates, keys, name_parts
from threatres.incidents.rules.victims.candidates import MOST_CLEAR_POSTS, NAMES_WITH_FACT
from threatres.incidents.rules.victims.finder import MOST_NAMES_IN_BLOCK, CandidateFinder
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.name_parts import MOST_EXTENSIONS, SHORTEST_CUT_KEY
from threatres.incidents.rules.victims.typos import MOST_NAMES_WITH_TYPO
from threatres.incidents.rules.victims.weights import name_weight
from threatres.model.decisions import Decision
from threatres.model.values import Value
from threatres.normalize.intervals import DAY_LENGTH
from threatres.normalize.names import GENERIC_WORDS, MIN_INITIALS, MIN_KEY_LENGTH, initials_of, is_weak
from threatres.normalize.rarity import Rarity

Item = TypeVar("Item")


class KeyKind(Value, frozen=True):
    """One way to index records. The same text under two kinds makes two keys."""

    seed: int

    def key(self, text: str) -> int:
        """A hash that fits a bigint column."""
        return xxh3_64_intdigest(text.encode(), self.seed) >> 1

    def add_keys(self, texts: Texts, keys_of_node: Sequence[list[int]]) -> None:
        key = self.key
        for text, node in texts:
            keys_of_node[node].append(key(text))


def _kind(name: str) -> KeyKind:
    return KeyKind(xxh3_64_intdigest(name.encode()))


# A name, a domain's label, or another text of `bonds`.
BOND = _kind("bond")
# What names have in common.
CORE, SORTED_WORDS, RARE_WORD, LONG_START, FACT = map(_kind, ("core", "sorted", "rare word", "long start", "fact"))
# The parts of a name that can be the whole of another.
START, END, INITIALS, FIRST_WORD = map(_kind, ("start", "end", "initials", "first word"))
# The start of a label counts towards the limit only if it is a name, so it is kept apart from the start of a name.
LABEL_START = _kind("label start")
# Other names that a title gives or holds, and the first word of a name that looks for others of its brand.
ALIAS, NAMED, BRAND = map(_kind, ("alias", "named", "brand"))
# The time or count of a clear title, and of a masked one.
POST, MASKED_POST = _kind("post"), _kind("masked post")
# The two dates of any record, and of a filing under a name that may be a stand-in.
DATES, FILER_DATES = _kind("dates"), _kind("filer dates")
CUT_TITLE = _kind("cut title")
# The statistics that a record reads.
WORD, POSTING_DAY, BREACH_DAY, ACTOR, FLAG = map(_kind, ("word", "posting day", "breach day", "actor", "flag"))
# The texts of `FLAG`: a record names a group and is not its claim, has a date that is still to come, or is cut off.
NAMES_A_GROUP, IN_THE_FUTURE, HAS_CUT_TITLE = "names a group", "in the future", "has a cut title"


class Dependency(NamedTuple):
    """To resolve records that have a text as `reader`, the rules look at those that have it as `input`."""

    reader: KeyKind
    input: KeyKind
    # The rules ignore a text that more names or records have, so it is enough to show them one more than this.
    most: int | None = None
    # All the candidate finders that need it, if their rules look at nothing but the names that share the text.
    block_finders: tuple[CandidateFinder[object], ...] = ()


DEPENDENCIES = (
    *(Dependency(kind, kind) for kind in (CORE, SORTED_WORDS, LONG_START, ALIAS)),
    Dependency(RARE_WORD, RARE_WORD, block_finders=(candidates.sharing_rare_word, name_parts.overlapping)),
    Dependency(FACT, FACT, NAMES_WITH_FACT, (candidates.sharing_fact,)),
    Dependency(ALIAS, BOND),
    Dependency(NAMED, BOND),
    Dependency(BOND, START, MOST_EXTENSIONS),
    Dependency(BOND, LABEL_START, MOST_EXTENSIONS),
    Dependency(BOND, END, MOST_EXTENSIONS),
    Dependency(BOND, INITIALS, MOST_NAMES_IN_BLOCK),
    Dependency(BRAND, FIRST_WORD, MOST_NAMES_IN_BLOCK, (name_parts.sharing_first_word,)),
    Dependency(MASKED_POST, POST, MOST_CLEAR_POSTS),
    Dependency(FILER_DATES, DATES),
)


def word_class(word: str, names: int) -> tuple[int, bool, int]:
    """All that the rules can tell from the number of names that hold a word."""
    weight = name_weight(Rarity({word: names or 1}), [word])
    return min(names, MOST_NAMES_WITH_TYPO + 1), names <= keys.MOST_NAMES_WITH_KEY_WORD, weight


def derived_words(index: VictimIndex) -> Iterator[str]:
    """The texts whose rarity the rules may ask for, beside the words of the names as they are written."""
    for core in index.cores.values():
        yield from core
    for label in index.domains_by_label.keys() - index.names.keys():
        yield from (label[cut:] for cut in keys.label_cuts(label))


def label_endings(words: Iterable[str]) -> list[str]:
    return [word for word in words if len(word) >= keys.SHORTEST_WORD_IN_DOMAIN]


def texts_by_kind(index: VictimIndex, decisions: Iterable[Decision], last_day: int) -> Iterator[tuple[KeyKind, Texts]]:
    """`last_day` is the ordinal after which a date is in the future."""
    yield BOND, bonds(index.corpus, decisions)
    yield FLAG, _flags(index, last_day)
    for kind, find in _FINDERS.items():
        yield kind, find(index)


def cut_titles(index: VictimIndex) -> Texts:
    names = ((index.corpus.records[nodes[0]].name, nodes[0]) for nodes in index.by_weak_title.values())
    return ((name.key, node) for name, node in names if name.cut and len(name.key) >= MIN_KEY_LENGTH)


def spellings(index: VictimIndex) -> Iterator[tuple[str, int, bool]]:
    """The texts that are searched by their start or end, each with a record and whether it is searched for typos.

    The others can only complete a cut-off title.
    """
    compared = index.spellings.keys
    yield from ((key, node, True) for key, node in _with_nodes(index, index.by_key))
    for label, domains in index.domains_by_label.items():
        if label not in index.by_key:
            yield label, index.by_domain[domains[0]][0], True
    yield from ((key, node, False) for key, node in cut_titles(index))
    records = index.corpus.records
    for nodes in index.by_domain.values():
        for node in nodes:
            name = records[node].name
            if name.key not in compared or name.masked:
                yield name.key, node, False


def _with_nodes(index: VictimIndex, of_each_name: Iterable[Item]) -> Iterator[tuple[Item, int]]:
    """Pairs something of each name, given in the index's order, with the name's first record."""
    return zip(of_each_name, index.first_nodes, strict=True)


def _of_names(find: Callable[[tuple[str, ...]], Iterable[str]]) -> Callable[[VictimIndex], Texts]:
    """Texts made from the words of each name that has several."""
    return lambda index: (
        (text, node)
        for name, node in _with_nodes(index, index.names.values())
        if len(name.tokens) > 1
        for text in find(name.tokens)
    )


def _cores(index: VictimIndex) -> Texts:
    return _with_nodes(index, map(keys.core_key, index.cores.values()))


def _sorted_words(index: VictimIndex) -> Texts:
    for core, node in _with_nodes(index, index.cores.values()):
        yield keys.placed_words_key(core), node
        if placed := keys.placed_name(core):
            yield keys.placed_words_key(placed.rest), node


def _rare_words(index: VictimIndex) -> Texts:
    key_words = keys.key_words(index.rarity, {word for name in index.names.values() for word in name.tokens})
    names = _with_nodes(index, index.names.values())
    return ((word, node) for name, node in names for word in name.tokens if word in key_words)


def _long_starts(index: VictimIndex) -> Texts:
    return ((key[:SHORTEST_CUT_KEY], nodes[0]) for key, nodes in index.by_key.items() if len(key) >= SHORTEST_CUT_KEY)


def _facts(index: VictimIndex) -> Texts:
    reports, records = index.corpus.reports, index.corpus.records
    for nodes in index.by_key.values():
        for node in nodes:
            if records[node].breach or reports[node].affected:
                for key in keys.fact_keys(reports[node], records[node]):
                    yield str(key), node


def _label_starts(index: VictimIndex) -> Texts:
    for label, domains in index.domains_by_label.items():
        if label not in index.names:
            yield from ((start, index.by_domain[domains[0]][0]) for start in keys.label_starts(label, index.rarity))


def _initials(tokens: Sequence[str]) -> Iterable[str]:
    return initials_of(tokens) if len(tokens) >= MIN_INITIALS else ()


def _first_words(index: VictimIndex) -> Texts:
    cores = _with_nodes(index, index.cores.values())
    return ((core[0], node) for core, node in cores if len(core) > 1 and core[0] not in GENERIC_WORDS)


def _brands(index: VictimIndex) -> Texts:
    reports = index.corpus.reports
    for key, nodes in index.by_key.items():
        for node in nodes:
            if reports[node].kind == "press":
                yield from ((word, node) for word in index.cores[key][:1])
    yield from ((key, nodes[0]) for key, nodes in index.short_names.items())


def _aliases(index: VictimIndex) -> Texts:
    records = index.corpus.records
    return ((alias, node) for node in index.with_other_names for alias in keys.other_name_keys(records[node].name))


def _named(index: VictimIndex) -> Texts:
    reports, records = index.corpus.reports, index.corpus.records
    for node in index.with_other_names:
        yield from ((key, node) for key in (*records[node].name.remarks, *records[node].name.parties))
    for (key, name), node in _with_nodes(index, index.names.items()):
        if not index.has_domain(key):
            for label in keys.name_labels(name, index.cores[key]):
                if label != key:
                    yield label, node
        if keys.is_read_as_headline(name, reports[node].kind):
            for start, end, inner in keys.inner_names(name.tokens):
                if keys.can_be_a_name(name.tokens[start:end]):
                    yield inner, node


def _clear_posts(index: VictimIndex) -> Texts:
    for node, (report, record) in enumerate(zip(index.corpus.reports, index.corpus.records, strict=True)):
        if (found := keys.post_keys(report)) and not is_weak(record.name):
            for key in found:
                yield str(key), node


def _masked_posts(index: VictimIndex) -> Texts:
    reports, records = index.corpus.reports, index.corpus.records
    masked = (node for nodes in index.by_weak_title.values() for node in nodes if records[node].name.masked)
    return ((str(key), node) for node in masked for key in keys.post_keys(reports[node]))


def _dates(index: VictimIndex) -> Texts:
    reports = enumerate(index.corpus.reports)
    return ((f"{report.occurred} {report.reported}", node) for node, report in reports if report.occurred)


def _filer_dates(index: VictimIndex) -> Texts:
    reports = index.corpus.reports
    filings = (node for nodes in frequent_filers(reports).values() for node in nodes)
    dated = (node for node in filings if len(reports[node].occurred) >= DAY_LENGTH)
    return ((f"{reports[node].occurred} {reports[node].reported}", node) for node in dated)


def _words(index: VictimIndex) -> Texts:
    for name, core, node in zip(index.names.values(), index.cores.values(), index.first_nodes, strict=True):
        for word in core if core is name.tokens else {*name.tokens, *core}:
            yield word, node
    # Whether a record's state counts depends on its own words.
    for node, report in enumerate(index.corpus.reports):
        if report.region:
            for word in index.corpus.records[node].name.tokens:
                yield word, node


def _posting_days(index: VictimIndex) -> Texts:
    for node, (report, record) in enumerate(zip(index.corpus.reports, index.corpus.records, strict=True)):
        if report.kind == "claim" and record.date:
            yield posting_day_text(record.actor, record.date.first), node


def posting_day_text(actor: str, day: int) -> str:
    """It leaves the source out, so that a post and its copies have one key."""
    return f"{actor} {day}"


def _breach_days(index: VictimIndex) -> Texts:
    return ((str(record.breach.first), node) for node, record in enumerate(index.corpus.records) if record.breach)


def _actors(index: VictimIndex) -> Texts:
    return ((record.actor, node) for node, record in enumerate(index.corpus.records) if record.actor)


def _flags(index: VictimIndex, last_day: int) -> Texts:
    last_date = date.fromordinal(last_day).isoformat()
    for node, (report, record) in enumerate(zip(index.corpus.reports, index.corpus.records, strict=True)):
        if record.actor and report.kind != "claim":
            yield NAMES_A_GROUP, node
        if max(report.reported, report.occurred, report.discovered)[:DAY_LENGTH] > last_date:
            yield IN_THE_FUTURE, node
    yield from ((HAS_CUT_TITLE, node) for _, node in cut_titles(index))


_FINDERS: dict[KeyKind, Callable[[VictimIndex], Texts]] = {
    CORE: _cores,
    SORTED_WORDS: _sorted_words,
    RARE_WORD: _rare_words,
    LONG_START: _long_starts,
    FACT: _facts,
    START: _of_names(keys.name_starts),
    LABEL_START: _label_starts,
    END: _of_names(keys.name_ends),
    INITIALS: _of_names(_initials),
    FIRST_WORD: _first_words,
    BRAND: _brands,
    ALIAS: _aliases,
    NAMED: _named,
    POST: _clear_posts,
    MASKED_POST: _masked_posts,
    DATES: _dates,
    FILER_DATES: _filer_dates,
    CUT_TITLE: cut_titles,
    WORD: _words,
    POSTING_DAY: _posting_days,
    BREACH_DAY: _breach_days,
    ACTOR: _actors,
}
