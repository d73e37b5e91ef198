"""Compares the titles, markings and owning groups that a rule would give with those that are published."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from threatres.model.access import EVERYONE
from threatres.model.entities import Description
from threatres.threats.model.unification import ChangedValue, PublishedLabels


def changed_values(
    proposed: Sequence[tuple[list[str], Description]], published: Mapping[str, PublishedLabels]
) -> Iterator[ChangedValue]:
    """`proposed` has each entity's record ids and description. `published` is by record id.

    A title is compared only for an entity that neither merges nor splits, since the preview lists those apart.
    """
    predecessors = [{published[record] for record in records if record in published} for records, _ in proposed]
    parts = Counter(entity for entities in predecessors for entity in entities)
    for entities, (_, after) in zip(predecessors, proposed, strict=True):
        for before in sorted(entities):
            values = {
                "marking": (f"TLP:{before.tlp.upper()}", f"TLP:{after.tlp.upper()}"),
                "owning group": (before.owning_group or EVERYONE, after.owning_group or EVERYONE),
            }
            if len(entities) == parts[before] == 1:
                values["title"] = (before.title, after.title)
            for what, (old, new) in values.items():
                if old != new:
                    yield ChangedValue(before.id, before.type, before.title, what, old, new)
