"""Accuracy on the model-labelled pairs, for the whole resolver and for each rule.

Usage: python -m benchmarks.accuracy FOLDER [RULE...], where FOLDER holds records.csv.gz and pairs.csv.
Naming rules measures their branches instead.
"""

import sys
from collections import Counter
from pathlib import Path

import pandas as pd

import threatres
from threatres.incidents.rules.rulebook import EVENT_PASS, VICTIM_PASS
from threatres.model.rules import Rules

LEVELS = {"victim": VICTIM_PASS, "event": EVENT_PASS}


def merged(resolved: pd.DataFrame, pairs: pd.DataFrame, level: str) -> pd.Series:
    ids = resolved.set_index("record_id")[f"{level}_id"]
    return pairs["left"].map(ids) == pairs["right"].map(ids)


def share(part: int, rest: int) -> str:
    return f"{part / (part + rest):.4f}" if part + rest else "none"


def print_accuracy(resolved: pd.DataFrame, pairs: pd.DataFrame) -> None:
    print("| Level | Precision | Recall | False merges | Missed | Related pairs merged |\n" + "|---" * 6 + "|")
    for level in LEVELS:
        tally = Counter(zip(pairs[level], merged(resolved, pairs, level), strict=True))
        found, wrong, missed = tally["same", True], tally["different", True], tally["same", False]
        related = f"{tally['related', True]} of {tally['related', True] + tally['related', False]}"
        print(f"| {level}s", share(found, wrong), share(found, missed), wrong, missed, related, sep=" | ", end=" |\n")


def print_rules(records: pd.DataFrame, resolved: pd.DataFrame, pairs: pd.DataFrame, named: list[str]) -> None:
    """A rule answers for the pairs that are merged with it, and apart without it."""
    print("\n| Rule | Merges | Pairs labelled same | Labelled different | Precision |\n" + "|---" * 5 + "|")
    for level, rules in LEVELS.items():
        branch_ids = [rule.branch_id(branch) for rule in rules if rule.name in named for branch in rule.branches]
        for rule in branch_ids if named else [rule.name for rule in rules]:
            without = threatres.dedupe(records, rules=Rules(disabled=(rule,)))
            labels = Counter(pairs[level][merged(resolved, pairs, level) & ~merged(without, pairs, level)])
            merges = without[f"{level}_id"].nunique() - resolved[f"{level}_id"].nunique()
            same, different = labels["same"], labels["different"]
            print(f"| `{rule}` | {merges:,} | {same} | {different} | {share(same, different)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    records, pairs = (
        pd.read_csv(Path(sys.argv[1]) / name, dtype=str, keep_default_na=False)
        for name in ("records.csv.gz", "pairs.csv")
    )
    resolved = threatres.dedupe(records)
    print_accuracy(resolved, pairs)
    print_rules(records, resolved, pairs, sys.argv[2:])
