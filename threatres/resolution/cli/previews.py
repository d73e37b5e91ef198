"""Prints what resolving would change."""

from typing import Any

from threatres.cli.output import print_table, print_values, printable


def print_preview(preview: dict[str, Any]) -> None:
    for entity_type, one in preview["types"].items():
        if not any(one["entities"].values()):
            continue
        print(f"{entity_type}: {one['entities']['before']:,} now, {one['entities']['after']:,} after")
        print_values({name: count for name, count in one.items() if name.startswith("would_")}, "  ")
        for merge in one["merges"]:
            print(f"  merge  {' + '.join(map(printable, merge['titles']))}")
        for split in one["splits"]:
            print(f"  split  {printable(split['title'])} into {' | '.join(map(printable, split['into']))}")
        for kind in ("rule", "source"):
            if counts := one[f"by_{kind}"]:
                print(f"\nMerged records by {kind}")
                print_table(({kind: name, **count} for name, count in counts.items()), (kind, "before", "after"))
        if one["sample"]:
            print(f"\nA sample of the weakest evidence, {one['weakest_rule']}")
            pairs = (
                pair | {side: f"{pair[side]['name']} ({pair[side]['source']})" for side in ("left", "right")}
                for pair in one["sample"]
            )
            print_table(pairs, ("left", "right", "evidence"))
        print()
    if preview["suspicion"]:
        print(f"Suspect: {printable(preview['suspicion'])}")
