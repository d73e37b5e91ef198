"""What resolving would change, as a short page of Markdown."""

from collections.abc import Collection, Mapping

from threatres.orchestration import markdown
from threatres.orchestration.markdown import quoted
from threatres.resolution.assets.checks import HOW_TO_ACCEPT
from threatres.resolution.model import GroupPreview, TypePreview

_EXAMPLES = 5


def named_ids(previews: Mapping[str, GroupPreview]) -> set[str]:
    """The records and entities whose names the page could show."""
    return {
        named
        for changes in _types(previews).values()
        for named in (
            *(entity for merge in changes.merges for entity in merge.ids),
            *(split.id for split in changes.splits),
            *(record.record_id for pair in changes.sample for record in (pair.left, pair.right)),
        )
    }


def preview_page(previews: Mapping[str, GroupPreview], shown: Collection[str]) -> str:
    """An example is left out unless all its records and entities are in `shown`."""
    types = _types(previews)
    if not types:
        return "There is nothing to resolve yet."
    suspicions = [
        f"**The result for {group} is suspect:** {found.suspicion}."
        for group, found in previews.items()
        if found.suspicion
    ]
    counts = markdown.table(
        ("Type", "Now", "After", "Merges", "Splits", "Records dropped", "Records added"),
        ([entity_type, *(f"{count:,}" for count in _counts(changes))] for entity_type, changes in types.items()),
    )
    return markdown.paragraphs(
        *suspicions,
        counts,
        *(section for entity_type, changes in types.items() for section in _examples(entity_type, changes, shown)),
        f"Nothing was changed. If this is right, apply it with {HOW_TO_ACCEPT}. The examples leave out suppliers and "
        "whatever is above TLP:CLEAR; `threatres resolve --dry-run` has those, and the counts by rule and by source.",
    )


def _types(previews: Mapping[str, GroupPreview]) -> dict[str, TypePreview]:
    return {
        entity_type: changes
        for preview in previews.values()
        for entity_type, changes in preview.types.items()
        if changes.entities.before or changes.entities.after
    }


def _counts(changes: TypePreview) -> tuple[int, ...]:
    entities = changes.entities
    return (
        entities.before,
        entities.after,
        changes.would_merge,
        changes.would_split,
        changes.would_drop,
        changes.would_add,
    )


def _examples(entity_type: str, changes: TypePreview, shown: Collection[str]) -> list[str]:
    lists = {
        "would merge": [
            " + ".join(map(quoted, merge.titles)) for merge in changes.merges if all(id in shown for id in merge.ids)
        ],
        "would split": [
            f"{quoted(split.title)} into {len(split.into)}" for split in changes.splits if split.id in shown
        ],
        f"weakest merges, by {changes.weakest_rule}": [
            f"{quoted(pair.left.name)} ({pair.left.source}) and {quoted(pair.right.name)} ({pair.right.source})"
            for pair in changes.sample
            if pair.left.record_id in shown and pair.right.record_id in shown
        ],
    }
    return [
        markdown.paragraphs(f"**{entity_type.capitalize()}: {title}**", markdown.bullets(lines[:_EXAMPLES]))
        for title, lines in lists.items()
        if lines
    ]
