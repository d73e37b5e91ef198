"""The rule for names that a catalogue cut short."""

from collections.abc import Iterator

from threatres.incidents.rules.circumstances import same_regulator
from threatres.incidents.rules.evidence import FIRM, NEAR, strongest_evidence
from threatres.incidents.rules.victims import candidates, name_parts
from threatres.incidents.rules.victims.candidates import Completions, KeyedRecords
from threatres.incidents.rules.victims.comparing import (
    likeness_of,
    split_at,
)
from threatres.incidents.rules.victims.declaration import VictimBranch, VictimRule
from threatres.incidents.rules.victims.finder import KeyPair
from threatres.incidents.rules.victims.index import VictimIndex
from threatres.incidents.rules.victims.outcomes import (
    NameLikeness,
    SameVictim,
    joined_by,
)
from threatres.incidents.rules.victims.weak_names import equal_weak_titles


def _cut_inside_word(index: VictimIndex, pair: KeyPair) -> Iterator[NameLikeness]:
    short, long = pair
    if len(short) < len(long) - 1 and not split_at(index.names[long].tokens, len(short)):
        yield likeness_of(index, pair, NEAR, (same_regulator,))


def _same_cut_title(index: VictimIndex, group: KeyedRecords) -> Iterator[SameVictim]:
    title, nodes = group
    if len(nodes) > 1 and index.corpus.records[nodes[0]].name.cut:
        for left, right, evidence in equal_weak_titles(index.corpus, nodes):
            if evidence:
                yield SameVictim(left, [right], f"{title}; {evidence}")


def _completed(index: VictimIndex, completions: Completions) -> Iterator[SameVictim]:
    found = (strongest_evidence(index.corpus, completions.cut_records, nodes) for nodes in completions.longer_names)
    ranked = sorted(found, reverse=True)
    if ranked and ranked[0].level >= FIRM and (len(ranked) == 1 or ranked[1].level < ranked[0].level):
        yield joined_by(ranked[0], f"{completions.cut_key}...")


CUT_OFF = VictimRule(
    name="cut_off",
    sentence="one title is the other, cut short",
    branches=(
        VictimBranch(
            name="inside_word",
            candidates=name_parts.sharing_long_start,
            needs="a long name that stops inside a word of the other, and near",
            test=_cut_inside_word,
            strength=0.7,
        ),
        VictimBranch(
            name="same_title",
            candidates=candidates.sharing_weak_title,
            needs="a title that ends in `...`, and firm, an instalment marker or a bulk-load date",
            test=_same_cut_title,
            strength=0.7,
        ),
        VictimBranch(
            name="completed",
            candidates=candidates.completing_cut_title,
            needs="firm, and more evidence for one completion than for any other",
            test=_completed,
            strength=0.7,
        ),
    ),
)
