"""The records, indexed by name and by domain."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.victims.keys import core_key, domain_labels, weak_title_key
from threatres.incidents.rules.victims.locations import NOWHERE, disagreement, location_of
from threatres.normalize.key_index import KeyIndex
from threatres.normalize.names import Name, core_tokens, is_own_core, is_weak
from threatres.normalize.reports import Normalized


class VictimIndex:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.rarity = corpus, corpus.statistics.rarity
        self.nodes = [node for node in range(len(corpus.records)) if node not in corpus.skipped]
        self.locations = [NOWHERE] * len(corpus.records)
        # Records with an ordinary name. A title that is just its domain is indexed by the domain only.
        self.by_key: dict[str, list[int]] = {}
        self.by_domain: dict[str, list[int]] = {}
        # Records whose name cannot join anything by itself.
        self.by_weak_title: dict[str, list[int]] = {}
        # Those of them whose name is only too short, by its key.
        self.short_names: dict[str, list[int]] = {}
        # Records whose title gives an alias, a bracketed remark or another party.
        self.with_other_names: list[int] = []
        self._keys_with_domain: set[str] = set()
        # The oldest record of each key, its spelling and its core words. All three are in the order of `by_key`.
        self.first_nodes: list[int] = []
        self.names: dict[str, Name] = {}
        self.cores: dict[str, tuple[str, ...]] = {}
        self._add(self.nodes)

        keys_by_core: dict[str, list[str]] = defaultdict(list)
        for key, core in self.cores.items():
            keys_by_core[core_key(core)].append(key)
        # Only the cores that several names have.
        self.keys_by_core = {core: keys for core, keys in keys_by_core.items() if len(keys) > 1}
        self.domains_by_label: dict[str, list[str]] = {}
        for domain in self.by_domain:
            for label in domain_labels(domain):
                self.domains_by_label.setdefault(label, []).append(domain)
        # The keys and labels among which typos are looked for.
        self.spellings = KeyIndex(self.by_key | self.domains_by_label, corpus.statistics.crowded_halves)
        # What each candidate finder has found, while the rules are being applied.
        self.found: dict[object, list[Any]] = {}

    def has_domain(self, key: str) -> bool:
        """Whether a record of this name gives a domain."""
        return key in self._keys_with_domain

    def has_several_locations(self, key: str) -> bool:
        """Whether the records of a name disagree about where it is, as those of namesakes do."""
        locations = {self.locations[node] for node in self.by_key[key]}
        return any(disagreement(left, right) for left, right in combinations(locations, 2))

    def is_known(self, key: str) -> bool:
        """Whether some record has this key as its name, or as its domain's label."""
        return key in self.by_key or key in self.domains_by_label or key in self.short_names

    def has_kind(self, key: str, kind: str) -> bool:
        """Whether a record of this name is from this kind of source."""
        reports = self.corpus.reports
        return kind in [reports[node].kind for node in self.by_key[key]]

    def groups_spelling(self, key: str) -> list[list[int]]:
        """The records of the name that has this key, and of each domain that spells it.

        A name that already has a domain gets no other, since the two would disagree.
        """
        named = [self.by_key[key]] if key in self.by_key else []
        if key in self._keys_with_domain:
            return named
        return named + [self.by_domain[domain] for domain in self.domains_by_label.get(key, ())]

    def _add(self, nodes: Sequence[int]) -> None:
        reports, records = self.corpus.reports, self.corpus.records
        by_key, by_domain, by_weak_title = self.by_key, self.by_domain, self.by_weak_title
        addresses = []
        # This is one loop because fetching each record from memory costs more than what is done with it.
        for node in nodes:
            record = records[node]
            name = record.name
            self.locations[node] = location_of(reports[node], record, self.rarity)
            if record.domain:
                by_domain.setdefault(record.domain, []).append(node)
                self._keys_with_domain.add(name.key)
            if name.aliases or name.remarks or name.parties:
                self.with_other_names.append(node)
            if is_weak(name):
                by_weak_title.setdefault(weak_title_key(name), []).append(node)
                if not (name.masked or name.cut or name.descriptive or name.placeholder):
                    self.short_names.setdefault(name.key, []).append(node)
            elif is_bare_address(record):
                addresses.append(node)
            elif name.key in by_key:
                by_key[name.key].append(node)
            else:
                by_key[name.key] = [node]
                self.first_nodes.append(node)
                self.names[name.key], self.cores[name.key] = name, _core_of(name.tokens)
        # A name such as `Norvale.com, Inc.` has the same key as the bare address.
        for node in addresses:
            if records[node].name.key in by_key:
                by_key[records[node].name.key].append(node)
        self._keys_with_domain = set(filter(by_key.__contains__, self._keys_with_domain))


def is_bare_address(record: Normalized) -> bool:
    """Whether a record's title is just its domain, and so gives it no name."""
    return record.name.is_address and bool(record.domain)


def _core_of(tokens: tuple[str, ...]) -> tuple[str, ...]:
    """Most names are their own core, and need no second copy of their words."""
    return tokens if is_own_core(tokens) else tuple(core_tokens(tokens))
