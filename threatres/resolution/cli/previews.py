"""Prints what resolving would change."""

from threatres.cli.output import named_values, print_table, print_values, printable
from threatres.resolution.model import GroupPreview, SampledRecord, TypePreview


def print_preview(preview: GroupPreview) -> None:
    for entity_type, changes in preview.types.items():
        if changes.entities.before or changes.entities.after:
            print(f"{entity_type}: {changes.entities.before:,} now, {changes.entities.after:,} after")
            _print_changes(changes)
            print()
    if preview.suspicion:
        print(f"Suspect: {printable(preview.suspicion)}")


def _print_changes(changes: TypePreview) -> None:
    print_values({name: count for name, count in named_values(changes).items() if name.startswith("would_")}, "  ")
    for merge in changes.merges:
        print(f"  merge  {' + '.join(map(printable, merge.titles))}")
    for split in changes.splits:
        print(f"  split  {printable(split.title)} into {' | '.join(map(printable, split.into))}")
    for kind, counts in (("rule", changes.by_rule), ("source", changes.by_source)):
        if counts:
            print(f"\nMerged records by {kind}")
            rows = ({kind: name, **named_values(count)} for name, count in counts.items())
            print_table(rows, (kind, "before", "after"))
    if changes.sample:
        print(f"\nA sample of the weakest evidence, {changes.weakest_rule}")
        pairs = (
            {"left": _label(pair.left), "right": _label(pair.right), "evidence": pair.evidence}
            for pair in changes.sample
        )
        print_table(pairs, ("left", "right", "evidence"))


def _label(record: SampledRecord) -> str:
    return f"{record.name} ({record.source})"
