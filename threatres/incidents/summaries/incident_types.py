"""Chooses what kind of incident it was."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from threatres.incidents.rules.confidence import Mirrors
from threatres.incidents.summaries.votes import RatedRecord, reliable, support
from threatres.normalize.incident_types import HACKING, RANSOMWARE, is_theft_without_encryption
from threatres.resolution.rules.consolidation import best_supported

_REPORT, _TYPE = attrgetter("report"), attrgetter("normalized.incident_type")


def choose_type(records: Sequence[RatedRecord], mirrors: Mirrors) -> str | None:
    """Ransomware is a kind of hacking, and many sources have no word for it. So the two vote together."""
    typed = reliable(list(filter(_TYPE, records)))
    if not typed:
        return None
    chosen, stated = typed[0].normalized.incident_type, set(map(_TYPE, typed))
    if len(stated) > 1:
        facts = [(record.normalized.incident_type.replace(RANSOMWARE, HACKING), record) for record in typed]
        chosen, _ = best_supported(facts, partial(support, mirrors=mirrors))
    if chosen in (HACKING, RANSOMWARE) and RANSOMWARE in stated:
        return HACKING if any(map(is_theft_without_encryption, map(_REPORT, typed))) else RANSOMWARE
    return chosen
