"""Finds the records and names that are worth comparing. Whether they join is for the rules to say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from threatres.incidents.rules.victims import keys
from threatres.incidents.rules.victims.finder import KeyPair, finds, pairs_in
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.normalize.names import MIN_KEY_LENGTH, is_weak

_MOST_RECORDS_WITH_FACT = 40
_MOST_COMPLETIONS = 30
MOST_CLEAR_POSTS = 200
# A fact that more names share, such as the day of a breach at a vendor, does not tie any two of them.
NAMES_WITH_FACT = 2
# A key starts with other letters than its title when "The" was dropped or an abbreviation spelled out.
_COMPARED_START_LENGTH = 2


# A key, and the records that have it.
KeyedRecords = tuple[str, list[int]]


class AliasGivers(NamedTuple):
    alias: str
    # True for a d/b/a, a former name or an acronym, and false for a bracketed brand.
    is_stated: bool
    # The records that give it, by their own name key.
    by_key: Mapping[str, list[int]]


class Completions(NamedTuple):
    cut_key: str
    cut_records: list[int]
    # The records of each name that starts with the cut key.
    longer_names: list[list[int]]


@finds("records with one domain")
def sharing_domain(index: VictimIndex) -> Iterator[KeyedRecords]:
    return (group for group in index.by_domain.items() if len(group[1]) > 1)


@finds("two domains with the same label")
def sharing_label(index: VictimIndex) -> list[KeyPair]:
    return pairs_in(index.domains_by_label.values())


@finds("records with one name of under four characters")
def sharing_short_name(index: VictimIndex) -> Iterable[KeyedRecords]:
    return index.short_names.items()


@finds("records with one name key")
def sharing_key(index: VictimIndex) -> Iterator[KeyedRecords]:
    return (group for group in index.by_key.items() if len(group[1]) > 1)


@finds("records with one masked, cut-off, short or descriptive title")
def sharing_weak_title(index: VictimIndex) -> Iterable[KeyedRecords]:
    return index.by_weak_title.items()


@finds("a title's other names, and the names and domains that spell them")
def giving_alias(index: VictimIndex) -> Iterator[AliasGivers]:
    givers: dict[tuple[str, bool], dict[str, list[int]]] = defaultdict(dict)
    for node in index.with_other_names:
        name = index.corpus.records[node].name
        if name.key in index.by_key or name.is_address or name.key in index.short_names:
            for alias in keys.other_name_keys(name):
                givers[alias, alias in name.aliases].setdefault(name.key, []).append(node)
    return (AliasGivers(alias, is_stated, by_key) for (alias, is_stated), by_key in givers.items())


@finds("a title's short alias, and the titles that are just that alias")
def giving_short_alias(index: VictimIndex) -> Iterator[tuple[int, str]]:
    for node in index.with_other_names:
        for alias in index.corpus.records[node].name.aliases:
            if len(alias) < MIN_KEY_LENGTH and alias in index.by_weak_title:
                yield node, alias


@finds("a name with no domain, and the domains that spell it")
def spelled_by_domain(index: VictimIndex) -> Iterator[tuple[str, list[str]]]:
    by_label = index.domains_by_label
    for (key, name), core in zip(index.names.items(), index.cores.values(), strict=True):
        may_be_spelled = (
            key in by_label
            or (core is not name.tokens and "".join(core) in by_label)
            or not name.display.lower().startswith(key[:_COMPARED_START_LENGTH])
        )
        if may_be_spelled and not index.has_domain(key):
            labels = keys.name_labels(name, core)
            if domains := list(dict.fromkeys(domain for label in labels for domain in by_label.get(label, ()))):
                yield key, domains


@finds("names with the same core words")
def sharing_core(index: VictimIndex) -> list[KeyPair]:
    return pairs_in(index.keys_by_core.values())


@finds("names with the same words in any order")
def sharing_sorted_words(index: VictimIndex) -> list[KeyPair]:
    blocks: dict[str, list[str]] = defaultdict(list)
    for key, core in index.cores.items():
        if len(core) > 1:
            blocks[keys.sorted_words_key(core)].append(key)
    return pairs_in(blocks.values())


@finds("names that share a rare word")
def sharing_rare_word(index: VictimIndex) -> list[KeyPair]:
    """The shorter key of each pair is first."""
    blocks: dict[str, list[str]] = defaultdict(list)
    key_words = keys.key_words(index.rarity, index.rarity.names_with)
    for key, name in index.names.items():
        if not key_words.isdisjoint(name.tokens):
            for word in key_words.intersection(name.tokens):
                blocks[word].append(key)
    return sorted(set(pairs_in(sorted(block, key=len) for block in blocks.values())))


@finds("names and domains one edit apart, or two if both are long")
def few_edits_apart(index: VictimIndex) -> list[KeyPair]:
    return sorted(index.spellings.typo_pairs())


@finds("records of just two names that start alike and share a breach day or a count")
def sharing_fact(index: VictimIndex) -> Iterator[list[int]]:
    reports, records = index.corpus.reports, index.corpus.records
    blocks: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for nodes in index.by_key.values():
        for node in nodes:
            if records[node].breach or reports[node].affected:
                for key in keys.fact_keys(reports[node], records[node]):
                    blocks[key].append(node)
    for nodes in blocks.values():
        if (
            1 < len(nodes) <= _MOST_RECORDS_WITH_FACT
            and len({records[node].name.key for node in nodes}) == NAMES_WITH_FACT
        ):
            yield nodes


@finds("a cut-off title, and the names that start with it")
def completing_cut_title(index: VictimIndex) -> Iterator[Completions]:
    """Each title is offered twice: with the whole names that complete it, and with the longer cut-off titles."""
    records = index.corpus.records
    titles = ((records[nodes[0]].name, nodes) for nodes in index.by_weak_title.values())
    cut = {name.key: nodes for name, nodes in titles if name.cut and not name.masked}
    if not cut:
        return
    starts = {key[:MIN_KEY_LENGTH] for key in cut}
    whole = {key: nodes for key, nodes in index.by_key.items() if key[:MIN_KEY_LENGTH] in starts}
    for nodes in index.by_domain.values():
        for node in nodes:
            if (key := records[node].name.key)[:MIN_KEY_LENGTH] in starts:
                whole.setdefault(key, nodes)
    for names in (whole, cut):
        by_start: dict[str, list[str]] = defaultdict(list)
        for key in names:
            by_start[key[:MIN_KEY_LENGTH]].append(key)
        for key, nodes in cut.items():
            longer = [names[other] for other in by_start.get(key[:MIN_KEY_LENGTH], ()) if other.startswith(key)]
            if len(key) >= MIN_KEY_LENGTH and len(longer) <= _MOST_COMPLETIONS:
                yield Completions(key, nodes, [others for others in longer if others is not nodes])


@finds("a masked title, and the clear names with its posting time or its count")
def sharing_time_or_count(index: VictimIndex) -> Iterator[tuple[int, list[int]]]:
    reports, records = index.corpus.reports, index.corpus.records
    masked = [node for nodes in index.by_weak_title.values() for node in nodes if records[node].name.masked]
    wanted = {key for node in masked for key in keys.post_keys(reports[node])}
    clear: dict[str | int, list[int]] = defaultdict(list)
    for node, report in enumerate(reports if masked else ()):
        if (report.reported in wanted or report.affected in wanted) and not is_weak(records[node].name):
            for key in keys.post_keys(report):
                clear[key].append(node)
    for node in masked:
        others = [other for key in keys.post_keys(reports[node]) for other in clear.get(key, ())]
        if records[node].name.key and 0 < len(others) <= MOST_CLEAR_POSTS:
            yield node, others
